"""The real app in a process of its own."""

import os
import socket
import subprocess
import sys
import urllib.request
from contextlib import contextmanager

from tests.support.runs import ROOT, until


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def child_environment(**variables):
    return {**os.environ, "PYTHONPATH": str(ROOT), **variables}


def toolwire(*arguments, **variables):
    command = [sys.executable, "-m", "toolwire", *map(str, arguments)]
    return subprocess.run(
        command, env=child_environment(**variables), capture_output=True, encoding="utf-8", timeout=120
    )


@contextmanager
def running_app(*flags, command=(sys.executable, "-m", "toolwire"), output=subprocess.DEVNULL, **variables):
    url = f"http://localhost:{(port := free_port())}"
    arguments = [*command, *flags, "--server.port", str(port), "--server.headless", "true"]
    process = subprocess.Popen(
        arguments,
        env=child_environment(**variables),
        stdout=output,
        stderr=subprocess.STDOUT if output != subprocess.DEVNULL else None,
    )

    def is_up():
        assert process.poll() is None, "the app exited"
        try:
            return urllib.request.urlopen(f"{url}/_stcore/health", timeout=2).status == 200
        except OSError:
            return False

    try:
        until(is_up, 90)
        yield url
    finally:
        process.kill()
        process.wait()
