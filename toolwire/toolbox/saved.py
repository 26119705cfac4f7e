"""The user's own tools: one JSON file each in the data folder. Listing them runs no code and starts no server."""

import json
import keyword
import re
import uuid
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

from langchain_core.messages import ToolCall
from pydantic import BaseModel, Field, ValidationError

from toolwire import background
from toolwire.folders import data_folder, write_whole
from toolwire.i18n import _
from toolwire.policy import UsageError, check_length
from toolwire.providers.access import Access
from toolwire.record import Json, Outcome
from toolwire.toolbox import mcp
from toolwire.toolbox.definitions import parse_definitions
from toolwire.toolbox.entries import Entry
from toolwire.toolbox.keys import hide_keys_in_code, hide_shaped_keys
from toolwire.toolbox.mcp_config import needed_variables, read_servers
from toolwire.toolbox.pasted import call_in_child, inspect_source
from toolwire.toolbox.tutorial import read_tutorial
from toolwire.wire.masking import Masker

Kind = Literal["json", "python", "mcp"]


class SavedTool(BaseModel):
    definition: Json
    symbol: str = ""  # for Python that has code
    server: Json | None = None


class Item(BaseModel):
    format: Literal[1] = 1
    id: str = Field(default_factory=lambda: uuid.uuid4().hex, pattern="^[0-9a-f]{32}$")
    kind: Kind
    text: str  # as it was pasted
    result: str | None = None  # what a JSON tool always returns; None pauses the run for one
    trusted: bool = False  # an MCP server whose tools run without asking
    source: str = ""  # the part of the Python that runs
    skipped: list[int] = []  # the lines that do not
    tools: list[SavedTool] = []

    @property
    def names(self) -> list[str]:
        return [str(tool.definition["name"]) for tool in self.tools]

    @property
    def variables(self) -> list[str]:
        """Those that its servers read from the environment."""
        return needed_variables([tool.server for tool in self.tools])

    def entries(self) -> list[Entry]:
        return [self._entry(tool, name) for tool, name in zip(self.tools, self.names, strict=True)]

    def _entry(self, tool: SavedTool, name: str) -> Entry:
        symbol = re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII) + "_" * keyword.iskeyword(name)
        if tool.server:
            source = mcp.stand_in_source(symbol, name, tool.server)
            run = partial(mcp.call_server, tool.server)
            return Entry(
                tool.definition, run=run, asks_first=not self.trusted, source=source, symbol=symbol, stands_in=True
            )
        if tool.symbol:
            return Entry(
                tool.definition, run=partial(call_in_child, self.source), source=self.source, symbol=tool.symbol
            )
        if self.kind != "json" or self.result is None:
            return Entry(tool.definition)
        source = "from langchain_core.tools import StructuredTool\n"
        source += f"{symbol} = StructuredTool(name={name!r}, args_schema={{}}, func=lambda **_: {self.result!r})"
        return Entry(tool.definition, run=partial(_fixed, self.result), source=source, symbol=symbol, stands_in=True)


async def _fixed(result: str, _call: ToolCall) -> tuple[Outcome, str]:
    return "returned", result


def _folder() -> Path:
    return data_folder() / "toolbox"


def saved_items() -> tuple[list[Item], list[str]]:
    """The items, and what is wrong with the files that could not be read."""
    read = [_read(path, path.stat().st_mtime_ns) for path in sorted(_folder().glob("*.json"))]
    items = sorted((item for item in read if isinstance(item, Item)), key=lambda item: item.names)
    return items, [
        _("{path} is damaged or from a newer Toolwire. It is left as it is.").format(path=p)
        for p in read
        if isinstance(p, Path)
    ]


@lru_cache(maxsize=1024)
def _read(path: Path, _version: int) -> Item | Path:
    try:
        item = Item.model_validate_json(path.read_bytes())
        return item if item.names and item.id == path.stem else path
    except (ValidationError, KeyError, OSError):
        return path


def _require_local(access: Access) -> None:
    if access.shared:
        raise UsageError(_("This app is shared, so it keeps no tools and runs no pasted code."))


def save_item(item: Item, access: Access) -> Item:
    """Reads the text, which for Python and MCP means running it, and stores the result."""
    _require_local(access)
    check_length(item.text)
    item, masker = item.model_copy(), Masker(access.known_keys())
    others = [other for other in saved_items()[0] if other.id != item.id]
    if item.kind == "mcp":
        servers = read_servers(item.text, taken=[name for other in others for name in other.variables])
        item.text = json.dumps({"mcpServers": servers}, ensure_ascii=False, indent=2)
        item.tools = [
            SavedTool(definition=d, server=s) for name, s in servers.items() for d in mcp.list_definitions(name, s)
        ]
    elif item.kind == "python":
        item.text = hide_keys_in_code(masker.text(item.text))
        tutorial = read_tutorial(item.text)
        item.source, item.skipped = tutorial.source, tutorial.skipped
        item.tools = [SavedTool(**tool) for tool in inspect_source(item.source)]
    else:
        item.text, item.result = hide_shaped_keys(item.text), item.result and hide_shaped_keys(item.result)
        item.tools = [SavedTool(definition=definition) for definition in parse_definitions(item.text)]
    if not item.tools:
        raise UsageError(_("There is no tool in this."))
    taken = [name for other in others for name in other.names]
    if clash := next((name for name in item.names if name in taken or item.names.count(name) > 1), None):
        raise UsageError(_("You already have a tool named {name}. Rename one of them.").format(name=clash))
    item = masker.record(item)
    write_whole(_folder() / f"{item.id}.json", item.model_dump_json(indent=2))
    return item


def delete_item(item: Item, access: Access) -> None:
    _require_local(access)
    (_folder() / f"{item.id}.json").unlink(missing_ok=True)
    for server in filter(None, (tool.server for tool in item.tools)):
        background.submit(mcp.disconnect(server))


def copy_of(item: Item) -> Item:
    """Not yet saved. Its tools get new names, since two cannot share one."""
    names = "|".join(map(re.escape, item.names))
    pattern = (
        rf"(?<=def )({names})\b|(?<=class )({names})\b|(?<=tool\([\"'])({names})\b|(?<=\"name\": \")({names})(?=\")"
    )
    pasted = (
        json.dumps(parse_definitions(item.text), ensure_ascii=False, indent=2) if item.kind == "json" else item.text
    )
    return Item(kind=item.kind, text=re.sub(pattern, r"\g<0>_copy", pasted), result=item.result)
