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


def _milliseconds(url, pause):
    address, times = urlsplit(url), []
    connection = http.client.HTTPConnection("127.0.0.1", address.port)
    for _ in range(220):
        time.sleep(pause)
        started = time.perf_counter()
        connection.request("POST", f"{address.path}/chat/completions", BODY, {"content-type": "application/json"})
        assert b"Done" in connection.getresponse().read()
        times.append(time.perf_counter() - started)
    return median(times[20:]) * 1000


def capture(url):
    with ExitStack() as stack:
        proxies = {"Toolwire": f"{stack.enter_context(app()).url}/capture/deepseek"}
        if program := shutil.which("mitmweb"):
            port = free_port()
            options = [
                "--no-web-open-browser",
                f"--web-port={free_port()}",
                f"--set=confdir={os.environ['TOOLWIRE_HOME']}",
            ]
            command = [program, f"--mode=reverse:{url}@127.0.0.1:{port}", *options]
            proxies["mitmweb"] = stack.enter_context(listening(command, port)).url
        # Back to back, a request also waits for the one before it to be diagnosed and stored.
        for pace, pause in (("40 ms apart", 0.04), ("back to back", 0)):
            direct = _milliseconds(url, pause)
            added = [f"{name} adds {_milliseconds(proxy, pause) - direct:.2f} ms" for name, proxy in proxies.items()]
            yield f"{pace}: {'; '.join(added)}"


ROWS = [capture]
