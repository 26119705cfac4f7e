"""Keep keys out of everything that is recorded."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel

from toolwire.record import Request
from toolwire.wire.values import storable

M = TypeVar("M", bound=BaseModel)

MASK = "[key hidden]"
# Local servers want some key but check none. Hiding these words would only garble the bodies.
_PLACEHOLDERS = {
    *("ollama", "empty", "dummy", "lm-studio", "not-needed", "no-key", "placeholder", "unused"),
    "sk-no-key-required",
}
_SHORTEST_KEY, _TELLING, _LONGEST_WORD = 6, 8, 13  # characters
SECRET_NAME = re.compile("auth(?!enticate|ority)|cookie|key$|secret|token$|passw|credential", re.IGNORECASE)
KEY_LIKE = re.compile(r"\bsk-[\w-]{12,}")
_STARRED_KEY = re.compile(r"(?<![\w-])([\w-]{0,32}?)(?:\*{3,200}|[xX•]{4,200}|\.{3}|…)([\w-]{0,32})", re.ASCII)


def carried_keys(headers: Mapping[str, str], url: str) -> list[str]:
    """The keys in somebody else's request."""
    query = [pair.partition("=")[::2] for pair in url.partition("?")[2].split("&")]
    named = (value for name, value in (*headers.items(), *query) if SECRET_NAME.search(name) and name != "cookie")
    return [value.rpartition(" ")[2] for value in named]


class Masker:
    def __init__(self, keys: Iterable[str], borrowed: str = "") -> None:
        """A borrowed key is never matched in part, or what gets hidden would spell it out letter by letter."""
        self._borrows = bool(borrowed)
        self._real = {key for key in keys if len(key) >= _SHORTEST_KEY and key.lower() not in _PLACEHOLDERS}
        # A key that is a plain word is hidden only in errors and headers, or it would garble prompts and answers.
        unmistakable = (key for key in self._real if not (key.isalpha() and len(key) < _LONGEST_WORD))
        whole = (
            [*unmistakable, borrowed]
            if len(borrowed) >= _SHORTEST_KEY and borrowed.lower() not in _PLACEHOLDERS
            else unmistakable
        )
        spellings = {form for key in whole for form in (key, json.dumps(key)[1:-1], key.replace("/", r"\/"))}
        self._keys = sorted(spellings, key=len, reverse=True)

    def text(self, text: str) -> str:
        for key in self._keys:
            text = text.replace(key, MASK)
        return text

    def error(self, text: str) -> str:
        """Also hides the ends of a key, which providers echo on their own or around a row of stars."""
        text = _STARRED_KEY.sub(self._hide_echo, self.text(text)) if self._real or self._borrows else text
        text = KEY_LIKE.sub(MASK, text) if self._borrows else text
        for key in self._real:
            if key[:_TELLING] in text or key[-_TELLING:] in text:
                for length in range(len(key), min(_TELLING, len(key)) - 1, -1):
                    for end in (key[:length], key[-length:]):
                        by_chance = end != key and end.isalpha() and end.islower() and length < _LONGEST_WORD
                        if not by_chance:
                            text = text.replace(end, MASK)
        return text

    def _hide_echo(self, match: re.Match[str]) -> str:
        head, tail = match.groups()
        echoed = len(head + tail) >= 3 and (
            self._borrows or any(key.startswith(head) and key.endswith(tail) for key in self._real)
        )
        return MASK if echoed else match[0]

    def headers(self, headers: Mapping[str, str]) -> dict[str, str]:
        return {
            name: ("Bearer " if value.startswith("Bearer ") else "") + MASK
            if SECRET_NAME.search(name)
            else self.error(value)
            for name, value in headers.items()
        }

    def request(self, request: Request) -> Request:
        address = urlsplit(request.url)
        url = address._replace(netloc=address.netloc.rpartition("@")[2]).geturl() if address.username else request.url
        body = storable(self.text(request.body))
        return Request(method=request.method, url=self.text(url), headers=self.headers(request.headers), body=body)

    def value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {self.value(name): self.value(item) for name, item in value.items()}
        return [self.value(item) for item in value] if isinstance(value, list) else value

    def record(self, record: M) -> M:
        """The record itself where it holds no key, else a masked copy."""
        dumped = record.model_dump_json() if self._keys else ""
        if not any(key in dumped for key in self._keys):
            return record
        return record.model_validate(self.value(record.model_dump()))
