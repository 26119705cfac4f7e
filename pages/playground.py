"""Choose a set-up, run it, and see every round trip."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import streamlit as st

from toolwire.diagnosis.fixes import Fix
from toolwire.diagnosis.forecast import forecast
from toolwire.export.html import empty_html, fix_html
from toolwire.i18n import _
from toolwire.policy import UsageError
from toolwire.record import Run, Setup
from toolwire.ui.controls import setup_controls
from toolwire.ui.example_picker import example_picker
from toolwire.ui.exports import script_of
from toolwire.ui.markup import literal, show, show_refusal
from toolwire.ui.pacing import give_a_head_start
from toolwire.ui.run_view import job_view, run_view
from toolwire.ui.saved_setups import brought_along, open_link, saved_setups
from toolwire.ui.session import current

if TYPE_CHECKING:
    from toolwire.engine import Job

session = current()
draft = session.draft


def start(setup: Setup, earlier: Sequence["Job"] = (), fixed: tuple[str, Run] | None = None) -> None:
    try:
        if draft.problems:
            raise UsageError(" ".join(draft.problems.values()))
        job = session.start(setup)
    except UsageError as error:
        st.session_state.refusal = str(error)
        return
    session.clear_conversation()
    session.conversation, session.fixed = [*earlier, job], fixed
    give_a_head_start(job)


def apply_fix(run: Run, fix: Fix) -> None:
    setup = fix.apply(run.setup)
    earlier = session.conversation[:-1] if setup.history else []
    draft.load(fix.apply(draft.setup))
    start(setup, earlier, (fix.label, run) if fix.changes else None)


open_link(session)
with st.container(gap="xsmall"):
    example_picker(session)
    brought_along(session)

latest = session.conversation[-1] if session.conversation else None
with st.container(horizontal=True, vertical_alignment="center", key="prompt"):
    st.text_area(
        _("Prompt"),
        placeholder=_("Ask something"),
        height="content",
        label_visibility="collapsed",
        **draft.setting("prompt"),
    )
    if latest and latest.run.status == "running":
        st.button(_("Stop"), icon=":material/stop:", on_click=latest.stop, width=130, key="stop")
    else:
        st.button(
            _("Run"),
            icon=":material/play_arrow:",
            type="primary",
            width=130,
            key="run",
            on_click=lambda: start(draft.setup),
        )
show_refusal()
if not (latest and latest.run.setup == draft.setup):
    for warning in forecast(draft.setup):
        st.caption(
            ":orange[:material/warning:] " + literal(f"{warning} {_('You can still run it.')}"), text_alignment="right"
        )

with st.container(gap="xsmall"):
    for earlier in session.conversation[:-1]:
        label = literal(
            f"{earlier.run.setup.prompt[:80]} → {(earlier.run.answer or earlier.run.parsed_repr or '')[:80]}".replace(
                "\n", " "
            )
        )
        turn = st.expander(label, key=earlier.run.id, on_change="rerun", icon=":material/forum:")
        if turn.open:
            with turn:
                run_view(earlier.run, earlier.run.id)
    if latest is None:
        show(empty_html(), "empty")
    else:
        ran = latest.run.setup
        follows = len(session.conversation) > 1
        if follows:
            st.markdown(f"**{_('Follow-up')}** {literal(ran.prompt[:300])}")
        ignored = ("replies", "prompt", "history") if follows else ("replies",)
        if moved := [name for name, value in draft.setup if name not in ignored and value != getattr(ran, name)]:
            note = _("This result is from before you changed {settings}. Press Run to try that.")
            st.caption(":orange[:material/history:] " + literal(note.format(settings=", ".join(moved))))
        if session.fixed and latest.run.status != "running":
            label, before = session.fixed
            show(fix_html(label, before, latest.run, (script_of(before), script_of(latest.run))), "fix", latest.run.id)
        job_view(latest, "latest", apply_fix)

# A follow-up that failed or was stopped does not end the conversation: the next goes on from the last good turn.
good = [job for job in session.conversation if job.run.status in ("answered", "round_limit")]
if good and latest and latest.run.status not in ("running", "paused"):
    messages = good[-1].run.messages
    st.container().chat_input(
        _("Ask a follow-up question in the same conversation"),
        key="follow_up",
        on_submit=lambda: start(draft.setup.but(prompt=st.session_state.follow_up, history=messages, replies=[]), good),
    )

# Last, because the list of tools waits for LangChain to load.
with st.sidebar, st.container(gap="xsmall"):
    setup_controls(session, draft)
    saved_setups(session)
