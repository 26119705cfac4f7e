"""Write or change one of the user's tools. What was typed stays until it is saved."""

import json
from typing import Any

import streamlit as st

from toolwire.i18n import N_, _
from toolwire.toolbox.saved import Item, Kind, copy_of, delete_item, save_item
from toolwire.ui.markup import errors_shown, literal
from toolwire.ui.mirrors import Mirror, mirror
from toolwire.ui.session import Session

WAYS_IN = {
    "form": N_("With a form"),
    "json": N_("From JSON"),
    "python": N_("From Python"),
    "mcp": N_("From an MCP server"),
}
_HINTS: dict[Kind, tuple[str, str]] = {
    "json": (
        N_("An OpenAI tool, a bare JSON Schema, or what Zod or MCP emits."),
        '{"name": "search", "description": "…", "parameters": {"type": "object", "properties": {…}}}',
    ),
    "python": (
        N_("@tool functions and Pydantic classes, as a tutorial prints them. Saving runs them on this computer."),
        '@tool\ndef shout(words: str) -> str:\n    """Repeat the words in capitals."""\n    return words.upper()',
    ),
    "mcp": (
        N_("The usual mcpServers JSON, with a command or a url. Saving starts the server on this computer."),
        '{"mcpServers": {"time": {"command": "uvx", "args": ["mcp-server-time"]}}}',
    ),
}
_TYPES = ["string", "integer", "number", "boolean", "array"]


def drafts() -> dict[str, tuple[Item, bool]]:
    """By id, each item as it was last typed, and whether in the form."""
    kept: dict[str, tuple[Item, bool]] = st.session_state.setdefault("tool_drafts", {})
    return kept


def begin(item: Item, form: bool = False) -> None:
    st.session_state.editing, st.session_state.as_form = drafts().setdefault(item.id, (item.model_copy(), form))


def _close(item: Item) -> None:
    drafts().pop(item.id, None)
    st.session_state.editing = None


def _field(item: Item, name: str) -> Mirror:
    return mirror(f"{item.id}.{name}", getattr(item, name), lambda value: setattr(item, name, value))


def tool_editor(session: Session, item: Item, is_saved: bool) -> None:
    if st.session_state.as_form:
        _form(item)
    else:
        hint, placeholder = _HINTS[item.kind]
        with st.container(key="code_editor"):
            st.text_area(literal(_(hint)), placeholder=placeholder, height=230, **_field(item, "text"))
    if item.kind == "json":
        st.text_input(
            _("Fixed result"),
            placeholder=_("Leave it empty to type a result for each call"),
            **mirror(f"{item.id}.result", item.result or "", lambda result: setattr(item, "result", result or None)),
        )
    if item.kind == "mcp":
        st.checkbox(_("Trust this server: run its tools without asking"), **_field(item, "trusted"))
    with st.container(horizontal=True):
        saving = st.button(_("Save"), type="primary", icon=":material/save:", key="save_tool")
        if is_saved and item.kind != "mcp":
            st.button(
                _("Duplicate"), on_click=lambda: begin(copy_of(item)), disabled=item.text != st.session_state.saved_text
            )
        if not is_saved:
            st.button(_("Discard"), on_click=_close, args=(item,), key="discard_tool")
        elif st.menu_button(_("Delete"), [_("Delete it for good")]):
            delete_item(item, session.access)
            _close(item)
            st.rerun()
    if saving:
        with errors_shown():
            with st.spinner(_("Loading…")):
                saved = save_item(item, session.access)
            _close(item)
            begin(saved)
            st.rerun()
    if is_saved and item.skipped:
        note = _("Skipped, because no tool needs them or they call a model: lines {lines}.")
        st.caption(note.format(lines=", ".join(map(str, item.skipped[:30]))))
    if is_saved and item.variables:
        note = _("Secrets are not stored. To use this server after a restart, set {variables} in the environment.")
        st.caption(literal(note.format(variables=", ".join(item.variables))))


def _form(item: Item) -> None:
    kept: dict[str, Any] = {"persist_state": "session"}
    with st.container(horizontal=True):
        name = st.text_input(_("Name"), placeholder="search_books", width=220, key=f"{item.id}.name", **kept)
        description = st.text_input(
            _("Description"), placeholder=_("What it does, and when to use it"), key=f"{item.id}.about", **kept
        )
    properties, required, index = {}, [], 0
    while True:  # one more row appears whenever the last is filled in
        key, shown = f"{item.id}.{index}", "collapsed" if index else "visible"
        options: dict[str, Any] = kept | {"label_visibility": shown}
        with st.container(horizontal=True, vertical_alignment="bottom"):
            argument = st.text_input(_("Argument"), width=150, key=f"{key}.name", **options).strip()
            kind = st.selectbox(_("Type"), _TYPES, width=120, key=f"{key}.type", **options)
            about = st.text_input(_("Description"), key=f"{key}.about", **options)
            needed = st.checkbox(_("Required"), True, key=f"{key}.required", **kept)
        if argument:
            properties[argument] = {"type": kind, **({"items": {"type": "string"}} if kind == "array" else {})}
            properties[argument] |= {"description": about} if about else {}
            required += [argument] if needed else []
        index += 1
        if not argument and not st.session_state.get(f"{item.id}.{index}.name"):
            break
    parameters = {"type": "object", "properties": properties, "required": required}
    item.text = json.dumps(
        {"name": name.strip(), "description": description, "parameters": parameters}, ensure_ascii=False, indent=2
    )
