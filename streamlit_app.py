"""The navigation. Start it with `toolwire` or `streamlit run streamlit_app.py`."""

import streamlit as st

from toolwire.folders import APP
from toolwire.i18n import _
from toolwire.ui import loading, server


def page(name: str, title: str, icon: str) -> st.Page:
    return st.Page(APP / "pages" / f"{name}.py", title=title, icon=f":material/{icon}:", default=name == "playground")


def pages(for_teacher: bool) -> dict[str, list[st.Page]]:
    return {
        "": [
            page("playground", _("Playground"), "science"),
            page("compare", _("Compare"), "compare_arrows"),
            page("lessons", _("Lessons"), "school"),
            *([page("teacher", _("Class"), "groups")] if for_teacher else []),
        ],
        _("More"): [
            page("providers", _("Providers"), "cable"),
            page("probe", _("Probe"), "biotech"),
            page("evaluate", _("Evaluate"), "checklist"),
            page("toolbox", _("Toolbox"), "handyman"),
            page("capture", _("Capture"), "wifi_tethering"),
            page("history", _("History"), "history"),
        ],
    }


def main() -> None:
    loading.interface().result()
    from toolwire.ui.frame import show_pages

    show_pages(pages)


# As an App, because otherwise a cold link to a file in pages/ would skip main() and the passcode with it.
app = st.App(main, lifespan=server.lifespan, routes=server.ROUTES, middleware=server.MIDDLEWARE)
