"""The file in the data folder that keeps the local user's suite between visits."""

from contextlib import suppress
from pathlib import Path

from toolwire.evaluation.cases import Suite
from toolwire.evaluation.files import load_suite, suite_jsonl
from toolwire.folders import data_folder, write_whole
from toolwire.i18n import _
from toolwire.wire.masking import Masker
from toolwire.wire.values import storable


def path() -> Path:
    return data_folder() / "suite.jsonl"


def written_at() -> int | None:
    with suppress(OSError):
        return path().stat().st_mtime_ns
    return None


def empty_suite() -> Suite:
    return Suite(name=_("My suite"), cases=[])


def read() -> Suite:
    with suppress(OSError):
        if path().stat().st_size == 0:
            return empty_suite()
    return load_suite(path())


def write(suite: Suite, masker: Masker) -> None:
    write_whole(path(), storable(suite_jsonl(masker.record(suite))))
