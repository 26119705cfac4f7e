"""A run on the page: its outcome, its findings and its rounds."""

from __future__ import annotations

from typing import TYPE_CHECKING

import streamlit as st
from markupsafe import Markup

from toolwire.export import html
from toolwire.i18n import _, language
from toolwire.record import Round, Run
from toolwire.ui.markup import show

if TYPE_CHECKING:
    from toolwire.engine import Job

POLL_SECONDS = 0.15
_LEADING_FINDINGS = 2
_PAGE_CHARACTERS = 50_000
_REMEMBERED_VIEWS = 8


def job_view(job: Job, key: str) -> None:
    """Follows the job while it runs. Only this part of the page is redrawn meanwhile."""
    running = job.run.status == "running"

    @st.fragment(run_every=POLL_SECONDS if running else None)
    def follow() -> None:
        if running and job.run.status != "running":
            st.rerun()
        run_view(job.run, key, job.seconds if running else None)

    follow()


def run_view(run: Run, key: str, clock: float | None = None) -> None:
    loud = [finding for finding in run.findings if finding.severity != "note"]
    leading = list({finding.code: None for finding in loud})[:_LEADING_FINDINGS]
    first = [next(finding for finding in loud if finding.code == code) for code in leading]
    rest = [finding for finding in run.findings if not any(finding is shown for shown in first)]
    head = html.summary_html(run, clock) + Markup().join(map(html.finding_html, first))
    show(head + (html.notes_html(rest) if rest else Markup()), f"{key}.head", run.id)
    if action := show(_rounds_html(run), f"{key}.rounds", run.id):
        place, _colon, side = action.partition(":")
        st.dialog(_("Exact bytes"), width="large")(_all_bytes)(_round_at(run, place), side)


def _rounds_html(run: Run) -> Markup:
    """A run that has ended is drawn once, however many controls are touched afterwards."""
    if run.status == "running":
        return html.rounds_html(run)
    drawn: dict[object, Markup] = st.session_state.setdefault("drawn_rounds", {})
    identity = run.id, run.seconds, len(run.rounds), language()
    if identity not in drawn:
        if len(drawn) >= _REMEMBERED_VIEWS:
            del drawn[next(iter(drawn))]
        drawn[identity] = html.rounds_html(run)
    return drawn[identity]


def _round_at(run: Run, place: str) -> Round:
    index, *nested = map(int, place.split("."))
    return run.rounds[index].results[nested[0]].rounds[nested[1]] if nested else run.rounds[index]


def _all_bytes(round: Round, side: str) -> None:
    body = round.response.body if side == "response" and round.response else round.request.body
    pages = -(-len(body) // _PAGE_CHARACTERS)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(_("Download"), lambda: body, f"{side}.txt", icon=":material/download:", on_click="ignore")
        page = st.pagination(pages) if pages > 1 else 1
    st.code(body[(page - 1) * _PAGE_CHARACTERS : page * _PAGE_CHARACTERS], language=None, wrap_lines=True, height=420)
