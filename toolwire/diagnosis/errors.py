"""Tell the kind of an error response. The status alone does not name the culprit, so the message decides."""

import re
from collections.abc import Iterator

from toolwire.diagnosis.calls import read_arguments
from toolwire.diagnosis.kinds import KINDS
from toolwire.diagnosis.trip import Trip
from toolwire.record import Finding, Response
from toolwire.wire import validity

_LONGEST_MESSAGE = 2000
_ERROR_CODE = re.compile(r'"(?:code|type|param)"\s*:\s*"([\w.]{1,60})"')
_STATUS_INSIDE = re.compile(r'"error"\s*:\s*\{[^{}]*"code"\s*:\s*([45]\d\d)\b')  # as gateways put it in a 200
COMPLAINTS = sorted(
    ((kind.code, complaint) for kind in KINDS.values() for complaint in kind.complaints),
    key=lambda pair: -pair[1].precedence,
)


def error_response(trip: Trip) -> Iterator[Finding]:
    response, message = trip.round.response, trip.round.wire.error
    if response is None or message is None:
        return
    # A model named "llama-tools" does not make the complaint one about tools.
    harmless = re.sub("(?i)tool|function|json", "", trip.asked.model)
    told = _classify(response, message[:_LONGEST_MESSAGE].replace(trip.asked.model, harmless))
    code, case = _beside_the_request(trip, response, message, *told)
    kind = KINDS[code]
    yield kind.finding(
        trip,
        evidence={"wire.error": message or response.body, **kind.culprit(trip)},
        case=case,
        status=response.status,
        model=trip.asked.model,
        variable=trip.preset.key_variable,
    )


def _classify(response: Response, message: str) -> tuple[str, str]:
    ending = response.body[-_LONGEST_MESSAGE:]
    inside = _STATUS_INSIDE.search(ending) if response.status < 300 else None
    status = int(inside[1]) if inside and int(inside[1]) < 500 else response.status
    if status == 401:
        return "auth-failed", ""
    if status in (402, 429):
        return "rate-limited", ""
    if 300 <= status < 400:
        return "request-rejected", "redirect"
    if response.body.lstrip().startswith("<"):
        return ("request-rejected", "address") if status in (404, 405) else ("provider-error", "html")
    words = " ".join([message, *_ERROR_CODE.findall(ending)])
    for code, complaint in COMPLAINTS:
        # An outage may mention tools or thinking in passing, and is no fault of the request.
        if (status < 500 or complaint.also_as_5xx) and complaint.matches(words):
            return code, complaint.case
    if inside:
        return "provider-error", "inside"
    if status == 403:
        return "auth-failed", ""
    if status in (404, 405):
        return "request-rejected", "address"
    if status == 408:
        return "timeout", "by-provider"
    return ("request-rejected", "") if 400 <= status < 500 else ("provider-error", "inside" if status < 300 else "")


def _beside_the_request(trip: Trip, response: Response, message: str, code: str, case: str) -> tuple[str, str]:
    """Some messages mean one thing or another, by what was sent."""
    asked, headers = trip.asked, trip.round.request.headers
    if code == "arguments-not-json":
        raw = re.search(r"raw='(.*)', err=", message, re.DOTALL)
        if raw and asked.max_tokens and read_arguments(raw[1]).code == "arguments-truncated":
            return "arguments-truncated", case
        if response.status == 400 and validity.broken_message(asked.messages) is not None:
            return "history-broken", ""  # the call that it cannot parse is an old one
    if code == "tool-choice-unsupported" and asked.forces_call and "forced_while_thinking" in trip.preset.refuses:
        thinking = trip.preset.thinks_by_default if asked.thinking is None else asked.thinking
        return "forced-choice-while-thinking" if thinking else code, case
    if code == "auth-failed" and not trip.run.simulated and headers and "authorization" not in headers:
        return code, "no-key"
    if code == "model-not-found" and asked.protocol == "ollama":
        return code, "ollama"
    return code, case
