"""The tools and schemas on offer: those in the tools folders, and any that a run brings along."""

import copy
import inspect
import sys
import threading
import traceback
import types
import warnings
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel, FakeListChatModel
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel

from toolwire.folders import APP, data_folder
from toolwire.i18n import _
from toolwire.policy import UsageError
from toolwire.record import Json
from toolwire.toolbox.definitions import parse_definitions

_loading = threading.Lock()
warnings.filterwarnings("ignore", message="This API is in beta")  # as_tool says so each time that it is used


@dataclass(frozen=True)
class Entry:
    definition: Json  # name, description, parameters
    tool: BaseTool | None = None
    make: Callable[[BaseChatModel], BaseTool] | None = None  # for a tool that uses the run's model
    schema: type[BaseModel] | None = None
    source: str = ""  # the Python that defines it
    symbol: str = ""  # its name there

    @property
    def name(self) -> str:
        return str(self.definition["name"])

    @property
    def runnable(self) -> bool:
        return self.tool is not None or self.make is not None

    def bindable(self) -> Any:
        """What LangChain is handed. A definition is copied, because strict mode edits it in place."""
        return self.schema or copy.deepcopy(self.definition)

    def as_output_schema(self) -> type[BaseModel] | Json:
        """For with_structured_output, where a plain JSON Schema is the one form that every method takes."""
        described = {"description": self.definition["description"]} if "description" in self.definition else {}
        return self.schema or {**copy.deepcopy(self.definition["parameters"]), "title": self.name, **described}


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
    return toolbox


def load_file(path: Path) -> list[Entry]:
    try:
        stat = path.stat()
    except OSError as error:
        raise UsageError(f"{path.name}: {error.strerror}") from None
    with _loading:
        loaded = _load(path.absolute(), (stat.st_mtime_ns, stat.st_size))
    if isinstance(loaded, str):
        raise UsageError(loaded)
    return loaded


@cache
def _load(path: Path, _version: tuple[int, int]) -> list[Entry] | str:
    """The entries, or what went wrong: a broken file must not be run again on every click."""
    try:
        if path.suffix.lower() == ".py":
            source = decode_source(path.read_bytes())
            return list(entries_in(run_source(source, str(path)), source))
        return [Entry(item) for item in parse_definitions(path.read_text(encoding="utf-8-sig"))]
    except UsageError as error:
        return f"{path.name}: {error}"
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        return f"{path.name}{f':{lines[-1]}' if lines else ''}: {type(error).__name__}: {error}"


def run_source(source: str, file_name: str) -> Json:
    module = types.ModuleType(f"toolwire_tools_{zlib.crc32(file_name.encode(errors='replace')):x}")
    module.__file__ = file_name
    sys.modules[module.__name__] = module  # Pydantic looks forward references up there
    exec(compile(source, file_name, "exec"), vars(module))
    return vars(module)


def _makes_a_tool(value: Any) -> bool:
    if not inspect.isfunction(value):
        return False
    signature = inspect.signature(value)
    return list(signature.parameters) == ["model"] and "Tool" in str(signature.return_annotation)


def entries_in(namespace: Json, source: str) -> Iterator[Entry]:
    def defined(value: Any) -> Json:
        return dict(convert_to_openai_tool(value)["function"])

    for symbol, value in list(namespace.items()):
        if symbol.startswith("_"):
            continue
        own = getattr(value, "__module__", None) == namespace["__name__"]
        if isinstance(value, BaseTool):
            yield Entry(defined(value), tool=value, source=source, symbol=symbol)
        elif own and inspect.isclass(value) and issubclass(value, BaseModel) and not issubclass(value, BaseTool):
            yield Entry(defined(value), schema=value, source=source, symbol=symbol)
        elif own and _makes_a_tool(value):
            yield Entry(defined(value(FakeListChatModel(responses=[""]))), make=value, source=source, symbol=symbol)
