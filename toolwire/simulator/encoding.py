"""Put a reply into a provider's wire format, streamed or whole."""

import json

from toolwire.record import Call, Json, Reply
from toolwire.simulator.dialects import Dialect
from toolwire.simulator.generation import Generated, generate
from toolwire.simulator.refusals import error
from toolwire.wire.request import Asked
from toolwire.wire.values import loads


def encode(reply: Reply, asked: Asked, dialect: Dialect) -> tuple[int, str, list[str]]:
    """The status, the content type and the pieces of the body."""
    if reply.body is not None:
        return reply.status, reply.content_type, [reply.body]
    if reply.status >= 400:
        return encode(error(reply.status, reply.text, asked, dialect), asked, dialect)
    generated = generate(reply, asked)
    if asked.protocol == "chat":
        return _chat(generated, reply, asked, dialect)
    if asked.protocol == "responses":
        return _responses(generated, reply, asked)
    for _, tokens in generated.calls:
        if not isinstance(loads(raw := "".join(tokens) or "{}"), dict):  # Ollama parses the arguments itself
            message = f"error parsing tool call: raw='{raw}', err=invalid JSON"
            return encode(error(500, message, asked, dialect), asked, dialect)
    return _ollama(generated, asked)


def _compact(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _chat(generated: Generated, reply: Reply, asked: Asked, dialect: Dialect) -> tuple[int, str, list[str]]:
    kind = "chat.completion.chunk" if asked.stream else "chat.completion"
    head = {"id": f"simulated-{len(asked.messages)}", "object": kind, "created": 0, "model": asked.model}
    usage: Json = {
        "prompt_tokens": generated.input_tokens,
        "completion_tokens": generated.output_tokens,
        "total_tokens": generated.input_tokens + generated.output_tokens,
    }
    if generated.reasoning:
        usage["completion_tokens_details"] = {"reasoning_tokens": len(generated.reasoning)}
    reasoning = generated.reasoning if dialect.shows_reasoning else []

    def call_json(call: Call, arguments: str) -> Json:
        return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}

    def choice(key: str, message: Json, finish_reason: str | None = None) -> Json:
        return head | {"choices": [{"index": 0, key: message, "finish_reason": finish_reason}]}

    if not asked.stream:
        message: Json = {"role": "assistant", "content": "".join(generated.text)}
        if reasoning:
            message["reasoning_content"] = "".join(reasoning)
        if reply.refusal:
            message["refusal"] = reply.refusal
        if generated.calls:
            message["tool_calls"] = [call_json(call, "".join(tokens)) for call, tokens in generated.calls]
        whole = choice("message", message, generated.finish_reason) | {"usage": usage}
        return 200, "application/json", [_compact(whole)]

    deltas: list[Json] = [{"role": "assistant", "content": ""}]
    deltas += [{"reasoning_content": token} for token in reasoning]
    deltas += [{"content": token} for token in generated.text]
    deltas += [{"refusal": reply.refusal}] if reply.refusal else []
    for index, (call, tokens) in enumerate(generated.calls):
        name = {"name": call.name} if reply.quirk == "repeat-name" else {}
        deltas.append({"tool_calls": [{"index": index} | call_json(call, "")]})
        deltas += [{"tool_calls": [{"index": index, "function": name | {"arguments": token}}]} for token in tokens]
    events = [*(choice("delta", delta) for delta in deltas), choice("delta", {}, generated.finish_reason)]
    if reply.quirk == "repeat-usage":
        events = [event | {"usage": usage} for event in events]
    elif dialect.always_counts_tokens:
        events[-1]["usage"] = usage
    elif "stream_options" in asked.body:
        events.append(head | {"choices": [], "usage": usage})
    return 200, "text/event-stream", [f"data: {data}\n\n" for data in (*map(_compact, events), "[DONE]")]


def _ollama(generated: Generated, asked: Asked) -> tuple[int, str, list[str]]:
    def line(message: Json, **ending: object) -> str:
        message = {"role": "assistant", "content": ""} | message
        head = {"model": asked.model, "created_at": "1970-01-01T00:00:00Z", "message": message, "done": bool(ending)}
        return _compact(head | ending) + "\n"

    calls = [
        {"id": call.id, "function": {"index": index, "name": call.name, "arguments": loads("".join(tokens) or "{}")}}
        for index, (call, tokens) in enumerate(generated.calls)
    ]
    ending = {
        "done_reason": "length" if generated.finish_reason == "length" else "stop",
        "prompt_eval_count": generated.input_tokens,
        "eval_count": generated.output_tokens,
    }
    if not asked.stream:
        whole = {"content": "".join(generated.text), "thinking": "".join(generated.reasoning), "tool_calls": calls}
        return 200, "application/json", [line({key: value for key, value in whole.items() if value}, **ending)]
    lines = [line({"thinking": token}) for token in generated.reasoning]
    lines += [line({"content": token}) for token in generated.text]
    lines += [line({"tool_calls": [call]}) for call in calls]
    return 200, "application/x-ndjson", [*lines, line({}, **ending)]


def _responses(generated: Generated, reply: Reply, asked: Asked) -> tuple[int, str, list[str]]:
    turn = len(asked.messages)
    # Each output item as it starts and as it ends, with the events between.
    items: list[tuple[Json, Json, list[Json]]] = []
    if generated.reasoning:
        thought = {"type": "reasoning", "id": f"rs_{turn}", "summary": []}
        items.append((thought, thought, []))
    if generated.text or reply.refusal:
        message = {"type": "message", "id": f"msg_{turn}", "role": "assistant", "status": "completed", "content": []}
        part = {"type": "output_text", "text": "".join(generated.text), "annotations": []}
        said = {"type": "refusal", "refusal": reply.refusal} if reply.refusal else part
        tokens = [reply.refusal] if reply.refusal else generated.text
        deltas = [{"type": f"{said['type']}.delta", "content_index": 0, "delta": token} for token in tokens]
        done = said | {"type": f"{said['type']}.done", "content_index": 0}
        items.append((message, message | {"content": [said]}, [*deltas, done]))
    for index, (call, tokens) in enumerate(generated.calls):
        item = {
            "type": "function_call",
            "id": f"fc_{turn}_{index}",
            "call_id": call.id,
            "name": call.name,
            "arguments": "",
        }
        deltas = [{"type": "function_call_arguments.delta", "delta": token} for token in tokens]
        items.append((item, item | {"arguments": "".join(tokens)}, deltas))
    status = "incomplete" if generated.finish_reason == "length" else "completed"
    head = {"id": f"resp_simulated_{turn}", "object": "response", "created_at": 0, "model": asked.model}
    response = head | {
        "status": status,
        "incomplete_details": {"reason": "max_output_tokens"} if status == "incomplete" else None,
        "text": asked.body.get("text"),
        "output": [whole for _start, whole, _events in items],
        "usage": {
            "input_tokens": generated.input_tokens,
            "output_tokens": generated.output_tokens,
            "total_tokens": generated.input_tokens + generated.output_tokens,
            "output_tokens_details": {"reasoning_tokens": len(generated.reasoning)},
        },
    }
    if not asked.stream:
        return 200, "application/json", [_compact(response)]
    events: list[Json] = [{"type": "created", "response": head | {"status": "in_progress", "output": []}}]
    for index, (start, whole, between) in enumerate(items):
        steps = [{"type": "output_item.added", "item": start}, *between, {"type": "output_item.done", "item": whole}]
        events += [step | {"output_index": index, "item_id": start["id"]} for step in steps]
    events.append({"type": status, "response": response})
    named = [event | {"type": f"response.{event['type']}"} for event in events]
    return 200, "text/event-stream", [f"event: {event['type']}\ndata: {_compact(event)}\n\n" for event in named]
