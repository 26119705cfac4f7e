"""One visitor's state. It outlives every widget, so changing page or touching a control loses nothing."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from toolwire import background, classroom, i18n
from toolwire.examples import EXAMPLES
from toolwire.folders import APP
from toolwire.history import History
from toolwire.i18n import Language
from toolwire.providers.access import Access, Endpoint
from toolwire.providers.discovery import Listing, Pull, list_models
from toolwire.providers.presets import SIMULATOR
from toolwire.record import Run, Setup
from toolwire.ui import host, loading
from toolwire.ui.draft import Draft
from toolwire.ui.local_ollama import local_models
from toolwire.ui.markup import errors_kept
from toolwire.ui.pacing import note_start
from toolwire.ui.server import visitor_id

if TYPE_CHECKING:
    from toolwire.engine import Job
    from toolwire.toolbox.catalog import Toolbox

_FIRST_LOOK_SECONDS = 0.05
_spoken = threading.local()


@dataclass
class Session:
    access: Access
    draft: Draft
    history: History
    example: str | None = "parallel"
    conversation: list[Job] = field(default_factory=list)
    fixed: tuple[str, Run] | None = None  # the fix that the latest run applies, and the run before it
    lineups: dict[str, list[Draft]] = field(default_factory=dict)  # by page
    pace: float = 0.02  # seconds between the simulator's chunks, so that a stream can be watched
    presenting: bool = False
    listings: dict[Endpoint, Future[Listing]] = field(default_factory=dict)
    pull: tuple[Pull, Future[None]] | None = None

    def toolbox(self) -> Toolbox:
        loading.toolbox().result()
        from toolwire.toolbox.catalog import open_toolbox

        return open_toolbox(self.access.shared)

    def start(self, setup: Setup, source: str = "playground", paced: bool = True) -> Job:
        loading.engine().result()
        from toolwire import engine

        job = engine.start(setup, self.access, self.toolbox(), self.saver(source), self.pace if paced else 0)
        note_start(job)
        return job

    def saver(self, source: str) -> Callable[[Run], None]:
        return lambda run: self.history.save_run(run, source)

    def load(self, setup: Setup) -> None:
        self.example = None
        self.draft.load(setup.but(base_url="") if self.access.shared else setup)
        self.clear_conversation()

    def open_in_playground(self, setup: Setup, start: bool = False) -> None:
        self.load(setup)
        with errors_kept():
            self.conversation = [self.start(self.draft.setup)] if start else []
        st.switch_page(APP / "pages/playground.py")

    def clear_conversation(self) -> None:
        for job in self.conversation:
            job.stop()
        self.conversation, self.fixed = [], None

    def listing(self, endpoint: Endpoint, again: bool = False) -> Future[Listing]:
        if again or endpoint not in self.listings:
            self.listings[endpoint] = background.submit(list_models(endpoint))
        return self.listings[endpoint]


def current() -> Session:
    if "session" not in st.session_state:
        shared = host.shared()
        access = Access(
            shared, secrets=host.secrets(), classroom=classroom.current, visitor=visitor_id() if shared else ""
        )
        first = next(iter(ready_setups(access).values()), Setup(model=SIMULATOR.models[0]))
        st.session_state.session = Session(
            access, Draft("playground", EXAMPLES["parallel"].apply(first)), History(access.visitor)
        )
    session: Session = st.session_state.session
    return session


def ready_setups(access: Access) -> dict[str, Setup]:
    """The real providers that are ready, each with its first model."""
    ready = {}
    for preset in access.presets():
        if preset.integration == "ollama":
            if models := local_models(_FIRST_LOOK_SECONDS):
                ready[preset.name] = Setup(provider=preset.name, model=models[0])
        elif preset is not SIMULATOR and access.key(preset) and access.address(preset):
            ready[preset.name] = Setup(provider=preset.name, model=next(iter(preset.models), ""))
    return ready


def switch_language(language: Language) -> None:
    st.session_state.language = _spoken.language = language


def _language() -> Language:
    """Asked hundreds of times in a script run, and each of those has a thread of its own."""
    if not hasattr(_spoken, "language"):
        if get_script_run_ctx(suppress_warning=True) is None:
            return "en"
        switch_language(st.session_state.get("language") or i18n.language_of(st.context.locale))
    language: Language = _spoken.language
    return language


i18n.follow(_language)
