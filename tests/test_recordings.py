"""Real providers' traffic, served again by a real server to real LangChain."""

import json
import re

import pytest

from tests.support.recordings import EXCHANGES, replay
from tests.support.runs import codes

pytestmark = pytest.mark.skipif(not EXCHANGES, reason="../shared/recordings is absent")


def plain_reading(body):
    """A second, naive reader that knows only the cases in the recordings."""
    if body.lstrip().startswith(("data:", ":")):
        events = [
            json.loads(line[5:]) for line in body.splitlines() if line.startswith("data:") and "[DONE]" not in line
        ]
    else:
        events = [json.loads(line) for line in body.splitlines()] if '"done":false' in body else [json.loads(body)]
    text, reasoning, calls, tokens = "", "", {}, None
    for event in events:
        if event.get("usage"):
            tokens = event["usage"]["prompt_tokens"], event["usage"]["completion_tokens"]
        if event.get("done"):
            tokens = event["prompt_eval_count"], event["eval_count"]
        choice = (event.get("choices") or [event])[0]
        message = choice.get("delta") or choice.get("message") or {}
        content = message.get("content") or ""
        if isinstance(content, list):
            reasoning, content = content[0]["thinking"][0]["text"], content[1]["text"]
        text += content if isinstance(content, str) else json.dumps(content)
        reasoning += message.get("reasoning_content") or message.get("reasoning") or message.get("thinking") or ""
        for call in message.get("tool_calls") or (
            [{"function": message["function_call"]}] if message.get("function_call") else []
        ):
            entry = calls.setdefault(call["index"] if "delta" in choice else len(calls), ["", ""])
            arguments = call["function"].get("arguments")
            entry[0] = call["function"].get("name") or entry[0]
            entry[1] += json.dumps(arguments, ensure_ascii=False) if isinstance(arguments, dict) else arguments or ""
    if tagged := re.match(r"<think>(.*)</think>\s*", text, re.DOTALL):
        reasoning, text = tagged[1].strip(), text[tagged.end() :]
    return text, reasoning, list(calls.values()), tokens


@pytest.mark.parametrize("name", EXCHANGES)
def test_each_exchange_is_read_correctly(server, name):
    result, response = replay(server, name), EXCHANGES[name]["response"]
    round = result.rounds[0]
    assert result.error is None
    assert (round.response.status, round.response.body) == (response["status"], response["body"])
    wire = round.wire
    if response["status"] != 200:
        assert wire.error and result.status == "failed" and codes(result, "error")
        return
    tokens = wire.usage and (wire.usage.input_tokens, wire.usage.output_tokens)
    reading = wire.text, wire.reasoning, [[call.name, call.arguments] for call in wire.calls], tokens
    assert reading == plain_reading(response["body"])
