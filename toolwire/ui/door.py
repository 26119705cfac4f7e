"""The way into a classroom."""

import socket

import psutil
import streamlit as st

from toolwire.classroom import Classroom
from toolwire.i18n import _
from toolwire.policy import UsageError
from toolwire.ui.draft import mirror
from toolwire.ui.markup import show_refusal


def admitted(room: Classroom, visitor: str) -> bool:
    def enter(guess: str) -> None:
        try:
            room.enter(visitor, guess)
            st.session_state.pop("session", None)  # begin afresh, on what is lent
        except UsageError as error:
            st.session_state.refusal = str(error)

    if token := st.query_params.get("teacher"):
        del st.query_params["teacher"]  # the address bar may be on the projector
        enter(token)
        st.session_state.just_entered = visitor in room.teachers
    if room.admits(visitor):
        return True
    with st.container(horizontal_alignment="center"), st.container(width=360):
        st.space("large")
        st.subheader(_("Join the class"), anchor=False)
        st.text_input(_("Passcode"), type="password", autocomplete="off", max_chars=80, **mirror("passcode", "", enter))
        st.button(_("Join"), type="primary", width="stretch")  # leaving the field is what sends it
        show_refusal()
    return False


def app_address(for_students: bool) -> str:
    bound = st.get_option("server.address") or "0.0.0.0"
    host = bound if bound not in ("0.0.0.0", "::") else _network_address() if for_students else "localhost"
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    path = st.get_option("server.baseUrlPath").strip("/")
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{st.get_option('server.port')}/{path}"


def _network_address() -> str:
    """This computer's address on its network, from the system's own tables: nothing is sent to find it."""
    up = [name for name, state in psutil.net_if_stats().items() if state.isup]
    found = [a.address for name in up for a in psutil.net_if_addrs().get(name, []) if a.family == socket.AF_INET]
    usable = [address for address in found if not address.startswith(("127.", "169.254."))]
    # 172.x is usually a bridge of Docker's or WSL's.
    return min(usable, key=lambda address: address.startswith("172."), default="localhost")
