"""Group loose round trips into runs. As in the Playground, a tool loop is one run and each new question another."""

from collections import deque

from toolwire.capture.setups import setup_of
from toolwire.diagnosis import diagnose
from toolwire.diagnosis.calls import judge_calls
from toolwire.engine.loop import ToolLoop, library_versions
from toolwire.providers.access import Access
from toolwire.providers.recipe import preset_of
from toolwire.record import Message, Origin, Reply, Result, Round, Run, Setup
from toolwire.toolbox.catalog import Toolbox
from toolwire.wire.request import read_request
from toolwire.wire.values import content_text

_MOST_OPEN = 200  # tool loops that may be under way at once


class Conversations:
    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        self._open: deque[tuple[Run, list[Message]]] = deque(maxlen=_MOST_OPEN)  # each with its last request

    def add(self, round: Round, provider: str) -> Run:
        """The run that the round trip continues or begins."""
        messages = read_request(round.request).messages
        run = self._continued(messages)
        if run is None:
            setup = setup_of(round.request, provider)
            definitions = [tool for tool in setup.tools if isinstance(tool, dict)]
            run = Run(setup=setup, origin=self._origin, versions=library_versions(), definitions=definitions)
        run.rounds.append(round)
        run.status, run.messages = "running", [message for message in messages if message.role != "system"]
        self._open.append((run, messages))
        return run

    def _continued(self, messages: list[Message]) -> Run | None:
        if not messages or messages[-1].role != "tool":
            return None
        waiting = [
            (position, run, messages[len(earlier) :])
            for position, (run, earlier) in enumerate(self._open)
            if run.rounds[-1].wire.calls and len(earlier) < len(messages) and _same(earlier, messages)
        ]
        waiting = [item for item in waiting if all(message.role != "user" for message in item[2])]
        if not waiting:
            return None

        def fit(item: tuple[int, Run, list[Message]]) -> tuple[bool, int, int]:
            position, run, news = item
            return news[-1].call_id in {call.id for call in run.rounds[-1].wire.calls}, -len(news), position

        position, run, news = max(waiting, key=fit)
        del self._open[position]
        _note_results(run.rounds[-1], [message for message in news if message.role == "tool"])
        return run


def _same(earlier: list[Message], messages: list[Message]) -> bool:
    return all(
        (a.role, a.content, a.call_id) == (b.role, b.content, b.call_id)
        for a, b in zip(earlier, messages, strict=False)
    )


def _note_results(round: Round, sent: list[Message]) -> None:
    """By id where the program sent the provider's ids back, else in order."""
    by_id = {message.call_id: message for message in sent if message.call_id}
    paired = any(call.id in by_id for call in round.wire.calls)
    for index, call in enumerate(round.wire.calls):
        message = by_id.get(call.id or "") if paired else next(iter(sent[index:]), None)
        result = Result(call_id=call.id or "", name=call.name, outcome="skipped")
        if message:
            result.content, result.ran, result.outcome = content_text(message.content), True, "returned"
        round.results.append(result)


async def replay(run: Run, round: Round) -> None:
    """Fill in LangChain's reading by giving the recorded response to its class, offline."""
    if round.response is None:
        return
    asked = read_request(round.request)
    canned = Reply(
        status=round.response.status,
        body=round.response.body,
        content_type=round.response.headers.get("content-type", "application/json"),
    )
    setup = Setup(
        model=preset_of(run.setup).integration,
        api="responses" if asked.protocol == "responses" else "chat",
        prompt="replay",
        stream=asked.stream,
        thinking="on" if asked.thinking else "default",
        send_reasoning=False,
        replies=[canned],
        step=True,
    )
    replayed = await ToolLoop(setup, Access(shared=True), Toolbox(), lambda _run: None, 0).go()
    if replayed.rounds:
        round.langchain = replayed.rounds[0].langchain


def conclude(run: Run) -> None:
    last = run.rounds[-1]
    if last.seconds is None:
        return  # the program has already sent its next request
    findings, asked = diagnose(run), read_request(last.request)
    spoiled = any(finding.severity == "error" and finding.round == len(run.rounds) for finding in findings)
    run.findings, run.answer = findings, last.wire.text or None
    run.seconds = sum(round.seconds or 0 for round in run.rounds)
    if last.replied:
        run.messages = [*run.messages, Message(role="assistant", content=last.wire.text, calls=last.wire.calls)]
    if last.stopped or spoiled or not last.replied:
        run.status = "stopped" if last.stopped else "failed"
    elif len(last.wire.calls) == len(asked.tools) == 1 and asked.tool_choice == last.wire.calls[0].name:
        run.parsed = judge_calls(last.wire, asked.tools)[0].arguments  # how with_structured_output looks on the wire
        run.status, run.parsed_repr = "answered", repr(run.parsed)
    else:
        run.status = "paused" if last.wire.calls else "answered"
