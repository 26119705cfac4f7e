"""The process that pasted code runs in. It answers each line of JSON with one line of JSON."""

import json
import os
import queue
import sys
import threading
import traceback
from typing import Any

_FILE_NAME = "<pasted>"


def main() -> None:
    requests, answers = os.fdopen(os.dup(0), encoding="utf-8"), os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # the user's input() and print() must not touch the conversation
    os.dup2(2, 1)
    inbox: queue.Queue[Any] = queue.Queue()

    def listen() -> None:
        for line in requests:
            inbox.put(json.loads(line))
        os._exit(0)  # the app has gone, and a looping tool must not outlive it

    def answer(value: object) -> None:
        print(json.dumps(value), file=answers, flush=True)

    threading.Thread(target=listen, daemon=True).start()
    from toolwire.toolbox.entries import entries_in, run_source
    from toolwire.toolbox.execution import invoke

    del sys.modules["__main__"].__file__  # so that load_dotenv() looks in the working folder, as in a notebook
    source = inbox.get()
    try:
        entries = {entry.name: entry for entry in entries_in(run_source(source, _FILE_NAME), source) if not entry.make}
    except BaseException as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == _FILE_NAME]
        # The first line holds the imports that were added.
        answer({"error": f"{type(error).__name__}: {error}", "line": (lines[-1] or 1) - 1 if lines else None})
        sys.exit(1)
    answer({"tools": [{"definition": e.definition, "symbol": e.symbol if e.tool else ""} for e in entries.values()]})
    while True:
        call = inbox.get()
        tool = entries[call["name"]].tool
        answer(tool and invoke(tool, call, []))


if __name__ == "__main__":
    main()
