"""The navigation. Start it with `toolwire` or `streamlit run streamlit_app.py`."""

import streamlit as st

from toolwire.folders import APP
from toolwire.i18n import _
from toolwire.ui import server
from toolwire.ui.frame import show_page


def main() -> None:
    def page(name: str, title: str, icon: str) -> st.Page:
        return st.Page(
            APP / "pages" / f"{name}.py", title=title, icon=f":material/{icon}:", default=name == "playground"
        )

    pages = {
        "": [page("playground", _("Playground"), "science"), page("compare", _("Compare"), "compare_arrows")],
        _("More"): [
            page("providers", _("Providers"), "cable"),
            page("probe", _("Probe"), "biotech"),
            page("evaluate", _("Evaluate"), "checklist"),
            page("toolbox", _("Toolbox"), "handyman"),
            page("capture", _("Capture"), "wifi_tethering"),
            page("history", _("History"), "history"),
        ],
    }
    show_page(st.navigation(pages, position="top"))


# As an App, because otherwise a cold link to a file in pages/ would skip main().
app = st.App(main, lifespan=server.lifespan, middleware=server.MIDDLEWARE)
