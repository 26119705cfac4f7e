"""The visitor's suite: the shipped one, a file, or a table of their own."""

from dataclasses import dataclass, field

import streamlit as st

from toolwire.diagnosis.calls import read_arguments
from toolwire.evaluation.cases import Case, ExpectedCall, Suite
from toolwire.evaluation.files import COLUMNS, from_rows, read_suite, starter_suite, suite_jsonl, to_rows
from toolwire.i18n import _, ngettext
from toolwire.policy import UsageError
from toolwire.record import Run
from toolwire.ui.markup import errors_kept, literal
from toolwire.ui.widgets import download


@dataclass
class _Sheet:
    suite: Suite
    rows: list[dict[str, str]] | None = None  # as typed, even where they are wrong
    problem: str | None = None
    version: int = 0
    base: list[dict[str, str]] = field(default_factory=list)  # what the grid began with; its edits refer to these


def _sheet() -> _Sheet:
    if "sheet" not in st.session_state:
        st.session_state.sheet = _Sheet(starter_suite())
    sheet: _Sheet = st.session_state.sheet
    return sheet


def _replace(suite: Suite) -> None:
    st.session_state.sheet = _Sheet(suite, version=_sheet().version + 1)


def checked_suite() -> Suite:
    if problem := _sheet().problem:
        raise UsageError(problem)
    return _sheet().suite


def add_case(run: Run) -> None:
    """Expects what the run's first reply did."""
    sheet, setup = _sheet(), run.setup
    made = [(call.name, read_arguments(call.arguments).arguments) for call in run.rounds[0].wire.calls]
    ids = {case.id for case in sheet.suite.cases}
    case = Case(
        id=next(id for number in range(1, len(ids) + 2) if (id := f"run-{number}") not in ids),
        prompt=setup.prompt,
        system=setup.system,
        history=setup.history,
        tools=setup.offered,
        calls=[ExpectedCall(tool=name, arguments=arguments) for name, arguments in made],
    )
    sheet.suite = sheet.suite.model_copy(update={"cases": [case, *sheet.suite.cases]})
    if sheet.rows is not None:
        sheet.rows = [*to_rows([case]), *sheet.rows]
    sheet.version += 1
    st.toast(_("Added to the suite on the Evaluate page."))


def _read_upload() -> None:
    file, answers = st.session_state.suite_file, st.session_state.answer_file
    with errors_kept():
        if file:
            _replace(read_suite(file.name, file.getvalue(), answers.getvalue() if answers else None))


def _apply_edits(key: str) -> None:
    sheet, edits = _sheet(), st.session_state[key]
    rows = [row | edits["edited_rows"].get(index, {}) for index, row in enumerate(sheet.base)]
    rows = [row for index, row in enumerate(rows) if index not in edits["deleted_rows"]] + edits["added_rows"]
    sheet.rows = [{column: row.get(column) or "" for column in COLUMNS} for row in rows]
    try:
        sheet.suite, sheet.problem = Suite(name=sheet.suite.name, cases=from_rows(list(map(dict, sheet.rows)))), None
    except UsageError as error:
        sheet.problem = str(error)


def suite_editor() -> Suite:
    sheet = _sheet()
    suite = sheet.suite
    size = ngettext("{n} case", "{n} cases", len(suite.cases))
    label = f"**{_('Suite')}** {literal(suite.name)} · {size}"
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(label, width="content")
        editing = st.toggle(_("Show and edit the cases"), key="edit_suite")
        st.space("stretch")
        with st.popover(_("Open a file"), icon=":material/upload:", size="small"):
            st.file_uploader(_("CSV, XLSX, JSON Lines or BFCL"), key="suite_file", on_change=_read_upload)
            st.caption(_("The simplest CSV has the columns prompt, tool and arguments. An empty tool means no call."))
            st.file_uploader(_("For BFCL, its file from possible_answer"), key="answer_file", on_change=_read_upload)
        if sheet.problem:
            st.button(_("Save"), icon=":material/download:", size="small", disabled=True)
        else:
            download(_("Save"), lambda: suite_jsonl(suite), "suite.jsonl")
        with st.popover(_("New"), size="small"):
            st.caption(_("Replaces the present suite. Save it first to keep it."))
            st.button(_("An empty suite"), on_click=_replace, args=(Suite(name=_("My suite"), cases=[]),))
            st.button(_("The starter suite"), on_click=lambda: _replace(starter_suite()))
    credit = st.empty()  # an edit drops the credit, and the grid would start afresh if that changed its place
    if suite.credit:
        credit.caption(literal(_(suite.credit)))
    if editing:
        _table(sheet)
    if sheet.problem:
        st.error(literal(sheet.problem))
    return suite


def _table(sheet: _Sheet) -> None:
    import pandas as pd

    if sheet.rows is None:
        sheet.rows = to_rows(sheet.suite.cases)
    if f"cases.{sheet.version}" not in st.session_state:  # Streamlit forgets the edits of a grid that is not shown
        sheet.base, sheet.version = sheet.rows, sheet.version + 1
    st.space(24)  # for the grid's toolbar, which floats above it
    key, published = f"cases.{sheet.version}", any(case.bfcl for case in sheet.suite.cases)
    st.data_editor(
        pd.DataFrame(sheet.base, columns=list(COLUMNS), dtype=str),
        num_rows="fixed" if published else "dynamic",
        disabled=published,  # BFCL's own answers decide, and the table does not hold them
        hide_index=True,
        height=300,
        column_config={
            column: st.column_config.TextColumn(width="medium") for column in ("arguments", "calls", "tools")
        },
        key=key,
        on_change=_apply_edits,
        args=(key,),
    )
