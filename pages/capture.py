"""See your own program's traffic: live, from a file, or pasted."""

from urllib.parse import urlsplit

import streamlit as st

from toolwire.capture.files import read_pasted, read_runs
from toolwire.capture.snippets import snippets
from toolwire.export.summary import STATUSES
from toolwire.i18n import _
from toolwire.providers.presets import PRESETS
from toolwire.record import Run
from toolwire.ui import server
from toolwire.ui.markup import errors_kept, literal, show_refusal
from toolwire.ui.mirrors import put
from toolwire.ui.run_view import run_view
from toolwire.ui.session import current
from toolwire.ui.stored_runs import reopen_buttons
from toolwire.ui.widgets import switch

LISTED = 30

session, state = current(), st.session_state
imported: list[Run] = state.setdefault("imported", [])
capture = None if session.access.shared else server.capture()


def keep(way: str) -> None:
    keys = session.access.known_keys()
    with errors_kept():
        if way == "file":
            runs = read_runs(state.traffic_file.getvalue(), keys) if state.traffic_file else []
        else:
            runs = [read_pasted(state.pasted_request, state.pasted_response, state.pasted_status, keys)]
        for run in runs:
            run.id = Run(setup=run.setup).id  # a file must not overwrite a stored run
            session.history.save_run(run, "import")
        imported.extend(runs)
        state.shown_run = runs[0].id if runs else None


def listing() -> None:
    runs = [*reversed(capture.runs if capture else ()), *reversed(imported)]
    if not runs:
        st.caption(_("No round trips yet. They will appear here."))
        return
    run = next((run for run in runs if run.id == state.get("shown_run")), runs[0])
    with st.sidebar, st.container(gap="xxsmall"):
        st.button(
            _("Follow the newest"),
            size="small",
            disabled=not state.get("shown_run"),
            on_click=state.pop,
            args=("shown_run", None),
        )
        for other in runs[:LISTED]:
            follows = "↳ " if other.setup.history else ""
            label = literal(
                f"{follows}{' '.join(other.setup.prompt.split())[:40] or '…'} · {_(STATUSES[other.status])}"
            )
            st.button(
                f"**{label}**" if other is run else label,
                type="tertiary",
                size="small",
                key=other.id,
                on_click=put,
                args=("shown_run", other.id),
            )
        if runs[LISTED:]:
            st.caption(_("The others are in History."))
    reopen_buttons(session, run)
    run_view(run, "captured")


ways = {"live": _("Capture a program"), "file": _("Open a file"), "paste": _("Paste a round trip")}
with st.expander(_("Get traffic in"), expanded=not (imported or (capture and capture.runs))):
    way = switch("capture.way", ways if capture else {name: ways[name] for name in ("file", "paste")})
    if capture and way == "live":
        capture.access.typed_addresses.update(session.access.typed_addresses)
        names = [
            name
            for name, p in PRESETS.items()
            if name != "custom" or capture.access.address(p) or session.access.typed_addresses.get(name)
        ]
        first = session.draft.setup.provider if session.draft.setup.provider in names else names[0]
        with st.container(horizontal=True, vertical_alignment="bottom"):
            provider = st.selectbox(
                _("Provider"), names, names.index(first), format_func=lambda name: _(PRESETS[name].title), width=220
            )
            address = f"http://127.0.0.1:{urlsplit(st.context.url or '').port or st.get_option('server.port')}/capture/{provider}"
            st.code(address, language=None)
        st.caption(
            _("Set this as your program's base URL, in any language. It keeps its own key, and Toolwire adds none.")
        )
        examples = snippets(PRESETS[provider], address)
        language = switch("capture.language", {name: name for name in examples})
        st.code(examples[language], language=language.lower())
    elif way == "file":
        st.file_uploader(
            _("A HAR file from mitmproxy or a browser, or runs exported from Toolwire"),
            key="traffic_file",
            on_change=keep,
            args=(way,),
        )
    else:
        left, right = st.columns(2)
        left.text_area(_("Request JSON"), height=160, key="pasted_request", persist_state="session")
        right.text_area(_("Response, as JSON or a stream"), height=160, key="pasted_response", persist_state="session")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.number_input(_("HTTP status"), 200, 599, width=150, key="pasted_status")
            st.button(_("Inspect"), type="primary", on_click=keep, args=(way,))
show_refusal()

seen = capture.changes if capture else 0
listing()


@st.fragment(run_every=0.25 if capture else None)
def watch() -> None:
    if capture and capture.changes != seen:
        st.rerun()


watch()
