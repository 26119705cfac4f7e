"""The navigation. Start it with `toolwire` or `streamlit run streamlit_app.py`."""

import streamlit as st

from toolwire.folders import APP
from toolwire.i18n import _
from toolwire.ui import server
from toolwire.ui.frame import show_page


def main() -> None:
    pages = [
        st.Page(APP / "pages/playground.py", title=_("Playground"), icon=":material/science:", default=True),
        st.Page(APP / "pages/providers.py", title=_("Providers"), icon=":material/cable:"),
    ]
    show_page(st.navigation(pages, position="top"))


# As an App, because otherwise a cold link to a file in pages/ would skip main().
app = st.App(main, lifespan=server.lifespan, middleware=server.MIDDLEWARE)
