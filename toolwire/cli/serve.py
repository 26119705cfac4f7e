"""Start the web app."""

import runpy
import sys

from toolwire import classroom
from toolwire.folders import APP


def serve(flags: list[str]) -> None:
    if "--classroom" in flags:
        flags = _open_classroom([flag for flag in flags if flag != "--classroom"])
    # Through Streamlit's own command line, which reads the configuration beside the script.
    sys.argv = ["streamlit", "run", str(APP / "streamlit_app.py"), *flags]
    runpy.run_module("streamlit", run_name="__main__")


def _open_classroom(flags: list[str]) -> list[str]:
    classroom.current = classroom.Classroom()
    # Students come by this computer's address, whatever it is, and the passcode keeps others out.
    for name, value in (("--server.address", "0.0.0.0"), ("--server.allowedHosts", "*")):
        if not any(flag.partition("=")[0] == name for flag in flags):
            flags = [*flags, f"{name}={value}"]
    return flags
