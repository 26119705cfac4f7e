"""Start Toolwire, or a blank Streamlit app to hold it against."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

BLANK = 'import streamlit as st\nst.button("Run")\nst.text("Chose " + str(st.segmented_control("Thinking", ["Default", "On", "Off"])))\n'


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def listening(command, port, **variables):
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8") as log,
        subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | variables) as process,
    ):
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.01)
            process.url, process.log = f"http://localhost:{port}", log
            yield process
        finally:
            process.kill()


def app(*flags, blank=False, **variables):
    command = [sys.executable, "-m", "toolwire", *flags]
    if blank:
        script = Path(os.environ["TOOLWIRE_HOME"], "blank.py")
        script.write_text(BLANK, encoding="utf-8")
        command = [
            sys.executable,
            "-m",
            "streamlit",
            "run",
            script,
            "--browser.gatherUsageStats=false",
            "--server.address=127.0.0.1",
        ]
    port = free_port()
    return listening([*command, f"--server.port={port}", "--server.headless=true"], port, **variables)


def megabytes(process):
    return psutil.Process(process.pid).memory_info().rss / 1e6
