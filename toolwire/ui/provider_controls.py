"""Choose a provider and a model, and give it a key or an address."""

from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import streamlit as st

from toolwire.i18n import _, ngettext
from toolwire.policy import UsageError
from toolwire.providers.access import LENT, TYPED
from toolwire.providers.presets import PRESETS, SIMULATOR, Preset
from toolwire.providers.recipe import preset_of
from toolwire.ui.draft import Draft
from toolwire.ui.markup import literal
from toolwire.ui.mirrors import dropdown, mirror, segments
from toolwire.ui.session import Session

_QUICK_LIST_SECONDS = 0.05


def choose_provider(session: Session, draft: Draft, name: str) -> None:
    defaults = {"model": next(iter(PRESETS[name].models), ""), "effort": None, "api": "chat"}
    draft.switch(f"provider {draft.setup.provider}", f"provider {name}", defaults)
    draft.change(provider=name, base_url=session.access.typed_addresses.get(name, ""), fault=None, you_reply=False)


def provider_controls(session: Session, draft: Draft) -> None:
    access, preset = session.access, PRESETS[draft.setup.provider]
    dropdown(
        _("Provider"),
        [item.name for item in access.presets()],
        draft.control("provider", preset.name, lambda name: choose_provider(session, draft, name)),
        format_func=lambda name: _(PRESETS[name].title),
        help=_("Where the request goes. The simulator needs no key or network."),
    )
    if preset is not SIMULATOR:
        if not preset.base_url and not access.shared:
            address_field(session, draft, preset, draft.name)
        if preset.hosted and not access.key(preset):
            key_field(session, preset, draft.name)
    models = _models(session, draft, preset)
    if models and not draft.setup.model:
        draft.change(model=models[0])
    dropdown(
        _("Imitate") if preset is SIMULATOR else _("Model"),
        models,
        draft.control("model", draft.setup.model or None, lambda name: draft.change(model=(name or "").strip())),
        accept_new_options=True,
        placeholder=_("Type a model's name"),
        help=_("The simulator answers in this provider's format, and refuses what that provider refuses.")
        if preset is SIMULATOR
        else _("Sets `model`. The list comes from the provider, and you can type any other name."),
    )
    speaks = preset_of(draft.setup)
    if speaks.integration != "openai":
        draft.change(api="chat")
    elif speaks.may_have_responses or draft.setup.api != "chat":
        segments(
            "API",
            {"chat": "Chat", "responses": "Responses"},
            draft.setting("api"),
            width="stretch",
            help=_(
                "`/chat/completions` or `/responses`. Current OpenAI models need the second to think and call tools together."
            ),
        )
    if preset is not SIMULATOR and access.classroom and access.borrows(preset) and not access.is_teacher:
        left = access.classroom.left(access.visitor)
        st.caption(ngettext("Lent by your teacher: {n} request left", "Lent by your teacher: {n} requests left", left))
    elif preset is not SIMULATOR:
        key_status(session, preset, draft.name)


def _models(session: Session, draft: Draft, preset: Preset) -> list[str]:
    if preset is SIMULATOR or (preset.hosted and not session.access.key(preset)):
        return list(preset.models)
    if not session.access.trusts(preset, draft.setup.base_url):
        return list(preset.models)
    try:
        listing = session.listing(session.access.endpoint(preset, draft.setup.base_url))
    except UsageError:
        return list(preset.models)
    with suppress(TimeoutError):
        models = listing.result(0 if preset.hosted else _QUICK_LIST_SECONDS).models
        if models and draft.setup.model in preset.models[:1] and draft.setup.model not in models and not preset.hosted:
            draft.change(model=models[0])  # the preset's suggestion is not installed
        return models or list(preset.models)
    rerun_when_done(listing)
    return list(preset.models)


@st.fragment(run_every=0.1)
def rerun_when_done(work: Future[Any]) -> None:
    if work.done():
        st.rerun()


def key_field(session: Session, preset: Preset, place: str) -> None:
    def keep(key: str) -> None:
        if key.strip():
            session.access.typed_keys[preset.name] = key

    # Emptied once it is read, so that the key is never sent back to the browser.
    st.text_input(
        _("API key") if preset.hosted else _("API key, if the server wants one"),
        type="password",
        autocomplete="off",
        placeholder=_("Paste it and press Enter"),
        help=_("It is sent only to this provider, and kept only until you close or reload the page."),
        **mirror(f"{place}.key.{preset.name}", "", keep),
    )


def key_status(session: Session, preset: Preset, place: str) -> None:
    access, found = session.access, session.access.key(preset)
    if found is None:
        return
    source = _(found.source) if found.source in (TYPED, LENT) else f"{_(found.source)} ({preset.key_variable})"
    st.caption(":material/key: " + literal(_("Key from {source}").format(source=source)))

    if found.source == TYPED and not access.shared and access.remembered(preset) != found.value:
        st.button(
            _("Remember on this computer"),
            key=f"{place}.remember.{preset.name}",
            on_click=access.remember,
            args=(preset,),
            size="small",
            help=_("Saves the key, unencrypted, in your data folder."),
        )


def address_field(session: Session, draft: Draft, preset: Preset, place: str) -> None:
    typed, chosen = session.access.typed_addresses, draft.setup.provider == preset.name

    def keep(address: str) -> None:
        typed[preset.name] = address.strip()
        if chosen:
            draft.change(base_url=address.strip())

    configured = session.access.address(preset)
    st.text_input(
        _("Address"),
        placeholder="http://localhost:8000/v1" if not configured or "@" in configured else configured,
        help=_("The base URL. An address that you type here gets this provider's key."),
        **mirror(
            f"{place}.address.{preset.name}", draft.setup.base_url if chosen else typed.get(preset.name, ""), keep
        ),
    )
