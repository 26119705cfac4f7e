"""What surrounds every page."""

from pathlib import Path

import streamlit as st

from toolwire.examples import EXAMPLES
from toolwire.i18n import LANGUAGES, Language, _, language
from toolwire.ui import host
from toolwire.ui.draft import mirror
from toolwire.ui.markup import literal
from toolwire.ui.session import current

_DRAWN_BEFORE_LANGCHAIN = ("", "providers")
_ICON = (Path(__file__).parent / "icon.svg").read_text(encoding="utf-8")
_LOGO = (Path(__file__).parent / "logo.svg").read_text(encoding="utf-8")


def show_page(page: st.Page) -> None:
    st.set_page_config(page_title=f"{page.title} · Toolwire", page_icon=_ICON, layout="wide", initial_sidebar_state=290)
    st.logo(_LOGO)
    st.html(Path(__file__).with_name("app.css"))
    if page.url_path not in _DRAWN_BEFORE_LANGCHAIN:
        host.engine_loaded().result()
    if problem := current().history.problem:
        st.warning(literal(f"{_('Runs are not being saved.')} {problem}"))
    page.run()
    with st.container(key="corner", width="content"):
        st.segmented_control(
            _("Language"),
            list(LANGUAGES),
            format_func=LANGUAGES.__getitem__,
            required=True,
            size="small",
            label_visibility="collapsed",
            **mirror("language_switch", language(), _switch_language),
        )
    host.engine_loaded()  # only now, so that loading LangChain does not slow the first page down


def _switch_language(new: Language) -> None:
    session = current()
    if session.example and (prompts := EXAMPLES[session.example].translations(session.draft.setup.prompt)):
        session.draft.change(prompt=prompts[new])
    st.session_state.language = new
