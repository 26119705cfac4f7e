"""Runs from a HAR file, from exported runs, or from a pasted request and response."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from pydantic import ValidationError

from toolwire import background
from toolwire.capture.conversations import Conversations, conclude, replay
from toolwire.capture.setups import guess_provider
from toolwire.diagnosis import diagnose
from toolwire.i18n import _
from toolwire.policy import MAX_FILE_BYTES, UsageError, too_deep
from toolwire.record import Json, NetworkError, Request, Response, Round, Run, Wire, first_problem
from toolwire.toolbox.definitions import checked_setup, parse_object
from toolwire.wire.masking import KEY_LIKE, SECRET_NAME, Masker, carried_keys
from toolwire.wire.request import ENDPOINT
from toolwire.wire.response import read_response
from toolwire.wire.values import count, dumps, loads, mapping, mappings, storable, text

# Names in these fields are the user's own words, and a cache key is no secret.
_NO_SETTINGS = ("messages", "input", "tools", "functions", "response_format", "format", "text", "prompt_cache_key")

_EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)  # dates at the calendar's ends cannot be shown in every time zone


def read_runs(data: bytes, known_keys: list[str]) -> list[Run]:
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(_("The file is larger than the limit of {n} MB.").format(n=MAX_FILE_BYTES // 10**6))
    try:
        value = json.loads(data)
    except json.JSONDecodeError as error:
        message = _("Not JSON at line {line}, column {column}: {cause}.")
        raise UsageError(message.format(line=error.lineno, column=error.colno, cause=error.msg)) from None
    except (ValueError, RecursionError):
        value = None
    if "log" in mapping(value):
        return _from_har(mappings(mapping(value["log"]).get("entries")), known_keys)
    if "results" in mapping(value):  # an evaluation or a probe
        value = [result.get("run") for result in mappings(value["results"]) if result.get("run")]
    records = value if isinstance(value, list) else [value]
    if not records or too_deep(records, 100) or not all("rounds" in mapping(record) for record in records):
        raise UsageError(_("This is neither a HAR file nor runs exported from Toolwire."))
    return [_exported(record, number, known_keys) for number, record in enumerate(records, 1)]


def _exported(record: Json, number: int, known_keys: list[str]) -> Run:
    if record.get("format") != 1:
        raise UsageError(_("Run {number} is from a newer Toolwire. Upgrade to open it.").format(number=number))
    try:
        run = Run.model_validate_json(storable(dumps(record)))
    except ValidationError as error:
        cause = first_problem(error)
        raise UsageError(_("Run {number} is damaged: {cause}").format(number=number, cause=cause)) from None
    carried = (key for _number, round in run.trips() for key in _keys_in(round.request, round.response))
    masker = Masker([*known_keys, *carried])
    run = masker.record(run)
    run.setup, run.started = checked_setup(run.setup), _moment(run.started.isoformat())
    if len(run.definitions) != len(run.setup.offered) or not all(
        isinstance(item.get("name"), str) for item in run.definitions
    ):
        raise UsageError(_("Run {number} is damaged: {cause}").format(number=number, cause="definitions"))
    run.origin, run.status = "import", "stopped" if run.status == "running" else run.status
    for _number, round in run.trips():
        round.request.headers = masker.headers(round.request.headers)
        if not round.stopped:
            background.submit(replay(run, round)).result()
    run.findings = diagnose(run)
    return run


def _headers(message: Json) -> dict[str, str]:
    return {text(h.get("name")).lower(): storable(text(h.get("value"))) for h in mappings(message.get("headers"))}


def _body(content: Json) -> str:
    body = text(content.get("text"))
    if content.get("encoding") == "base64":
        with suppress(ValueError):
            return base64.b64decode(body).decode(errors="replace")
    return storable(body)


def _keys_in(request: Request, response: Response | None) -> list[str]:
    """Keys outside the request's headers: sent as a setting, or echoed by the provider."""
    texts = [request.url, request.body, *([response.body, *response.headers.values()] if response else [])]
    found = [key for value in texts for key in KEY_LIKE.findall(value.replace("\\n", " "))]
    return [*found, *_secret_settings(mapping(loads(request.body)))]


def _secret_settings(settings: Json) -> Iterator[str]:
    for name, value in settings.items():
        if name not in _NO_SETTINGS:
            yield from _secret_settings(mapping(value))
            if isinstance(value, str) and SECRET_NAME.search(name):
                yield value.rpartition(" ")[2]


def _exchange(entry: Json) -> tuple[Request, Response | None]:
    request, response = mapping(entry.get("request")), mapping(entry.get("response"))
    url, status = storable(text(request.get("url"))), count(response.get("status"))
    sent = Request(url=url, headers=_headers(request), body=_body(mapping(request.get("postData"))))
    body = _body(mapping(response.get("content")))
    return sent, Response(status=status, headers=_headers(response), body=body) if status else None


def _asks_a_model(request: Json) -> bool:
    return text(request.get("method")).upper() == "POST" and bool(ENDPOINT.search(text(request.get("url"))))


def _body_left_out(entry: Json) -> bool:
    """Browsers often save no body for a stream. An error status speaks for itself."""
    response = mapping(entry.get("response"))
    content = mapping(response.get("content"))
    empty = content.get("text") == "" and not count(content.get("size"))
    return 200 <= (count(response.get("status")) or 0) < 300 and not content.get("text") and not empty


def _from_har(entries: list[Json], known_keys: list[str]) -> list[Run]:
    requests = [mapping(entry.get("request")) for entry in entries]
    entries = [entry for entry, request in zip(entries, requests, strict=True) if _asks_a_model(request)]
    if not entries:
        raise UsageError(_("The file has no request to /chat/completions, /responses or /api/chat."))
    if all(map(_body_left_out, entries)):
        raise UsageError(_("The file was saved without response bodies. Export it again with content."))
    exchanges = [_exchange(entry) for entry in entries]
    carried = (key for request in requests for key in carried_keys(_headers(request), text(request.get("url"))))
    masker = Masker([*known_keys, *carried, *(key for exchange in exchanges for key in _keys_in(*exchange))])
    trips = []
    for entry, (request, response) in zip(entries, exchanges, strict=True):
        round, took = _round(request, response, masker), entry.get("time")
        round.seconds = took / 1000 if isinstance(took, int | float) and 0 < took < 1e9 else 0
        if _body_left_out(entry):
            round.stopped, round.wire = True, Wire()  # so that nobody is blamed for what is missing
        trips.append((_moment(text(entry.get("startedDateTime"))), round))
    return _group(sorted(trips, key=lambda trip: trip[0]))


def _moment(stamp: str) -> datetime:
    try:
        return max(datetime.fromisoformat(stamp).astimezone(UTC), _EARLIEST) if stamp < "9" else datetime.now(UTC)
    except (ValueError, OverflowError):
        return datetime.now(UTC)


def _round(request: Request, response: Response | None, masker: Masker) -> Round:
    try:
        round = Round(request=masker.request(request), seconds=0)
    except ValueError:
        raise UsageError(_("The address is not a URL. It should look like http://localhost:8000/v1.")) from None
    if response is None:
        round.network_error = NetworkError(kind="connect", message="no response was recorded")
        return round
    failed = read_response(response.status, response.body).error is not None
    body = (masker.error if failed else masker.text)(response.body)
    round.response = Response(status=response.status, headers=masker.headers(response.headers), body=body)
    round.wire = masker.record(read_response(response.status, body))
    return round


def _group(trips: list[tuple[datetime, Round]]) -> list[Run]:
    conversations, runs = Conversations("import"), dict[str, Run]()
    for started, round in trips:
        run = conversations.add(round, guess_provider(round.request))
        if runs.setdefault(run.id, run).rounds[0] is round:
            run.started = started
        if not round.stopped:
            background.submit(replay(run, round)).result()
    for run in runs.values():
        conclude(run)
    return list(runs.values())


def read_pasted(request: str, response: str, status: int, known_keys: list[str]) -> Run:
    body = parse_object(request)
    if "messages" not in body and "input" not in body:
        raise UsageError(_("The request has no messages. Paste the JSON body that was sent."))
    if not response.strip():
        raise UsageError(_("Paste the response too."))
    first: Any = loads(response) or loads(response.strip().partition("\n")[0])
    native = "done" in mapping(first) or "think" in body or "options" in body
    path = "/v1/responses" if "input" in body else "/api/chat" if native else "/v1/chat/completions"
    host = (
        "https://api.deepseek.com"
        if text(body.get("model")).startswith("deepseek-") and not native
        else "http://pasted.invalid"
    )
    kind = "text/event-stream" if response.lstrip().startswith(("data:", "event:", ":")) else "application/json"
    received = Response(status=status, headers={"content-type": kind}, body=response)
    sent = Request(url=host + path, body=request)
    round = _round(sent, received, Masker([*known_keys, *_keys_in(sent, received)]))
    return _group([(datetime.now(UTC), round)])[0]
