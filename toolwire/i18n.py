"""Translation of interface text. Wrap it in `_()`, or in `N_()` where it is stored now and shown later."""

import gettext
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Literal

Language = Literal["en", "zh"]
LANGUAGES: dict[Language, str] = {"en": "English", "zh": "中文"}

_ask_language: Callable[[], Language] = lambda: "en"  # noqa: E731


def follow(ask_language: Callable[[], Language]) -> None:
    """Take the language from a function, because one server speaks to many visitors."""
    global _ask_language
    _ask_language = ask_language


def language() -> Language:
    return _ask_language()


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
