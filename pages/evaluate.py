"""Score set-ups on a suite of cases."""

from functools import partial

import streamlit as st

from toolwire.evaluation.batch import Batch
from toolwire.evaluation.suites import request_range, start_suite
from toolwire.export.scores import request_count
from toolwire.i18n import _
from toolwire.ui.batch_view import follow, start_or_stop
from toolwire.ui.evaluation_view import evaluation_view, tally_view
from toolwire.ui.lineup import check_lineup, lineup, set_lineup
from toolwire.ui.markup import show_refusal
from toolwire.ui.session import current
from toolwire.ui.suite_editor import checked_suite, suite_editor

session, state = current(), st.session_state


def start() -> Batch:
    check_lineup(session, "evaluate")
    setups = [draft.setup for draft in session.lineups["evaluate"]]
    state.evaluation, batch = start_suite(
        checked_suite(),
        setups,
        session.access,
        session.toolbox(),
        state.repeats,
        state.concurrency,
        session.history.save_result,
    )
    state.evaluation_batch = batch
    return batch


if "evaluate" not in session.lineups:
    blank: dict[str, object] = {
        "tools": [],
        "output_schema": None,
        "tool_choice": None,
        "parse_calls": False,
        "fault": None,
    }
    set_lineup(session, "evaluate", [session.draft.setup.but(**blank)])
batch: Batch | None = state.get("evaluation_batch")

with st.container(gap="xsmall"):
    suite = suite_editor()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        setups = lineup(session, "evaluate", fewest=1, offers=False)
        repeats = st.number_input(_("Repeats"), 1, 50, width=120, key="repeats", persist_state="session")
        st.number_input(
            _("At a time"),
            1,
            64,
            None,
            placeholder=_("auto"),
            help=_("For each server. By default one for a local server and four for others."),
            width=130,
            key="concurrency",
            persist_state="session",
        )
        running = start_or_stop(batch, _("Evaluate"), start)
    st.caption(request_count(*request_range(suite, setups, repeats)), text_alignment="right")
    show_refusal()

if batch:
    follow(batch, running, partial(tally_view if running else evaluation_view, state.evaluation), 0.3)
else:
    st.info(
        _(
            "Each case gives a prompt and the calls that it should cause. Add a column to compare two models on the same cases."
        )
    )
