"""The teacher's page: how students join, and what they may borrow."""

from dataclasses import replace

import segno
import streamlit as st

from toolwire.i18n import _, ngettext
from toolwire.providers.presets import PRESETS, SIMULATOR
from toolwire.ui.host import app_address
from toolwire.ui.mirrors import Mirror, mirror, several
from toolwire.ui.session import current

access = current().access
room = access.classroom
assert room is not None and access.is_teacher  # the page is in nobody else's navigation


def setting(name: str) -> Mirror:
    return mirror(f"class.{name}", getattr(room, name), lambda value: setattr(room, name, value))


joining, lending = st.columns(2, gap="large")
with joining:
    address = st.text_input(
        _("Students open"), app_address(for_students=True), max_chars=300, key="join_address", persist_state="session"
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.image(segno.make(address, micro=False).png_data_uri(scale=10, border=3), width=280, alt=address)
        st.metric(_("Passcode"), room.passcode, width="content")
    st.caption(
        _(
            "The connection is not encrypted unless you put TLS in front. Others on the network could read keys that students type."
        )
    )
with lending:
    stored = replace(access, typed_keys={})  # a key typed into this page would not outlast it
    able = [
        name
        for name, p in PRESETS.items()
        if p is not SIMULATOR and access.address(p) and (not p.hosted or stored.key(p))
    ]
    lent = [name for name in able if name in room.lent]
    several(
        _("Lend to the class"),
        able,
        mirror("class.lent", lent, lambda names: setattr(room, "lent", set(names))),
        format_func=lambda name: _(PRESETS[name].title),
        placeholder=_("Nothing: the simulator and their own keys"),
        help=_("Providers whose key is on this computer, and local servers. A lent key never reaches a browser."),
    )
    with st.container(horizontal=True):
        st.number_input(_("Requests for each student"), 0, step=10, **setting("student_budget"))
        st.number_input(_("Requests for the class"), 0, step=100, **setting("class_budget"))

    @st.fragment(run_every=3)
    def tally() -> None:
        assert room is not None
        students = ngettext("{n} student", "{n} students", len(room.students))
        used = _("{students} · {spent:,} of {budget:,} requests used")
        spent = room.spent.total()
        st.progress(
            min(spent / max(room.class_budget, 1), 1),
            used.format(students=students, spent=spent, budget=room.class_budget),
        )

    tally()
