"""Rules for a round trip that brought no reply: refused, broken off or never sent."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from toolwire.diagnosis.calls import CALL_MARKUP, read_arguments
from toolwire.diagnosis.messages import COMPLAINTS
from toolwire.diagnosis.trip import Trip
from toolwire.record import Finding, Response
from toolwire.wire import validity
from toolwire.wire.request import THINKING_FIELDS
from toolwire.wire.values import dumps, mappings

_LONGEST_MESSAGE = 2000
_ERROR_CODE = re.compile(r'"(?:code|type|param)"\s*:\s*"([\w.]{1,60})"')
# The fields of the request that a refusal of each kind is about.
_FIELDS = {
    "forced-choice-while-thinking": ("tool_choice", *THINKING_FIELDS),
    "tool-choice-unsupported": ("tool_choice",),
    "response-format-unsupported": ("response_format", "format", "text"),
    "thinking-unsupported": THINKING_FIELDS,
    "model-not-found": ("model",),
}


def never_sent(error: str) -> Finding:
    params = {"case": "never-sent", "evidence": {"error": error}}
    return Finding(code="request-rejected", party="request", severity="error", params=params)


def broken_connection(trip: Trip) -> Iterator[Finding]:
    error = trip.round.network_error
    if error is None or (trip.round.replied and not trip.round.langchain.error):
        return
    code = {"silence": "timeout", "too_large": "provider-error", "budget": "rate-limited"}.get(
        error.kind, "unreachable"
    )
    case = "local" if error.kind == "connect" and trip.preset.integration == "ollama" else error.kind
    address = urlsplit(trip.round.request.url).netloc
    yield trip.finding(code, evidence={"network_error": error.message}, case=case, address=address)


def no_reply(trip: Trip) -> Iterator[Finding]:
    round, wire = trip.round, trip.round.wire
    if not round.response or wire.error is not None or round.network_error:
        return
    has_output = wire.text.strip() or wire.calls or wire.refusal or CALL_MARKUP.search(wire.reasoning)
    if not wire.complete and not round.stopped:
        case = "unfinished" if has_output or wire.reasoning else "empty"
    elif wire.complete and not has_output and wire.finish_reason not in ("length", "content_filter"):
        case = (
            "swallowed"
            if wire.usage and wire.usage.output_tokens > 2 and not wire.reasoning and not wire.usage.reasoning_tokens
            else "empty"
        )
    else:
        return
    yield trip.finding("provider-error", evidence={"response.body": round.response.body[-400:]}, case=case)


def refused(trip: Trip) -> Iterator[Finding]:
    response, message = trip.round.response, trip.round.wire.error
    if response is None or message is None:
        return
    # A model named "llama-tools" does not make the complaint one about tools.
    harmless = re.sub("(?i)tool|function|json", "", trip.asked.model)
    code, case = _classify(response, message[:_LONGEST_MESSAGE].replace(trip.asked.model, harmless))
    raw = re.search(r"raw='(.*)', err=", message, re.DOTALL) if code == "arguments-not-json" else None
    if raw and trip.asked.max_tokens and read_arguments(raw[1]).code == "arguments-truncated":
        code = "arguments-truncated"
    if (
        code == "arguments-not-json"
        and response.status == 400
        and validity.broken_message(trip.asked.messages) is not None
    ):
        code, case = "history-broken", ""  # the call that it cannot parse is an old one
    if code == "tool-choice-unsupported" and trip.asked.forces_call and _known_conflict(trip):
        code = "forced-choice-while-thinking"
    if (
        code == "auth-failed"
        and not trip.run.simulated
        and trip.round.request.headers
        and "authorization" not in trip.round.request.headers
    ):
        case = "no-key"
    if code == "model-not-found" and trip.asked.protocol == "ollama":
        case = "ollama"
    yield trip.finding(
        code,
        evidence={"wire.error": message or response.body, **_culprit(trip, code)},
        case=case,
        status=response.status,
        model=trip.asked.model,
        variable=trip.preset.key_variable,
    )


def _known_conflict(trip: Trip) -> bool:
    thinks = trip.preset.thinks_by_default if trip.asked.thinking is None else trip.asked.thinking
    return bool(thinks) and "forced_while_thinking" in trip.preset.refuses


def _classify(response: Response, message: str) -> tuple[str, str]:
    status = response.status
    if status == 401:
        return "auth-failed", ""
    if status in (402, 429):
        return "rate-limited", ""
    if 300 <= status < 400:
        return "request-rejected", "redirect"
    if response.body.lstrip().startswith("<"):
        return ("request-rejected", "address") if status in (404, 405) else ("provider-error", "html")
    words = " ".join([message, *_ERROR_CODE.findall(response.body[-_LONGEST_MESSAGE:])])
    # An outage may mention tools or thinking in passing, and is no fault of the request.
    known = (complaint for complaint in COMPLAINTS if status < 500 or complaint.also_as_5xx)
    if complaint := next((complaint for complaint in known if complaint.matches(words)), None):
        return complaint.code, complaint.case
    if status == 403:
        return "auth-failed", ""
    if status in (404, 405):
        return "request-rejected", "address"
    if status == 408:
        return "timeout", "by-provider"
    return ("request-rejected", "") if 400 <= status < 500 else ("provider-error", "inside" if status < 300 else "")


def _culprit(trip: Trip, code: str) -> dict[str, str]:
    """The part of the request that the refusal is about, where it can be told."""
    asked = trip.asked
    if code == "history-broken":
        key = "messages" if "messages" in asked.body else "input"
        sent = mappings(asked.body.get(key))
        index = validity.broken_message(asked.messages)
        if index is None:
            index = next(
                (i for i, m in enumerate(sent) if m.get("role") == "tool" and isinstance(m.get("content"), list)), None
            )
        if index is not None and len(sent) == len(asked.messages):
            return {f"request.{key}[{index}]": dumps(sent[index])}
    if code == "tool-definition-rejected":
        named = re.search(r"tools\W{1,2}(\d{1,4})", trip.round.wire.error or "")
        strict = (i for i, tool in enumerate(asked.tools) if tool.get("strict"))
        suspects = named and int(named[1]), validity.bad_tool_name(asked.tools), validity.duplicate_tool(asked.tools)
        index = next((i for i in (*suspects, *strict) if i is not None and i < len(asked.tools)), None)
        if index is not None:
            return {f"request.tools[{index}]": dumps(asked.tools[index])}
    fields = {name: asked.body[name] for name in _FIELDS.get(code, ()) if name in asked.body}
    return {"request": dumps(fields)} if fields else {}


RULES = [broken_connection, refused, no_reply]
