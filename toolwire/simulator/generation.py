"""Cut a reply into tokens, as far as the request's cap allows."""

import re
from dataclasses import dataclass

from toolwire.record import Call, Reply
from toolwire.wire.request import Asked
from toolwire.wire.values import dumps

_TOKEN = re.compile(r" ?[A-Za-z_]{1,8}| ?\d{1,2}| ?.", re.DOTALL)


@dataclass
class Generated:
    """A reply as the tokens that a model got out before it finished or reached the cap."""

    reasoning: list[str]
    text: list[str]
    calls: list[tuple[Call, list[str]]]
    finish_reason: str
    input_tokens: int

    @property
    def output_tokens(self) -> int:
        return len(self.reasoning) + len(self.text) + sum(len(tokens) for _, tokens in self.calls)


def generate(reply: Reply, asked: Asked) -> Generated:
    left = asked.max_tokens or 10**9

    def take(words: str) -> list[str]:
        nonlocal left
        tokens = _TOKEN.findall(words)
        kept, left = tokens[: max(left, 0)], left - len(tokens)
        return kept

    reasoning, text = take(reply.reasoning), take(reply.text or (reply.refusal if asked.protocol == "ollama" else ""))
    calls = [
        (call.model_copy(update={"id": f"call_{len(asked.messages)}_{i}"}) if call.id is None else call, tokens)
        for i, call in enumerate(reply.calls)
        for started, tokens in [(left > 0, take(call.arguments))]
        if started
    ]
    finish_reason = "length" if left < 0 else reply.finish_reason or ("tool_calls" if calls else "stop")
    return Generated(reasoning, text, calls, finish_reason, len(dumps(asked.body)) // 4)
