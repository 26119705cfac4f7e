"""Answer the calls of one reply: run the sound ones together, and tell the model what is wrong with the rest."""

import asyncio
import time
from contextlib import AsyncExitStack

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import ToolCall

from toolwire.diagnosis.calls import Verdict
from toolwire.engine.line import Line
from toolwire.engine.messages import NestedReadings, describe_error
from toolwire.policy import MAX_CALLS_PER_REPLY
from toolwire.record import Call, Result, Setup
from toolwire.toolbox.catalog import Entry
from toolwire.toolbox.execution import run_tool
from toolwire.wire.validity import LONGEST_TOOL_NAME, NOT_IN_TOOL_NAMES
from toolwire.wire.values import dumps

_QUOTED_CHARACTERS = 500
_COMPLAINTS = {
    "unknown-tool": "Error: there is no tool named {name}. {detail}",
    "arguments-not-json": "Error: the arguments {raw} are not valid JSON ({detail}). Call {name} again.",
    "arguments-truncated": "Error: the arguments {raw} were cut off. Call {name} again.",
    "arguments-off-schema": "Error: the arguments do not fit the schema ({detail}). Call {name} again.",
}


def acceptable_calls(calls: list[Call], verdicts: list[Verdict], round_number: int) -> list[Call]:
    """The calls as the history must hold them: providers refuse missing ids and malformed arguments."""
    accepted: dict[str, Call] = {}
    for index, (call, verdict) in enumerate(zip(calls, verdicts, strict=True)):
        id = call.id if call.id and call.id not in accepted else f"call_toolwire_{round_number}_{index}"
        name = call.name
        if verdict.code == "unknown-tool":
            name = NOT_IN_TOOL_NAMES.sub("_", name)[:LONGEST_TOOL_NAME] or "unnamed"
        accepted[id] = Call(id=id, name=name, arguments=call.arguments if verdict.arguments else "{}")
    return list(accepted.values())


def rejection(call: Call, verdict: Verdict, index: int) -> str | None:
    """The error result for a call that must not run."""
    if verdict.code:
        raw = dumps(call.arguments[:_QUOTED_CHARACTERS])
        return _COMPLAINTS[verdict.code].format(name=call.name[:_QUOTED_CHARACTERS], raw=raw, detail=verdict.detail)
    if index >= MAX_CALLS_PER_REPLY:
        return f"Error: only the first {MAX_CALLS_PER_REPLY} calls of a reply are run."
    return None


async def run_call(entry: Entry, verdict: Verdict, result: Result, line: Line, setup: Setup) -> None:
    call = ToolCall(name=entry.name, args=verdict.arguments or {}, id=result.call_id, type="tool_call")
    tool, timeout, callbacks = entry.tool, setup.tool_timeout, list[BaseCallbackHandler]()
    result.ran, started = True, time.perf_counter()
    try:
        async with AsyncExitStack() as stack:
            if entry.make:
                model, _tap = await stack.enter_async_context(line.open(result.rounds))
                tool, timeout = entry.make(model), timeout + setup.timeout
                callbacks.append(NestedReadings(result.rounds, line.masker))
            assert tool is not None
            outcome, content = await run_tool(tool, call, timeout, callbacks)
    except asyncio.CancelledError:
        result.outcome = "stopped"
        raise
    except Exception as error:
        outcome, content = "raised", f"Error: {describe_error(error)}"
    finally:
        result.seconds = time.perf_counter() - started
    result.outcome, result.content = (
        outcome,
        line.masker.text(content) if outcome == "returned" else line.masker.error(content),
    )
