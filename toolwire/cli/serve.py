"""Start the web app."""

import runpy
import sys

from toolwire.folders import APP


def serve(flags: list[str]) -> None:
    # Through Streamlit's own command line, which reads the configuration beside the script.
    sys.argv = ["streamlit", "run", str(APP / "streamlit_app.py"), *flags]
    runpy.run_module("streamlit", run_name="__main__")
