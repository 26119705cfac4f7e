"""Translation of interface text. Wrap it in `_()`, or in `N_()` where it is stored now and shown later."""

import gettext
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Literal

Language = Literal["en", "zh"]
LANGUAGES: dict[Language, str] = {"en": "English", "zh": "中文"}

_ask_language: Callable[[], Language] = lambda: "en"  # noqa: E731
_fixed = ContextVar[Language | None]("language", default=None)


def follow(ask_language: Callable[[], Language]) -> None:
    """Take the language from a function, because one server speaks to many visitors."""
    global _ask_language
    _ask_language = ask_language


def language() -> Language:
    return _fixed.get() or _ask_language()


@contextmanager
def speaking(language: Language) -> Iterator[None]:
    token = _fixed.set(language)
    try:
        yield
    finally:
        _fixed.reset(token)


@cache
def _catalogue(language: Language) -> gettext.NullTranslations:
    return gettext.translation("toolwire", Path(__file__).parent / "locale", [language], fallback=True)


def _(message: str) -> str:
    return _catalogue(language()).gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    """The form that suits the count, with `{n}` filled in."""
    return _catalogue(language()).ngettext(singular, plural, count).replace("{n}", f"{count:,}")


def N_(message: str) -> str:
    return message
