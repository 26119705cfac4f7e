"""Ollama's native /api/chat format."""

from toolwire.record import Json
from toolwire.wire.assembly import Assembly, PartialCall
from toolwire.wire.values import count, mapping, mappings, text


def read(event: Json, reply: Assembly) -> None:
    message = mapping(event.get("message"))
    reply.text.append(text(message.get("content")))
    reply.reasoning.append(text(message.get("thinking")))
    for call in mappings(message.get("tool_calls")):
        function = mapping(call.get("function"))
        id = text(call.get("id")) or None
        reply.calls.append(PartialCall(id, text(function.get("name")), [text(function.get("arguments"))]))
    if event.get("done"):
        reply.complete = True
        reply.finish_reason = text(event.get("done_reason")) or None
        reply.count_tokens(event.get("prompt_eval_count"), event.get("eval_count"))
        if nanoseconds := count(event.get("load_duration")):
            reply.load_seconds = nanoseconds / 1e9
