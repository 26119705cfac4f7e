"""Search, reopen, compare, export and delete what has been run."""

from datetime import datetime, timedelta, timezone
from typing import Any, Literal

import pandas as pd
import streamlit as st

from toolwire.diagnosis.kinds import KINDS
from toolwire.export.summary import STATUSES
from toolwire.export.tables import runs_json
from toolwire.history import RunRow
from toolwire.i18n import N_, _, ngettext
from toolwire.providers.presets import PRESETS
from toolwire.ui.comparison_view import runs_side_by_side
from toolwire.ui.evaluation_view import evaluation_view
from toolwire.ui.markup import errors_shown
from toolwire.ui.run_view import run_view
from toolwire.ui.session import current
from toolwire.ui.stored_runs import reopen_buttons
from toolwire.ui.widgets import download, switch

PAGE = 100
SOURCES = {
    "playground": N_("Playground"),
    "compare": N_("Compare"),
    "lessons": N_("Lessons"),
    "toolbox": N_("Toolbox"),
    "probe": N_("Probe"),
    "capture": N_("Capture"),
    "import": N_("Imported"),
    "terminal": N_("Terminal"),
}

session, state = current(), st.session_state
history = session.history


def when(moment: datetime) -> str:
    return f"{moment.astimezone(timezone(-timedelta(minutes=st.context.timezone_offset or 0))):%Y-%m-%d %H:%M:%S}"


def table_key(ids: list[str]) -> str:
    return f"table.{hash(tuple(ids))}"  # so that a selection never slides on to other rows


def selected(table: pd.DataFrame, ids: list[str]) -> list[str]:
    """The ticked rows, or else the row of the cell that was clicked."""
    modes: list[Literal["multi-row", "single-cell"]] = ["multi-row", "single-cell"]
    height: int | Literal["content"] = 250 if len(ids) > 6 else "content"
    chosen = st.dataframe(
        table, hide_index=True, height=height, on_select="rerun", selection_mode=modes, key=table_key(ids)
    ).selection
    return [ids[row] for row in chosen.rows or [row for row, _column in chosen.cells]]


def matching_runs(*query: Any) -> tuple[list[RunRow], int]:
    """The list stands still while something in it is selected, or a new run would clear the selection."""
    asked, rows, total = state.get("listed", (None, [], 0))
    chosen = state.get(table_key([row.id for row in rows]))
    if asked != query or not (chosen and (chosen.selection.rows or chosen.selection.cells)):
        rows, total = history.runs(*query)
        state.listed = query, rows, total
    return rows, total


def confirmed(label: str) -> bool:
    return st.menu_button(_("Delete"), [label], icon=":material/delete:", size="small") is not None


def runs_view() -> None:
    with filters:
        search = st.text_input(
            _("Search"),
            type="search",
            placeholder=_("Search prompts, answers, calls and errors"),
            label_visibility="collapsed",
            key="search",
        )
        provider = st.selectbox(
            _("Provider"),
            list(PRESETS),
            None,
            lambda name: _(PRESETS[name].title),
            placeholder=_("Any provider"),
            label_visibility="collapsed",
            width=190,
        )
        code = st.selectbox(
            _("Findings"), sorted(KINDS), None, placeholder=_("Any finding"), label_visibility="collapsed", width=250
        )
        source = st.selectbox(
            _("From"),
            list(SOURCES),
            None,
            lambda name: _(SOURCES[name]),
            placeholder=_("From anywhere"),
            label_visibility="collapsed",
            width=160,
        )
    page_key = f"page.{search}.{provider}.{code}.{source}"
    rows, total = matching_runs(
        search, provider or "", code or "", PAGE, (state.get(page_key, 1) - 1) * PAGE, source or ""
    )
    if not total:
        st.info(
            _("No run matches.")
            if search or provider or code or source
            else _("Every run is saved here. There is none yet.")
        )
        return
    if not rows:  # the last page has just been deleted
        state[page_key] = -(-total // PAGE)
        st.rerun()
    columns = [_("Time"), _("Prompt"), _("Model"), _("Outcome"), _("Findings"), _("From")]
    table = [
        (
            when(r.started),
            r.prompt,
            f"{_(PRESETS[r.provider].title) if r.provider in PRESETS else r.provider} · {r.model}",
            _(STATUSES[r.status]),
            r.codes,
            _(SOURCES.get(r.source, r.source)),
        )
        for r in rows
    ]
    ids = selected(pd.DataFrame(table, columns=columns), [row.id for row in rows])
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        runs = [history.run(id) for id in ids[:4]]
        if len(ids) == 1:
            reopen_buttons(session, runs[0], rerun=True)
        if ids:
            download(_("Export"), lambda: runs_json(map(history.run, ids)), "runs.json")
            if confirmed(ngettext("Delete {n} run for good", "Delete {n} runs for good", len(ids))):
                history.delete_runs(ids)
                del state.listed
                st.rerun()
        else:
            st.caption(_("Click a row to open it. Tick two to four to compare them."), width="content")
        st.space("stretch")
        st.caption(ngettext("{n} run", "{n} runs", total), width="content")
        if total > PAGE:
            st.pagination(-(-total // PAGE), key=page_key)
    if len(ids) == 1:
        run_view(runs[0], "history")
    elif 1 < len(ids) <= 4:
        runs_side_by_side([run.setup for run in runs], [[run] for run in runs], "history.compare")


def evaluations_view() -> None:
    rows = history.evaluations()
    if not rows:
        st.info(_("Every evaluation is saved here. There is none yet."))
        return
    table = [(when(started), title, f"{passed} / {runs}") for _id, started, title, passed, runs in rows]
    ids = selected(pd.DataFrame(table, columns=[_("Time"), _("Suite"), _("Passed")]), [row[0] for row in rows])
    if not ids:
        st.caption(_("Click a row to open it."))
    elif confirmed(ngettext("Delete {n} evaluation for good", "Delete {n} evaluations for good", len(ids))):
        for id in ids:
            history.delete_evaluation(id)
        st.rerun()
    if len(ids) == 1:
        if state.get("opened_evaluation") is None or state.opened_evaluation.id != ids[0]:
            state.opened_evaluation = history.evaluation(ids[0])
        evaluation_view(state.opened_evaluation)


filters = st.container(horizontal=True, vertical_alignment="center")
with filters:
    kind = switch("history.kind", {"runs": _("Runs"), "evaluations": _("Evaluations")})
with errors_shown():
    runs_view() if kind == "runs" else evaluations_view()
