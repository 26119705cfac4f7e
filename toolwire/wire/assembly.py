"""A reply being put together from its pieces. Each protocol's reader adds to it."""

import re
from dataclasses import dataclass, field
from typing import Any

from toolwire.record import Call, Usage, Wire
from toolwire.wire.values import count, storable

_ABORTED = ("error", "network_error", "insufficient_system_resource", "aborted", "abort", "cancelled")
_THINK_TAGS = re.compile(r"\s*<think>(.*?)(?:</think>\s*|\Z)", re.DOTALL)


@dataclass
class PartialCall:
    id: str | None = None
    name: str = ""
    arguments: list[str] = field(default_factory=list)


@dataclass
class Assembly:
    text: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    refusal: list[str] = field(default_factory=list)
    calls: list[PartialCall] = field(default_factory=list)
    open_calls: dict[int | None, PartialCall] = field(default_factory=dict)  # by the index that deltas name
    finish_reason: str | None = None
    usage: Usage | None = None
    error: str | None = None
    complete: bool = False
    oddities: set[str] = field(default_factory=set)
    load_seconds: float | None = None

    def count_tokens(self, sent: Any, received: Any, total: Any = None, reasoning: Any = None) -> None:
        """The last figure stands: some servers repeat a running total in every chunk."""
        if count(sent) is not None or count(received) is not None:
            sent, received = count(sent) or 0, count(received) or 0
            total = count(total) or sent + received
            self.usage = Usage(
                input_tokens=sent, output_tokens=received, total_tokens=total, reasoning_tokens=count(reasoning)
            )

    def wire(self, chunks: int) -> Wire:
        text, reasoning, oddities = "".join(self.text), "".join(self.reasoning), set(self.oddities)
        if not reasoning and (tagged := _THINK_TAGS.match(text)):
            text, reasoning = text[tagged.end() :], tagged[1].strip()
            oddities.add("think-tags")
        return Wire(
            text=storable(text),
            reasoning=storable(reasoning),
            refusal=storable("".join(self.refusal)),
            calls=[
                Call(id=c.id and storable(c.id), name=storable(c.name), arguments=storable("".join(c.arguments)))
                for c in self.calls
            ],
            finish_reason=self.finish_reason and storable(self.finish_reason),
            usage=self.usage,
            error=self.error and storable(self.error),
            chunks=chunks,
            argument_pieces=max((len(call.arguments) for call in self.calls), default=0),
            complete=self.complete and self.finish_reason not in _ABORTED,
            oddities=sorted(oddities),
            load_seconds=self.load_seconds,
        )
