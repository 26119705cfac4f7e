"""Read a response as it arrives. The framing and the protocol are told from the bytes, since headers often lie."""

import re
from typing import Any, Literal

from toolwire.record import Wire
from toolwire.wire import chat, ollama, responses
from toolwire.wire.assembly import Assembly
from toolwire.wire.values import loads, mapping, mappings, text

_LINE_END = re.compile(r"\r\n|\r|\n")
_TITLE = re.compile(r"<title>([^<]{1,200})</title>", re.IGNORECASE)
_EXCERPT = 300


class ResponseReader:
    """Takes the body in pieces of any size; each piece is looked at once."""

    def __init__(self, status: int) -> None:
        self._failed = status >= 300
        self._reply = Assembly()
        self._framing: Literal["events", "lines", "document"] | None = None
        self._partial_line: list[str] = []
        self._pending: list[str] = []  # the lines of one event, or of the whole document
        self._after_cr = False
        self._events = 0

    @property
    def has_output(self) -> bool:
        reply = self._reply
        return bool(reply.calls or any(reply.text) or any(reply.reasoning) or reply.refusal)

    def feed(self, piece: str) -> None:
        if not piece:
            return
        first, *rest = _LINE_END.split(piece.removeprefix("\n") if self._after_cr else piece)
        self._after_cr = piece.endswith("\r")
        self._partial_line.append(first)
        for start in rest:
            self._read_line("".join(self._partial_line))
            self._partial_line = [start]

    def so_far(self) -> Wire:
        streamed = self._framing == "events" or self._events > 1
        return self._reply.wire(self._events if streamed else 0)

    def close(self, interrupted: bool = False) -> Wire:
        """The final reading. What an interruption left unfinished is not the server's mistake."""
        self._read_line("".join(self._partial_line), last=True)
        rest = "\n".join(self._pending)
        if rest and (not interrupted or loads(rest) is not None):
            self._read_payload(rest)
        if self._failed and self._reply.error is None:
            self._reply.error = ""
        return self.so_far()

    def _read_line(self, line: str, last: bool = False) -> None:
        if self._framing is None:
            line = line.removeprefix("\ufeff")
            if not line.strip():
                return
            is_event = line.startswith(("data:", "event:", "id:", "retry:", ":"))
            self._framing = "events" if is_event else "document" if last or loads(line) is None else "lines"
        if self._framing == "events":
            if line.startswith("data:"):
                self._pending.append(line[5:].removeprefix(" "))
            elif line.startswith("{") and not self._pending:
                self._read_payload(line)  # a bare error after keep-alive comments
            elif not line and self._pending:
                self._read_payload("\n".join(self._pending))
                self._pending = []
        elif self._framing == "document" or last:
            self._pending.append(line)
        elif line.strip():
            self._read_payload(line)

    def _read_payload(self, payload: str) -> None:
        reply = self._reply
        if not payload.strip():
            return
        if payload.strip() == "[DONE]":
            reply.complete = reply.complete or self.has_output
            return
        self._events += 1
        value = loads(payload)
        event = mapping(value)
        if "choices" in event:
            chat.read(event, reply)
        elif responses.is_event(event):
            responses.read(event, reply)
        elif "done" in event or isinstance(event.get("message"), dict):
            ollama.read(event, reply)
        elif "usage" in event:
            chat.read(event, reply)
        elif not event or self._framing != "events" or "error" in (event.get("object"), event.get("type")):
            reply.error = reply.error or _error_message(value) or _excerpt(payload)
        if event.get("error"):
            reply.error = _error_message(event) or _excerpt(payload)


def _error_message(value: Any) -> str:
    """The provider's own words, out of any of the shapes that errors come in."""
    if isinstance(value, list):
        return "; ".join(filter(None, map(_error_message, mappings(value))))
    if not isinstance(value, dict):
        return value if isinstance(value, str) else ""
    words = next(filter(None, (_error_message(value.get(key)) for key in ("error", "message", "detail", "msg"))), "")
    upstream = text(mapping(value.get("metadata")).get("raw"))
    place = ".".join(map(text, value["loc"])) if isinstance(value.get("loc"), list) else ""
    return ": ".join(filter(None, [place, words, upstream]))


def _excerpt(body: str) -> str:
    title = _TITLE.search(body)
    return " ".join((title[1] if title else body[:_EXCERPT]).split())


def read_response(status: int, body: str) -> Wire:
    reader = ResponseReader(status)
    reader.feed(body)
    return reader.close()
