"""Between the record's plain messages and LangChain's."""

import json
from typing import Any

import pydantic_core
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.outputs import LLMResult

from toolwire.diagnosis.calls import read_arguments
from toolwire.policy import MAX_NESTING
from toolwire.record import LangChainReading, Message, Round, Usage
from toolwire.wire.masking import Masker
from toolwire.wire.values import count, storable, text

_LONGEST_ERROR = 2000


def to_langchain(message: Message) -> BaseMessage:
    if message.role == "tool":
        return ToolMessage(message.content, tool_call_id=message.call_id or "")
    if message.role != "assistant":
        return (SystemMessage if message.role == "system" else HumanMessage)(message.content)
    calls = [(call, read_arguments(call.arguments).arguments) for call in message.calls]
    return AIMessage(
        message.content,
        tool_calls=[{"name": c.name, "args": args, "id": c.id} for c, args in calls if args is not None],
        invalid_tool_calls=[{"name": c.name, "args": c.arguments, "id": c.id} for c, args in calls if args is None],
        additional_kwargs={} if message.reasoning is None else {"reasoning_content": message.reasoning},
    )


def plain(value: Any) -> Any:
    """As JSON data that can be stored, whatever LangChain put in it."""
    return json.loads(
        storable(json.dumps(_pruned(value), ensure_ascii=False, default=pydantic_core.to_jsonable_python))
    )


def _pruned(value: Any, levels: int = MAX_NESTING + 4) -> Any:
    if isinstance(value, dict | list) and not levels:
        return "…"
    if isinstance(value, dict):
        return {key: _pruned(item, levels - 1) for key, item in value.items()}
    return [_pruned(item, levels - 1) for item in value] if isinstance(value, list) else value


def describe_error(error: BaseException) -> str:
    return storable(f"{type(error).__name__}: {error}"[:_LONGEST_ERROR])


def reading_of(message: AIMessage) -> LangChainReading:
    extra, usage = message.additional_kwargs, message.usage_metadata
    content, calls, invalid = plain([message.content, message.tool_calls, message.invalid_tool_calls])
    return LangChainReading(
        content=content,
        tool_calls=calls,
        invalid_tool_calls=invalid,
        reasoning=storable(text(extra["reasoning_content"])) if extra.get("reasoning_content") is not None else None,
        refusal=storable(text(extra.get("refusal"))) or None,
        usage=Usage(**{name: count(usage.get(name)) or 0 for name in ("input_tokens", "output_tokens", "total_tokens")})
        if usage
        else None,
    )


class NestedReadings(BaseCallbackHandler):
    """Notes what LangChain made of the replies that a tool's own model calls got."""

    def __init__(self, rounds: list[Round], masker: Masker) -> None:
        self._rounds = rounds
        self._masker = masker

    def on_llm_end(self, response: LLMResult, **_: Any) -> None:
        message = getattr(response.generations[0][0], "message", None)
        if self._rounds and isinstance(message, AIMessage):
            self._rounds[-1].langchain = self._masker.record(reading_of(message))

    def on_llm_error(self, error: BaseException, **_: Any) -> None:
        if self._rounds:
            self._rounds[-1].langchain = LangChainReading(error=self._masker.error(describe_error(error)))
