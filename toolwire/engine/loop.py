"""The loop, written out as the tutorials do: ask the model, run its calls, send the results back."""

import asyncio
import time
from collections.abc import Callable
from contextlib import aclosing
from functools import cache
from importlib.metadata import version
from typing import Any, Literal

import langsmith
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, SystemMessage
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_core.output_parsers import PydanticToolsParser

from toolwire.diagnosis import diagnose, ends_spoiled
from toolwire.engine.checks import offered_entries
from toolwire.engine.line import Line
from toolwire.engine.messages import describe_error, plain, reading_of, to_langchain
from toolwire.engine.tools import PendingCall, answer_calls, pending_calls
from toolwire.providers.access import Access
from toolwire.providers.recipe import opening_messages
from toolwire.record import Call, Decision, LangChainReading, Message, Reply, Round, Run, Setup, Status
from toolwire.toolbox.catalog import Toolbox
from toolwire.wire.tap import Tap
from toolwire.wire.values import content_text, dumps, mappings, storable

_LIBRARIES = (
    "langchain",
    "langchain-core",
    "langchain-deepseek",
    "langchain-ollama",
    "langchain-openai",
    "openai",
    "ollama",
)

Answer = Reply | list[Decision] | list[Message]


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}


class ToolLoop:
    def __init__(
        self, setup: Setup, access: Access, toolbox: Toolbox, on_progress: Callable[[Run], None], pace: float
    ) -> None:
        self._on_progress = on_progress
        self._line = Line(setup, access, self._report, pace)
        self._entries = offered_entries(setup, toolbox)
        self._setup = setup = self._line.masker.record(setup)  # a key pasted into the prompt goes nowhere
        self.pending: list[PendingCall] = []  # the calls of the last reply
        definitions = [entry.definition for entry in self._entries]
        self.run = Run(
            setup=setup,
            simulated=self._line.dialect is not None,
            versions=library_versions(),
            definitions=definitions,
            messages=opening_messages(setup, definitions),
        )

    def _report(self) -> None:
        self._on_progress(self.run)

    async def go(self, answer: Answer | None = None) -> Run:
        """Run until the end or a pause. `answer` is what the pause before was waiting for."""
        run, started = self.run, time.perf_counter()
        status: Status = "failed"
        try:
            with langsmith.tracing_context(enabled=False):  # LANGSMITH_TRACING would upload the prompts
                status = await self._converse(answer)
        except asyncio.CancelledError:
            status = "stopped"
            for _number, round in run.trips():
                round.stopped = not round.wire.complete and round.wire.error is None and not round.network_error
            if run.rounds and not run.rounds[-1].results:
                run.rounds[-1].stopped = True
        except Exception as error:
            run.error = self._line.masker.error(describe_error(error))
        run.seconds += time.perf_counter() - started
        self._conclude(status)
        self._report()
        return run

    async def _converse(self, answer: Answer | None) -> Status:
        run, waited_for = self.run, self.run.waiting_for
        run.waiting_for = None
        if isinstance(answer, Reply):
            run.rounds.pop()  # it held only the request, which is now sent for real
            self._setup = run.setup = self._setup.but(replies=[*self._setup.replies, self._line.masker.record(answer)])
        elif waited_for == "history":
            self._replace_history([self._line.masker.record(m) for m in answer or [] if isinstance(m, Message)])
        elif waited_for == "results":
            await self._answer_calls([decision for decision in answer or [] if isinstance(decision, Decision)])
            if self._setup.step and len(run.rounds) < self._setup.max_rounds:
                return self._pause("history")

        setup = self._setup
        # An empty reply stands in while the request is made for a person to read.
        canned = [*setup.replies[len(run.rounds) :], *[Reply()] * setup.you_reply]
        async with self._line.open(run.rounds, canned, setup.fault) as (model, tap):
            while len(run.rounds) < setup.max_rounds:
                reply = await self._ask(model, tap)
                round = run.rounds[-1]
                if not round.replied:
                    return "failed"
                if run.simulated and setup.you_reply and len(run.rounds) > len(setup.replies):
                    run.rounds[-1], run.parsing_error = Round(request=round.request), None
                    return self._pause("reply")
                if setup.output_schema or setup.parse_calls or not round.wire.calls:
                    self._take_answer(round, reply)
                    return "answered"
                self.pending = pending_calls(round.wire, self._entries, len(run.rounds))
                run.messages.append(self._assistant_message(round, [call.for_history for call in self.pending]))
                if setup.step or any(call.needs_a_person for call in self.pending):
                    return self._pause("results")
                await self._answer_calls([Decision()] * len(round.wire.calls))
        return "round_limit"

    def _pause(self, waiting_for: Literal["reply", "results", "history"]) -> Status:
        self.run.waiting_for = waiting_for
        return "paused"

    def _replace_history(self, messages: list[Message]) -> None:
        run = self.run
        run.edited = run.edited or messages != run.messages
        run.messages = messages
        sent = {message.call_id: content_text(message.content) for message in messages if message.role == "tool"}
        for result in run.rounds[-1].results:
            if result.call_id not in sent:
                result.outcome = "skipped"
            elif sent[result.call_id] != result.content:
                result.outcome, result.content = "given", sent[result.call_id]

    async def _ask(self, model: BaseChatModel, tap: Tap) -> AIMessage | None:
        run, masker, before = self.run, self._line.masker, len(self.run.rounds)
        system = [SystemMessage(self._setup.system)] if self._setup.system else []
        try:
            reply = await self._invoke(model, [*system, *map(to_langchain, run.messages)])
            reading = masker.record(reading_of(reply))
        except Exception as error:
            if len(run.rounds) == before:
                raise
            reply, reading = None, LangChainReading(error=masker.error(describe_error(error)))
        run.rounds[-1].langchain = reading
        await tap.read_leftovers()
        await tap.end_trips()
        return reply

    async def _invoke(self, model: BaseChatModel, messages: list[BaseMessage]) -> AIMessage:
        setup, recipe = self._setup, self._line.recipe
        if setup.output_schema:
            schema = self._entries[0].as_output_schema()
            output: Any = await model.with_structured_output(schema, **recipe.binding).ainvoke(messages)
            self._keep_parsed(output["parsed"], output["parsing_error"])
            raw: AIMessage = output["raw"]
            return raw
        binding = recipe.later_binding if self.run.rounds else recipe.binding
        bound = model.bind_tools([entry.bindable() for entry in self._entries], **binding) if self._entries else model
        if not setup.stream:
            return await bound.ainvoke(messages)
        stream: Any = bound.astream(messages)
        async with aclosing(stream):
            chunks = [chunk async for chunk in stream]
        return add_ai_message_chunks(*chunks)  # once: adding them up one by one is quadratic

    def _keep_parsed(self, parsed: Any, error: BaseException | None) -> None:
        masker = self._line.masker
        self.run.parsed = masker.value(plain(parsed))
        self.run.parsed_repr = None if parsed is None else masker.text(storable(repr(parsed)))
        self.run.parsing_error = masker.text(describe_error(error)) if error else None

    def _take_answer(self, round: Round, reply: AIMessage | None) -> None:
        run = self.run
        if self._setup.parse_calls and reply and round.wire.calls:
            parser = PydanticToolsParser(tools=[entry.schema for entry in self._entries if entry.schema])
            try:
                self._keep_parsed(parser.invoke(reply), None)
            except Exception as error:
                self._keep_parsed(None, error)
        run.answer = round.wire.text or round.wire.refusal or None
        message = self._assistant_message(round, [])
        if round.wire.calls:  # nothing answers them, so a follow-up gets what they said as text
            message.content = dumps(run.parsed)
        run.messages.append(message)

    def _assistant_message(self, round: Round, calls: list[Call]) -> Message:
        reading, wire = round.langchain, round.wire
        salvaged = wire.reasoning if self._line.recipe.sends_reasoning else None
        content = wire.text if reading.error else reading.content
        # Over the Responses API the calls stand in the content too, where they may be broken or run together.
        blocks = [block for block in mappings(content) if block.get("type") == "function_call"]
        if blocks and [(b.get("call_id"), b.get("arguments")) for b in blocks] != [(c.id, c.arguments) for c in calls]:
            content = [block for block in content if block not in blocks]
        return Message(
            role="assistant",
            content=content,
            reasoning=salvaged if reading.error else reading.reasoning,
            calls=calls,
        )

    async def _answer_calls(self, decisions: list[Decision]) -> None:
        run, round = self.run, self.run.rounds[-1]
        run.edited = run.edited or any(decision.action != "run" for decision in decisions)
        round.results = [call.result for call in self.pending]
        self._report()
        await answer_calls(self.pending, decisions, self._line, self._setup)
        sent = (result for result in round.results if result.outcome != "skipped")
        run.messages += [Message(role="tool", content=result.content, call_id=result.call_id) for result in sent]

    def _conclude(self, status: Status) -> None:
        run = self.run
        findings = diagnose(run.model_copy(update={"status": status}))
        spoiled = ends_spoiled(run, findings)
        if status == "answered" and (spoiled or run.parsing_error or (run.setup.output_schema and run.parsed is None)):
            status, run.parsed, run.parsed_repr = "failed", None, None  # never pass on what LangChain repaired
        run.findings, run.status = findings, status
