"""Small widgets that several pages use."""

from collections.abc import Callable

import streamlit as st

from toolwire.i18n import _, language, speaking
from toolwire.ui.mirrors import mirror, segments


def switch(key: str, options: dict[str, str]) -> str:
    """One of a few views. The choice outlives a change of page or language."""
    chosen: dict[str, str] = st.session_state.setdefault("switches", {})
    if chosen.get(key) not in options:
        chosen[key] = next(iter(options))
    choice = mirror(key, chosen[key], lambda option: chosen.update({key: option}))
    segments(_("Show"), options, choice, size="small", label_visibility="collapsed")
    return chosen[key]


def download(label: str, make: Callable[[], str | bytes], file_name: str, key: str | None = None) -> None:
    """The file is made only when it is asked for, on another thread, so the language is fixed now."""
    spoken = language()

    def in_this_language() -> str | bytes:
        with speaking(spoken):
            return make()

    st.download_button(
        label, in_this_language, file_name, icon=":material/download:", size="small", on_click="ignore", key=key
    )
