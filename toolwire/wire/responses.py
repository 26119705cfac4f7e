"""OpenAI's Responses API: a list of output items, or the events that build it."""

from toolwire.record import Json
from toolwire.wire.assembly import Assembly, PartialCall
from toolwire.wire.values import content_text, count, mapping, mappings, text

_ENDINGS = ("completed", "incomplete", "failed", "cancelled")
_REASONS = {"max_output_tokens": "length"}


def is_event(event: Json) -> bool:
    return text(event.get("type")).startswith("response.") or event.get("object") == "response"


def read(event: Json, reply: Assembly) -> None:
    kind, index = text(event.get("type")).removeprefix("response."), count(event.get("output_index"))
    parts = {
        "output_text.delta": reply.text,
        "refusal.delta": reply.refusal,
        "reasoning_text.delta": reply.reasoning,
        "reasoning_summary_text.delta": reply.reasoning,
    }
    item = mapping(event.get("item"))
    if kind in parts:
        parts[kind].append(text(event.get("delta")))
    elif kind in ("output_item.added", "output_item.done") and item.get("type") == "function_call":
        _read_call(item, reply, index, finished=kind.endswith("done"))
    elif kind == "function_call_arguments.delta" and index in reply.open_calls:
        reply.open_calls[index].arguments.append(text(event.get("delta")))
    elif kind in _ENDINGS or not kind:
        _read_ending(mapping(event.get("response")) if kind else event, reply)


def _read_call(item: Json, reply: Assembly, index: int | None, finished: bool) -> None:
    known, id = reply.open_calls.get(index), text(item.get("call_id")) or None
    if known and id and known.id != id:  # Ollama gives every call of a reply the same index
        reply.oddities.add("index-reused")
        known = None
    if known is None:
        reply.open_calls[index] = PartialCall(id, text(item.get("name")))
        reply.calls.append(reply.open_calls[index])
    if finished and not reply.open_calls[index].arguments:
        reply.open_calls[index].arguments.append(text(item.get("arguments")))


def _read_ending(response: Json, reply: Assembly) -> None:
    """The last event repeats the whole response, so take from it only what no delta brought."""
    items = mappings(response.get("output"))
    said = [part for item in items if item.get("type") == "message" for part in mappings(item.get("content"))]
    thoughts = [item.get("content") or item.get("summary") for item in items if item.get("type") == "reasoning"]
    reply.text = reply.text or [content_text(said)]
    reply.refusal = reply.refusal or [text(part["refusal"]) for part in said if part.get("refusal")]
    reply.reasoning = reply.reasoning or [content_text(thought) for thought in thoughts]
    for index, item in enumerate([] if reply.calls else items):
        if item.get("type") == "function_call":
            _read_call(item, reply, index, finished=True)
    usage = mapping(response.get("usage"))
    thought_tokens = mapping(usage.get("output_tokens_details")).get("reasoning_tokens")
    reply.count_tokens(usage.get("input_tokens"), usage.get("output_tokens"), usage.get("total_tokens"), thought_tokens)
    reason = text(mapping(response.get("incomplete_details")).get("reason"))
    reply.finish_reason = _REASONS.get(reason, reason) or text(response.get("status")) or None
    reply.complete = response.get("status") in (*_ENDINGS, None)
    if error := response.get("error"):
        reply.error = text(mapping(error).get("message") or error)
