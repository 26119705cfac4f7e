"""Pasted Python runs in a child process, which is killed if it hangs and replaced if it dies."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from langchain_core.messages import ToolCall

from toolwire import background
from toolwire.i18n import _
from toolwire.policy import UsageError
from toolwire.record import Json, Outcome

_LOAD_SECONDS = 20
_MOST_IDLE = 4
_idle: list["_Child"] = []  # loading LangChain takes a second, so a child serves call after call


class _Child:
    def __init__(self, source: str) -> None:
        self.source = source
        search = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "toolwire.toolbox.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            env=os.environ | {"PYTHONPATH": os.pathsep.join(search)},
        )

    async def ask(self, request: object) -> Any:
        """None if the process died. However the wait ends early, the process ends with it."""

        def exchange() -> Any:
            assert self._process.stdin and self._process.stdout
            try:
                print(json.dumps(request), file=self._process.stdin, flush=True)
            except OSError:
                return None
            return json.loads(self._process.stdout.readline() or "null")

        answer = None
        try:
            answer = await asyncio.wrap_future(background.in_thread(exchange))
        finally:
            if answer is None:
                self.end()
        return answer

    def end(self) -> int:
        self._process.kill()
        return self._process.wait()

    def rest(self) -> None:
        _idle.append(self)
        if len(_idle) > _MOST_IDLE:
            _idle.pop(0).end()


async def _load(source: str) -> tuple[_Child, Json]:
    child = _Child(source)
    return child, await child.ask(source) or {"error": f"the code ended its process (status {child.end()})"}


def inspect_source(source: str) -> list[Json]:
    """Each tool's definition, and its symbol if it has code."""

    async def look() -> Json:
        async with asyncio.timeout(_LOAD_SECONDS):
            child, loaded = await _load(source)
        child.rest() if "tools" in loaded else child.end()
        return loaded

    try:
        loaded = background.submit(look()).result()
    except TimeoutError:
        raise UsageError(
            _("The code was still loading after {n} seconds, so it was stopped.").format(n=_LOAD_SECONDS)
        ) from None
    if "error" in loaded:
        at_line = _("Line {line}: {cause}").format(line=loaded.get("line"), cause=loaded["error"])
        raise UsageError(at_line if loaded.get("line") else loaded["error"])
    return list(loaded["tools"])


async def call_in_child(source: str, call: ToolCall) -> tuple[Outcome, str]:
    child = next((child for child in _idle if child.source == source), None)
    if child:
        _idle.remove(child)
    else:
        child, loaded = await _load(source)
        if "error" in loaded:
            child.end()
            return "raised", f"Error: {loaded['error']}"
    answer = await child.ask(call)
    if answer is None:
        return "raised", f"Error: the tool ended its process (status {child.end()})."
    child.rest()
    return answer[0], answer[1]
