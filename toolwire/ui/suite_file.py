"""The file in the data folder that keeps the local user's suite between visits."""

import uuid
from contextlib import suppress
from pathlib import Path

from toolwire.evaluation.cases import Suite
from toolwire.evaluation.files import load_suite, suite_jsonl
from toolwire.folders import data_folder
from toolwire.i18n import _
from toolwire.policy import UsageError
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
    draft = path().with_suffix(f".{uuid.uuid4().hex}")
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(storable(suite_jsonl(masker.record(suite))), encoding="utf-8")
        draft.replace(path())  # in one step, so that a kill leaves the old version whole
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise UsageError(f"{path()}: {error.strerror}") from None
