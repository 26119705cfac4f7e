"""OpenAI's Chat Completions format, as the many compatible servers really speak it."""

from typing import Any

from toolwire.record import Json
from toolwire.wire.assembly import Assembly, PartialCall
from toolwire.wire.values import content_text, count, mapping, mappings, text

_USUAL_REASONS = {
    "max_tokens": "length",
    "model_length": "length",
    "sensitive": "content_filter",
    "safety": "content_filter",
}


def read(event: Json, reply: Assembly) -> None:
    if usage := mapping(event.get("usage") or mapping(event.get("x_groq")).get("usage")):
        thought = mapping(usage.get("completion_tokens_details")).get("reasoning_tokens", usage.get("reasoning_tokens"))
        reply.count_tokens(
            usage.get("prompt_tokens"), usage.get("completion_tokens"), usage.get("total_tokens"), thought
        )
    for choice in mappings(event.get("choices")):
        if choice.get("index"):
            continue  # LangChain returns the first of several choices
        whole = isinstance(choice.get("message"), dict) and not choice.get("delta")
        _read_message(mapping(choice.get("message" if whole else "delta")), reply, whole)
        reason = text(choice.get("finish_reason"))
        reply.finish_reason = _USUAL_REASONS.get(reason.lower(), reason) or reply.finish_reason
        reply.complete = reply.complete or whole or reply.finish_reason is not None
        if error := choice.get("error"):
            reply.error = text(mapping(error).get("message") or error)


def _read_message(message: Json, reply: Assembly, whole: bool) -> None:
    if content := message.get("content"):
        reply.text.append(content_text(content))
        reply.reasoning += [content_text(part["thinking"]) for part in mappings(content) if "thinking" in part]
    details = mappings(message.get("reasoning_details"))
    if thought := message.get("reasoning_content") or message.get("reasoning"):
        reply.reasoning.append(text(thought))
    else:
        reply.reasoning += [text(part.get("text") or part.get("summary")) for part in details]
    if refusal := message.get("refusal"):
        reply.refusal.append(text(refusal))
    calls = mappings(message.get("tool_calls"))
    if any(part.get("signature") or part.get("data") for part in details) or any(
        "thought_signature" in text(part.get("extra_content")) for part in (message, *calls)
    ):
        reply.oddities.add("signed-reasoning")
    if not calls and (legacy := mapping(message.get("function_call"))):
        calls = [{"index": 0, "function": legacy}]
        reply.oddities.add("legacy-function-call")
    for call in calls:
        _read_call(call, reply, whole)


def _read_call(delta: Json, reply: Assembly, whole: bool) -> None:
    function = mapping(delta.get("function"))
    id, name, index = _identifier(delta.get("id")), text(function.get("name")), count(delta.get("index"))
    arguments = text(function.get("arguments"))
    if not whole and index is None:
        reply.oddities.add("index-missing")
    call = None if whole else reply.open_calls.get(index)
    if call and _starts_another(call, id, name, arguments):
        call = None
        if index is not None:
            reply.oddities.add("index-reused")
    if call is None:
        call = reply.open_calls[index] = PartialCall()
        reply.calls.append(call)
    call.id = call.id or id
    if name and name == call.name:
        reply.oddities.add("name-repeated")
    else:
        call.name += name
    if arguments:
        call.arguments.append(arguments)


def _starts_another(call: PartialCall, id: str | None, name: str, arguments: str) -> bool:
    """Some servers give every call the same index, or none. Then only a new head tells calls apart."""
    if not (name and call.name):
        return False
    finished = bool(call.arguments) and call.arguments[-1].rstrip().endswith("}")
    if id and call.id:
        return id != call.id and (name != call.name or finished or not (call.arguments or arguments))
    return finished and (name != call.name or arguments.lstrip().startswith("{"))


def _identifier(value: Any) -> str | None:
    return None if value is None else text(value)
