"""The tools and schemas on offer: those in the tools folders, and any that a run brings along."""

import threading
import traceback
from dataclasses import dataclass, field
from functools import cache
from importlib.util import decode_source
from pathlib import Path

from toolwire.folders import APP, data_folder
from toolwire.i18n import _
from toolwire.policy import UsageError
from toolwire.record import Json
from toolwire.toolbox.definitions import parse_definitions
from toolwire.toolbox.entries import Entry, entries_in, run_source
from toolwire.toolbox.keys import hide_keys_in_code
from toolwire.toolbox.saved import saved_items
from toolwire.toolbox.tutorial import Tutorial, read_script

_loading = threading.Lock()


@dataclass
class Toolbox:
    entries: dict[str, Entry] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)  # files that did not load

    def find(self, wanted: str | Json) -> Entry:
        if not isinstance(wanted, str):
            return Entry(wanted)
        if wanted not in self.entries:
            message = _("There is no tool or schema named {name}. Choose from: {known}.")
            raise UsageError(" ".join([message.format(name=wanted, known=", ".join(self.entries)), *self.problems]))
        return self.entries[wanted]

    def add(self, entries: list[Entry]) -> None:
        self.entries |= {entry.name: entry for entry in entries}


def open_toolbox(shared: bool = False) -> Toolbox:
    """Looks at the folders afresh, but runs only files that have changed. Visitors get none from the data folder."""
    toolbox = Toolbox()
    for folder in [APP / "tools"] if shared else [APP / "tools", data_folder() / "tools"]:
        for path in sorted(folder.glob("[!_.]*")):
            if path.suffix.lower() in (".py", ".json"):
                try:
                    toolbox.add(load_file(path))
                except UsageError as error:
                    toolbox.problems.append(str(error))
    if not shared:
        items, problems = saved_items()
        toolbox.add([entry for item in items for entry in item.entries()])
        toolbox.problems += problems
    return toolbox


def load_file(path: Path) -> list[Entry]:
    return _current(path, as_script=False)[0]


def load_script(path: Path) -> tuple[list[Entry], list[int]]:
    """Leaves out top-level model calls, and also gives their lines."""
    return _current(path, as_script=True)


def _current(path: Path, as_script: bool) -> tuple[list[Entry], list[int]]:
    try:
        stat = path.stat()
    except OSError as error:
        raise UsageError(f"{path.name}: {error.strerror}") from None
    with _loading:
        loaded = _load(path.absolute(), (stat.st_mtime_ns, stat.st_size), as_script)
    if isinstance(loaded, str):
        raise UsageError(loaded)
    return loaded


@cache
def _load(path: Path, _version: tuple[int, int], as_script: bool) -> tuple[list[Entry], list[int]] | str:
    """The entries, or what went wrong: a broken file must not be run again on every click."""
    try:
        if path.suffix.lower() == ".py":
            source = decode_source(path.read_bytes())
            script = read_script(source) if as_script else Tutorial(source, [])
            for_export = hide_keys_in_code(script.source)
            return list(entries_in(run_source(script.source, str(path)), for_export)), script.skipped
        return [Entry(item) for item in parse_definitions(path.read_text(encoding="utf-8-sig"))], []
    except UsageError as error:
        return f"{path.name}: {error}"
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        return f"{path.name}{f':{lines[-1]}' if lines else ''}: {type(error).__name__}: {error}"
