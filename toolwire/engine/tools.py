"""Answer the calls of one reply: run the sound ones together, and tell the model what is wrong with the rest."""

import asyncio
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import ToolCall

from toolwire.diagnosis.calls import Verdict, judge_calls
from toolwire.engine.line import Line
from toolwire.engine.messages import NestedReadings, describe_error
from toolwire.policy import MAX_CALLS_PER_REPLY
from toolwire.record import Action, Call, Decision, Result, Setup, Wire
from toolwire.toolbox.entries import Entry
from toolwire.toolbox.execution import run_tool
from toolwire.wire.validity import acceptable_name
from toolwire.wire.values import dumps

_QUOTED_CHARACTERS = 500
_COMPLAINTS = {
    "unknown-tool": "Error: there is no tool named {name}. {detail}",
    "arguments-not-json": "Error: the arguments {raw} are not valid JSON ({detail}). Call {name} again.",
    "arguments-truncated": "Error: the arguments {raw} were cut off. Call {name} again.",
    "arguments-off-schema": "Error: the arguments do not fit the schema ({detail}). Call {name} again.",
}


@dataclass
class PendingCall:
    for_history: Call  # providers refuse a history with missing ids or malformed arguments
    verdict: Verdict
    entry: Entry | None  # None for a call that must not run
    complaint: str | None
    result: Result

    @property
    def needs_a_person(self) -> bool:
        return self.entry is not None and (self.entry.asks_first or not self.entry.runnable)

    @property
    def actions(self) -> list[Action]:
        """What a person may do with it. To run a bad call is to send its error."""
        return ["give", "fail", "skip"] if self.entry and not self.entry.runnable else ["run", "give", "fail", "skip"]


def pending_calls(wire: Wire, entries: list[Entry], round_number: int) -> list[PendingCall]:
    by_name = {entry.name: entry for entry in entries}
    verdicts = judge_calls(wire, [entry.definition for entry in entries])
    pending: dict[str, PendingCall] = {}
    for index, (call, verdict) in enumerate(zip(wire.calls, verdicts, strict=True)):
        id = call.id or ""
        while not id or id in pending:
            id += f"call_toolwire_{round_number}_{index}"
        name = acceptable_name(call.name) if verdict.code == "unknown-tool" else call.name
        complaint = _complaint(call, verdict, index)
        pending[id] = PendingCall(
            Call(id=id, name=name, arguments=call.arguments if verdict.arguments else "{}"),
            verdict,
            None if complaint else by_name[call.name],
            complaint,
            Result(call_id=id, name=call.name),
        )
    return list(pending.values())


def _complaint(call: Call, verdict: Verdict, index: int) -> str | None:
    if verdict.code:
        raw = dumps(call.arguments[:_QUOTED_CHARACTERS])
        return _COMPLAINTS[verdict.code].format(name=call.name[:_QUOTED_CHARACTERS], raw=raw, detail=verdict.detail)
    if index >= MAX_CALLS_PER_REPLY:
        return f"Error: only the first {MAX_CALLS_PER_REPLY} calls of a reply are run."
    return None


async def answer_calls(calls: list[PendingCall], decisions: list[Decision], line: Line, setup: Setup) -> None:
    """Fills in each call's result."""
    async with asyncio.TaskGroup() as running:
        for call, decision in zip(calls, map(line.masker.record, decisions), strict=True):
            result = call.result
            if decision.action == "skip":
                result.outcome = "skipped"
            elif decision.action == "fail":
                result.outcome, result.content = "given", f"Error: {decision.content or 'the tool failed.'}"
            elif decision.action == "give":
                result.outcome, result.content = "given", decision.content
            elif call.entry is None:
                result.outcome, result.content = "rejected", call.complaint or ""
            else:
                running.create_task(_run(call.entry, call, line, setup))


async def _run(entry: Entry, pending: PendingCall, line: Line, setup: Setup) -> None:
    result = pending.result
    call = ToolCall(name=entry.name, args=pending.verdict.arguments or {}, id=result.call_id, type="tool_call")
    tool, timeout, callbacks = entry.tool, setup.tool_timeout, list[BaseCallbackHandler]()
    result.ran, started = True, time.perf_counter()
    try:
        async with AsyncExitStack() as stack:
            if entry.make:
                model, _tap = await stack.enter_async_context(line.open(result.rounds))
                tool, timeout = entry.make(model), timeout + setup.timeout
                callbacks.append(NestedReadings(result.rounds, line.masker))
            async with asyncio.timeout(timeout):
                if entry.run:
                    outcome, content = await entry.run(call)
                elif tool:
                    outcome, content = await run_tool(tool, call, callbacks)
    except TimeoutError:
        outcome, content = "timed_out", f"Error: the tool gave no result within {timeout:g} seconds."
    except asyncio.CancelledError:
        result.outcome = "stopped"
        raise
    except Exception as error:
        outcome, content = "raised", f"Error: {describe_error(error)}"
    finally:
        result.seconds = time.perf_counter() - started
    mask = line.masker.text if outcome == "returned" else line.masker.error
    result.outcome, result.content = outcome, mask(content)
