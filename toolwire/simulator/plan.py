"""Work out which calls a prompt still needs, and what the results so far say."""

import ast
import math
from dataclasses import dataclass, field
from typing import Any

from toolwire.record import Call, Json, Message
from toolwire.simulator.questions import find_cities, find_sums
from toolwire.simulator.samples import sample
from toolwire.wire.values import content_text, dumps, loads, mapping, text

_TOOL_WORDS: dict[type, tuple[str, ...]] = {
    ast.Add: ("add", "sum", "plus"),
    ast.Mult: ("multiply", "product", "times"),
    ast.Div: ("divide",),
}


class _Waiting(Exception):
    """A value needs a call that has not been answered, or a tool that is not offered."""


class _NotANumber(Exception):
    """A tool answered, but with nothing to go on from."""


def answered_calls(turn: list[Message]) -> list[tuple[Call, str]]:
    """Each call with its result. Ollama's client sends no ids, so there the order pairs them."""
    pairs, waiting = [], list[Call]()
    for message in turn:
        if message.role != "tool":
            waiting = list(message.calls)
        elif waiting:
            index = next((i for i, call in enumerate(waiting) if call.id == message.call_id), 0)
            pairs.append((waiting.pop(index), content_text(message.content)))
    return pairs


@dataclass
class Plan:
    tools: list[Json]
    answered: list[tuple[Call, str]]
    calls: list[Call] = field(default_factory=list)
    sums: list[tuple[str, str]] = field(default_factory=list)  # each question with its value
    reports: list[str] = field(default_factory=list)

    def read(self, prompt: str) -> "Plan":
        for question in find_sums(prompt):
            try:
                self.sums.append((question.text, dumps(self._value(question.tree))))
            except _NotANumber as result:
                self.reports.append(f"{question.text}: {result}")
            except _Waiting:
                pass
        cities = find_cities(prompt)
        if cities is not None and (tool := self._tool(("weather",))):
            for values in [[city] for city in cities] or [[]]:
                if (report := self._result(tool, values)) is not None:
                    self.reports.append(report)
        return self

    def _value(self, node: ast.expr) -> Any:
        if not isinstance(node, ast.BinOp):
            return ast.literal_eval(node)
        operands = []
        for side in (node.left, node.right):
            try:
                operands.append(self._value(side))
            except _Waiting:
                continue  # the other side may have calls to make meanwhile
        subtracts = isinstance(node.op, ast.Sub)
        tool = self._tool(_TOOL_WORDS[ast.Add if subtracts else type(node.op)])
        if len(operands) < 2 or tool is None:
            raise _Waiting
        result = self._result(tool, [operands[0], -operands[1] if subtracts else operands[1]])
        if result is None:
            raise _Waiting
        value = loads(result)
        if not (type(value) is int or (type(value) is float and math.isfinite(value))):
            raise _NotANumber(result)
        return value

    def _tool(self, words: tuple[str, ...]) -> Json | None:
        def fits(name: str) -> bool:
            return any(word in name.split("_") or (word == "weather" and word in name) for word in words)

        return next((tool for tool in self.tools if fits(text(tool.get("name")).lower())), None)

    def _result(self, tool: Json, values: list[Any]) -> str | None:
        """The result of this call if the request holds one. If not, the call is planned."""
        schema = mapping(tool.get("parameters"))
        arguments = mapping(sample(schema)) | dict(zip(mapping(schema.get("properties")), values, strict=False))
        call = Call(name=text(tool.get("name")), arguments=dumps(arguments))
        for made, result in reversed(self.answered):
            if made.name == call.name and loads(made.arguments) == arguments:
                return result
        if call not in self.calls:
            self.calls.append(call)
        return None
