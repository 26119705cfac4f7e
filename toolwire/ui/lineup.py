"""Set-ups side by side, each with the Playground's controls."""

import uuid

import streamlit as st

from toolwire.evaluation.comparison import LETTERS, column_names
from toolwire.i18n import _
from toolwire.policy import UsageError
from toolwire.record import Setup
from toolwire.ui.controls import setup_controls
from toolwire.ui.draft import Draft
from toolwire.ui.markup import literal
from toolwire.ui.session import Session


def set_lineup(session: Session, page: str, setups: list[Setup]) -> None:
    unattended = {"step": False, "you_reply": False, "history": []}
    session.lineups[page] = [Draft(uuid.uuid4().hex, setup.but(**unattended)) for setup in setups]


def lineup(session: Session, page: str, fewest: int, offers: bool = True) -> list[Setup]:
    """Starts as copies of the Playground's set-up. Without `offers`, the page chooses the tools."""
    if page not in session.lineups:
        set_lineup(session, page, [session.draft.setup] * fewest)
    drafts = session.lineups[page]
    editing = any(st.session_state.get(f"{draft.name}.editor") for draft in drafts)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        for draft, name in zip(drafts, column_names([draft.setup for draft in drafts]), strict=True):
            if not editing:  # a new label would close its own popover, and push the next one aside
                st.session_state[f"{draft.name}.label"] = name
            label = literal(st.session_state.get(f"{draft.name}.label", name))
            editor = st.popover(label, icon=":material/tune:", key=f"{draft.name}.editor", on_change="rerun")
            if editor.open:
                with editor, st.container(gap="xsmall", width=300):
                    setup_controls(session, draft, by_hand=False, offers=offers)
                    if len(drafts) > fewest:
                        st.button(
                            _("Remove this column"),
                            icon=":material/delete:",
                            on_click=drafts.remove,
                            args=(draft,),
                            key=f"{draft.name}.remove",
                        )
        if len(drafts) < len(LETTERS):
            copy = Draft(uuid.uuid4().hex, drafts[-1].setup)
            st.button(_("Add a column"), icon=":material/add:", type="tertiary", on_click=drafts.append, args=(copy,))
    return [draft.setup for draft in drafts]


def check_lineup(session: Session, page: str) -> None:
    for letter, draft in zip(LETTERS, session.lineups[page], strict=False):
        if draft.problems:
            raise UsageError(f"{letter}: {' '.join(draft.problems.values())}")
