"""A tool or a schema, and how to find them in Python source."""

import copy
import inspect
import sys
import types
import warnings
import zlib
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from langchain_core.language_models import BaseChatModel, FakeListChatModel
from langchain_core.messages import ToolCall
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel
from typing_extensions import is_typeddict

from toolwire.record import Json, Outcome

warnings.filterwarnings("ignore", message=".* is in beta")  # as_tool and langchain.mcp say so when used


@dataclass(frozen=True)
class Entry:
    definition: Json  # name, description, parameters
    tool: BaseTool | None = None
    make: Callable[[BaseChatModel], BaseTool] | None = None  # for a tool that uses the run's model
    run: Callable[[ToolCall], Awaitable[tuple[Outcome, str]]] | None = None  # for one that runs outside this process
    schema: type[BaseModel] | None = None
    asks_first: bool = False
    source: str = ""  # the Python that defines it
    symbol: str = ""  # its name there
    stands_in: bool = False  # that Python only runs the calls; the definition is what gets bound

    @property
    def name(self) -> str:
        return str(self.definition["name"])

    @property
    def runnable(self) -> bool:
        return any(way is not None for way in (self.tool, self.make, self.run))

    def bindable(self) -> Any:
        """What LangChain is handed. A definition is copied, because strict mode edits it in place."""
        return self.schema or copy.deepcopy(self.definition)

    def as_output_schema(self) -> type[BaseModel] | Json:
        """For with_structured_output, where a plain JSON Schema is the one form that every method takes."""
        described = {"description": self.definition["description"]} if "description" in self.definition else {}
        return self.schema or {**copy.deepcopy(self.definition["parameters"]), "title": self.name, **described}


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
        elif own and is_typeddict(value):
            with suppress(Exception):  # it may be a graph's state, which has no JSON Schema
                yield Entry(defined(value), source=source, symbol=symbol)
        elif own and _makes_a_tool(value):
            yield Entry(defined(value(FakeListChatModel(responses=[""]))), make=value, source=source, symbol=symbol)
