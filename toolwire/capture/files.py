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
from toolwire.record import Json, NetworkError, Request, Response, Round, Run
from toolwire.toolbox.definitions import checked_setup, parse_object
from toolwire.wire.masking import Masker, carried_keys
from toolwire.wire.request import ENDPOINT
from toolwire.wire.response import read_response
from toolwire.wire.values import count, dumps, loads, mapping, mappings, storable, text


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
    return [_exported(record, number, Masker(known_keys)) for number, record in enumerate(records, 1)]


def _exported(record: Json, number: int, masker: Masker) -> Run:
    if record.get("format") != 1:
        raise UsageError(_("Run {number} is from a newer Toolwire. Upgrade to open it.").format(number=number))
    try:
        run = masker.record(Run.model_validate_json(storable(dumps(record))))
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        raise UsageError(_("Run {number} is damaged: {cause}").format(number=number, cause=cause)) from None
    checked_setup(run.setup)
    offered = 1 if run.setup.output_schema else len(run.setup.tools)
    if len(run.definitions) != offered or not all(isinstance(item.get("name"), str) for item in run.definitions):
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


def _from_har(entries: list[Json], known_keys: list[str]) -> list[Run]:
    requests = [mapping(entry.get("request")) for entry in entries]
    masker = Masker([*known_keys, *(key for r in requests for key in carried_keys(_headers(r), text(r.get("url"))))])

    def trips() -> Iterator[tuple[datetime, Round]]:
        for entry, request in zip(entries, requests, strict=True):
            url, response = storable(text(request.get("url"))), mapping(entry.get("response"))
            if text(request.get("method")).upper() == "POST" and ENDPOINT.search(url):
                sent = Request(url=url, headers=_headers(request), body=_body(mapping(request.get("postData"))))
                status, body = count(response.get("status")), _body(mapping(response.get("content")))
                round = _round(
                    sent, Response(status=status, headers=_headers(response), body=body) if status else None, masker
                )
                took = entry.get("time")
                round.seconds = took / 1000 if isinstance(took, int | float) and 0 < took < 1e9 else 0
                yield _moment(text(entry.get("startedDateTime"))), round

    runs = _group(sorted(trips(), key=lambda trip: trip[0]))
    if not runs:
        raise UsageError(_("The file has no request to /chat/completions, /responses or /api/chat."))
    return runs


def _moment(stamp: str) -> datetime:
    try:
        return datetime.fromisoformat(stamp).astimezone(UTC)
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
    return _group([(datetime.now(UTC), _round(Request(url=host + path, body=request), received, Masker(known_keys)))])[
        0
    ]
