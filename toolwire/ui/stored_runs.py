"""Take a run that has ended back to the Playground."""

import streamlit as st

from toolwire.capture.setups import setup_of
from toolwire.i18n import _
from toolwire.record import Run, Setup
from toolwire.ui.session import Session


def _from_round(run: Run, index: int) -> Setup:
    """The set-up that sends that round's request again."""
    if index == 0:
        return run.setup
    history = setup_of(run.rounds[index].request, "custom").history
    return run.setup.but(history=history, prompt="", replies=[])


def reopen_buttons(session: Session, run: Run, rerun: bool = False) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
        if st.button(_("Open in Playground"), icon=":material/science:", size="small"):
            session.open_in_playground(run.setup)
        if len(run.rounds) > 1:
            later = range(1, len(run.rounds))
            index = st.menu_button(
                _("Open from a later round"), later, format_func=lambda i: _("Round {n}").format(n=i + 1), size="small"
            )
            if index:
                session.open_in_playground(_from_round(run, index))
        if rerun and st.button(_("Run again"), icon=":material/replay:", size="small"):
            session.open_in_playground(run.setup, start=True)
