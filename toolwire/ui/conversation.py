"""The Playground's conversation: start it, follow it up, fix its latest run, and show it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import streamlit as st

from toolwire.diagnosis.fixes import Fix
from toolwire.export.html import empty_html, fix_html
from toolwire.i18n import _
from toolwire.labels import setting_label
from toolwire.policy import UsageError
from toolwire.record import Run, Setup
from toolwire.ui.exports import script_of
from toolwire.ui.markup import errors_kept, literal, show
from toolwire.ui.pacing import give_a_head_start
from toolwire.ui.run_view import job_view, run_view
from toolwire.ui.session import Session

if TYPE_CHECKING:
    from toolwire.engine import Job


def _start(session: Session, setup: Setup, earlier: Sequence[Job] = (), fixed: tuple[str, Run] | None = None) -> None:
    with errors_kept():
        if session.draft.problems:
            raise UsageError(" ".join(session.draft.problems.values()))
        job = session.start(setup)
        session.clear_conversation()
        session.conversation, session.fixed = [*earlier, job], fixed
        give_a_head_start(job)


def begin(session: Session) -> None:
    _start(session, session.draft.setup)


def _apply_fix(session: Session, run: Run, fix: Fix) -> None:
    """The run is repeated as it was but for the fix, and the controls keep whatever else was changed meanwhile."""
    setup = fix.apply(run.setup)
    session.draft.load(fix.apply(session.draft.setup))
    _start(
        session, setup, session.conversation[:-1] if setup.history else [], (fix.label, run) if fix.changes else None
    )


def changed_since_run(session: Session) -> str | None:
    if not session.conversation:
        return None
    ran = session.conversation[-1].run.setup
    ignored = ("replies", "prompt", "history") if session.conversation[1:] else ("replies",)
    moved = [name for name, value in session.draft.setup if name not in ignored and value != getattr(ran, name)]
    note = _("This result is from before you changed {settings}. Press Run to try that.")
    return note.format(settings=", ".join(map(setting_label, moved))) if moved else None


def conversation_view(session: Session, running: bool) -> None:
    if not session.conversation:
        show(empty_html(), "empty")
        return
    *earlier, latest = session.conversation
    for run in (job.run for job in earlier):
        label = " ".join(f"{run.setup.prompt[:80]} → {(run.answer or run.parsed_repr or '')[:80]}".split())
        turn = st.expander(literal(label), key=run.id, on_change="rerun", icon=":material/forum:")
        if turn.open:
            with turn:
                run_view(run, run.id)
    if earlier:
        st.markdown(f"**{_('Follow-up')}** {literal(latest.run.setup.prompt[:300])}")
    if session.fixed and not running:
        label, before = session.fixed
        show(fix_html(label, before, latest.run, (script_of(before), script_of(latest.run))), "fix", latest.run.id)
    job_view(latest, "latest", running, partial(_apply_fix, session))


def follow_up_box(session: Session) -> None:
    """A follow-up that failed or was stopped does not end the conversation: the next goes on from the last good turn."""
    good = [job for job in session.conversation if job.run.status in ("answered", "round_limit")]

    def follow_up() -> None:
        setup = session.draft.setup.but(prompt=st.session_state.follow_up, history=good[-1].run.messages, replies=[])
        _start(session, setup, good)

    if good and session.conversation[-1].run.status not in ("running", "paused"):
        label = _("Ask a follow-up question in the same conversation")
        st.container().chat_input(label, key="follow_up", on_submit=follow_up)
