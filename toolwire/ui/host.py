"""The server as Streamlit was told to run it: local or shared, its secrets, and its address."""

import socket
from contextlib import suppress

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

from toolwire import classroom
from toolwire.policy import is_shared


def shared() -> bool:
    return classroom.current is not None or is_shared(
        st.get_option("server.address"), st.get_option("server.allowedHosts")
    )


def secrets() -> dict[str, str]:
    with suppress(StreamlitSecretNotFoundError):
        return {name: value for name, value in st.secrets.items() if isinstance(value, str)}
    return {}


def app_address(for_students: bool) -> str:
    bound = st.get_option("server.address") or "0.0.0.0"
    host = bound if bound not in ("0.0.0.0", "::") else _network_address() if for_students else "localhost"
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    path = st.get_option("server.baseUrlPath").strip("/")
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{st.get_option('server.port')}/{path}"


def _network_address() -> str:
    """This computer's address on its network, from the system's own tables: nothing is sent to find it."""
    import psutil

    up = [name for name, state in psutil.net_if_stats().items() if state.isup]
    found = [a.address for name in up for a in psutil.net_if_addrs().get(name, []) if a.family == socket.AF_INET]
    usable = [address for address in found if not address.startswith(("127.", "169.254."))]
    # 172.x is usually a bridge of Docker's or WSL's.
    return min(usable, key=lambda address: address.startswith("172."), default="localhost")
