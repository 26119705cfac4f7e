"""The latency that the capture address adds, beside mitmweb's where that is on PATH."""

import http.client
import json
import os
import shutil
import time
from contextlib import ExitStack
from statistics import median
from urllib.parse import urlsplit

from benchmarks.apps import app, free_port, listening

BODY = json.dumps({"model": "quick", "messages": [{"role": "user", "content": "Hello"}]}).encode()


def _milliseconds(url):
    address, times = urlsplit(url), []
    connection = http.client.HTTPConnection("127.0.0.1", address.port)
    for _ in range(320):
        started = time.perf_counter()
        connection.request("POST", f"{address.path}/chat/completions", BODY, {"content-type": "application/json"})
        assert b"Done" in connection.getresponse().read()
        times.append(time.perf_counter() - started)
    return median(times[20:]) * 1000


def capture(url):
    with ExitStack() as stack:
        direct = _milliseconds(url)
        ours = _milliseconds(f"{stack.enter_context(app()).url}/capture/deepseek") - direct
        peer = "mitmweb is not on PATH"
        if program := shutil.which("mitmweb"):
            port = free_port()
            options = [
                "--no-web-open-browser",
                f"--web-port={free_port()}",
                f"--set=confdir={os.environ['TOOLWIRE_HOME']}",
            ]
            proxy = stack.enter_context(listening([program, f"--mode=reverse:{url}@127.0.0.1:{port}", *options], port))
            peer = f"mitmweb adds {_milliseconds(proxy.url) - direct:.2f} ms"
    yield f"adds {ours:.2f} ms; {peer}"


ROWS = [capture]
