"""What all visitors have in common: the mode, the slow imports, and the look at the local Ollama."""

import importlib
import time
from concurrent.futures import Future
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

from toolwire import background, classroom
from toolwire.history import History
from toolwire.policy import UsageError, is_shared
from toolwire.providers.access import Access
from toolwire.providers.discovery import list_models
from toolwire.providers.presets import PRESETS
from toolwire.record import Setup

if TYPE_CHECKING:
    from toolwire.capture.proxy import Capture

_LOOK_AGAIN_SECONDS, _FIRST_PAINT_SECONDS = 5, 0.3
_ollama_models: list[str] = []


def shared() -> bool:
    return classroom.current is not None or is_shared(
        st.get_option("server.address"), st.get_option("server.allowedHosts")
    )


def secrets() -> dict[str, str]:
    with suppress(StreamlitSecretNotFoundError):
        return {name: value for name, value in st.secrets.items() if isinstance(value, str)}
    return {}


@cache
def toolbox_loaded() -> Future[object]:
    """Wait for this, or the next, before importing LangChain: two threads at it together can get half a module."""

    def load() -> object:
        time.sleep(_FIRST_PAINT_SECONDS)  # imports hold the interpreter, and the browser is still fetching the page
        return importlib.import_module("toolwire.toolbox.catalog").open_toolbox(shared())

    return background.in_thread(load)


@cache
def engine_loaded() -> Future[None]:
    earlier = toolbox_loaded()

    def load() -> None:
        earlier.result()
        from toolwire import engine

        for model in ("deepseek", "ollama"):  # the SDKs put much off until their first request
            engine.start(Setup(model=model, prompt="1 + 1", tools=["add"])).result()

    return background.in_thread(load)


@cache
def capture() -> "Capture":
    engine_loaded().result()
    from toolwire.capture.proxy import Capture

    history = History()
    return Capture(Access(shared(), secrets=secrets()), lambda run: history.save_run(run, "capture"))


def local_ollama(patience: float = 0) -> list[str]:
    """The models last seen at Ollama's address. It looks again in the background, so a page never waits long."""
    with suppress(TimeoutError):
        _look_at_ollama(int(time.monotonic() / _LOOK_AGAIN_SECONDS)).result(patience)
    return _ollama_models


@lru_cache(maxsize=1)
def _look_at_ollama(_period: int) -> Future[None]:
    access = Access(shared() and classroom.current is None, secrets=secrets())  # a teacher may lend it

    async def look() -> None:
        with suppress(UsageError):
            _ollama_models[:] = (await list_models(access.endpoint(PRESETS["ollama"]))).models or []

    return background.submit(look())
