"""The visitor's suite: the shipped one, a file, or a table of their own."""

from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from toolwire.diagnosis.calls import read_arguments
from toolwire.evaluation.cases import Case, ExpectedCall, Suite
from toolwire.evaluation.files import COLUMNS, MAX_BYTES, from_rows, read_suite, starter_suite, suite_jsonl, to_rows
from toolwire.i18n import _, ngettext
from toolwire.policy import UsageError
from toolwire.record import Run
from toolwire.ui import suite_file
from toolwire.ui.markup import announce, literal
from toolwire.ui.session import current
from toolwire.ui.widgets import download
from toolwire.wire.masking import Masker


@dataclass
class _Sheet:
    suite: Suite
    rows: list[dict[str, str]] | None = None  # as typed, even where they are wrong
    problem: str | None = None
    version: int = 0
    base: list[dict[str, str]] = field(default_factory=list)  # what the grid began with; its edits refer to these
    written_at: int | None = None  # the file's time when it was last read or written
    unreadable: bool = False
    why_not_kept: str | None = None

    def replace(self, suite: Suite) -> None:
        self.suite, self.rows, self.problem = suite, None, None
        self.version += 1


def _sheet() -> _Sheet:
    """Follows the file, so that two tabs do not undo each other's work."""
    if "sheet" not in st.session_state:
        st.session_state.sheet = _Sheet(starter_suite())
    sheet: _Sheet = st.session_state.sheet
    if not current().access.shared and (written_at := suite_file.written_at()) != sheet.written_at:
        sheet.written_at, sheet.unreadable, sheet.why_not_kept = written_at, False, None
        try:
            if written_at is not None:
                sheet.replace(suite_file.read())
        except UsageError as error:
            advice = _("Repair or remove {path}.").format(path=suite_file.path())
            sheet.unreadable, sheet.why_not_kept = True, f"{advice} {error}"
    return sheet


def _keep(sheet: _Sheet) -> None:
    access = current().access
    if access.shared or sheet.unreadable:
        return
    try:
        suite_file.write(sheet.suite, Masker(access.known_keys()))
        sheet.written_at, sheet.why_not_kept = suite_file.written_at(), None
    except UsageError as error:
        sheet.why_not_kept = str(error)


def _replace(suite: Suite) -> None:
    sheet = _sheet()
    sheet.replace(suite)
    _keep(sheet)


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
    try:
        from_rows(to_rows([case]))  # one case that cannot be read back would spoil the whole file
    except UsageError as error:
        announce(str(error) if case.prompt.strip() else _("A case needs a prompt, and this run has none."))
    sheet.suite = sheet.suite.model_copy(update={"cases": [case, *sheet.suite.cases]})
    if sheet.rows is not None:
        sheet.rows = [*to_rows([case]), *sheet.rows]
    sheet.version += 1
    _keep(sheet)
    announce(_("Added to the suite on the Evaluate page."))


def _read_upload() -> None:
    file, answers = st.session_state.suite_file, st.session_state.answer_file
    try:
        if file:
            _replace(read_suite(file.name, file.getvalue(), answers.getvalue() if answers else None))
    except UsageError as error:
        st.session_state.upload_problem = str(error)


def _start_empty() -> None:
    _replace(suite_file.empty_suite())
    st.session_state.edit_suite = True


def _apply_edits(key: str) -> None:
    sheet, edits = _sheet(), st.session_state[key]
    if key != f"cases.{sheet.version}":  # another tab has changed the rows that these edits refer to
        announce(_("The suite was changed elsewhere. Make your last edit again."))
    rows = [row | edits["edited_rows"].get(index, {}) for index, row in enumerate(sheet.base)]
    rows = [row for index, row in enumerate(rows) if index not in edits["deleted_rows"]] + edits["added_rows"]
    sheet.rows = [{column: row.get(column) or "" for column in COLUMNS} for row in rows]
    try:
        sheet.suite, sheet.problem = Suite(name=sheet.suite.name, cases=from_rows(list(map(dict, sheet.rows)))), None
    except UsageError as error:
        sheet.problem = str(error)
    else:
        _keep(sheet)


def suite_editor() -> Suite:
    sheet = _sheet()
    suite = sheet.suite
    size = ngettext("{n} case", "{n} cases", len(suite.cases))
    label = f"**{_('Suite')}** {literal(suite.name)} · {size}"
    replaces = _("Replaces the present suite. Download it first to keep it.")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(label, width="content")
        editing = st.toggle(_("Show and edit the cases"), key="edit_suite")
        st.space("stretch")
        with st.popover(_("Open a file"), icon=":material/upload:", size="small"):
            st.caption(replaces)
            _uploads()
        if sheet.problem:
            st.button(_("Download"), icon=":material/download:", size="small", disabled=True)
        else:
            download(_("Download"), lambda: suite_jsonl(suite), "suite.jsonl")
        with st.popover(_("New"), size="small"):
            st.caption(replaces)
            st.button(_("An empty suite"), on_click=_start_empty)
            st.button(_("The starter suite"), on_click=lambda: _replace(starter_suite()))
    credit = st.empty()  # an edit drops the credit, and the grid would start afresh if that changed its place
    if suite.credit:
        credit.caption(literal(_(suite.credit)))
    if editing:
        _table(sheet)
    if sheet.problem:
        st.error(literal(sheet.problem))
    if sheet.why_not_kept:
        st.warning(literal(f"{_('Changes to the suite are not being saved.')} {sheet.why_not_kept}"))
    return suite


def _uploads() -> None:
    upload = partial(st.file_uploader, max_upload_size=MAX_BYTES // 1_000_000, on_change=_read_upload)
    upload(_("CSV, XLSX, JSON Lines or BFCL"), key="suite_file")
    if problem := st.session_state.pop("upload_problem", None):
        st.error(literal(problem))
    st.caption(_("The simplest CSV has the columns prompt, tool and arguments. An empty tool means no call."))
    upload(_("For BFCL, its file from possible_answer"), key="answer_file")


def _table(sheet: _Sheet) -> None:
    import pandas as pd

    if sheet.rows is None:
        sheet.rows = to_rows(sheet.suite.cases)
    if f"cases.{sheet.version}" not in st.session_state:  # Streamlit forgets the edits of a grid that is not shown
        sheet.base, sheet.version = sheet.rows, sheet.version + 1
    key, published = f"cases.{sheet.version}", any(case.bfcl for case in sheet.suite.cases)
    st.data_editor(
        pd.DataFrame(sheet.base, columns=list(COLUMNS), dtype=str),
        num_rows="fixed" if published else "dynamic",
        disabled=published,  # BFCL's own answers decide, and the table does not hold them
        hide_index=True,
        height=300,
        placeholder="",
        column_config={
            column: st.column_config.TextColumn(width=width)
            for column, width in {"prompt": 360, "tool": 120, "arguments": 200, "calls": 200, "tools": 200}.items()
        },
        key=key,
        on_change=_apply_edits,
        args=(key,),
    )
