"""MCP servers, over stdio or HTTP, through langchain.mcp."""

import asyncio
import importlib
import os
import re
from contextlib import suppress
from string import Template
from typing import Any

from langchain_core.messages import ToolCall
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from toolwire import background
from toolwire.i18n import _
from toolwire.policy import UsageError
from toolwire.record import Json, Outcome
from toolwire.toolbox.definitions import parse_object
from toolwire.wire.masking import SECRET_NAME, Masker
from toolwire.wire.values import content_text, dumps, mapping, storable

_CONNECT_SECONDS = 60
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_held: dict[str, str] = {}  # secrets that were pasted: in memory only
_connected: dict[str, tuple[Any, dict[str, BaseTool]]] = {}


def read_servers(pasted: str) -> dict[str, Json]:
    """The servers by name. A secret is swapped for `${VARIABLE}`, so that it is never stored."""
    value = parse_object(pasted)
    servers = mapping(value.get("mcpServers") or value.get("servers") or value)
    if "command" in servers or "url" in servers:
        servers = {"server": servers}
    if not servers:
        raise UsageError(_("No server was found. Paste JSON with mcpServers."))
    for name, server in servers.items():
        if not isinstance(mapping(server).get("command") or mapping(server).get("url"), str):
            raise UsageError(_("The server {name} needs a command or a url.").format(name=name))
        _withhold_secrets(name, server)
    return servers


def _withhold_secrets(name: str, server: Json) -> None:
    def held(label: str, secret: str) -> str:
        variable = re.sub(r"\W", "_", f"MCP_{name}_{label.strip('-')}", flags=re.ASCII).upper()
        if not secret or _VARIABLE.search(secret):
            return secret
        _held[variable] = secret
        return f"${{{variable}}}"

    def inline(text: str) -> str:
        text = re.sub(
            r"([\w-]{1,40})=([^&\s]+)",
            lambda m: f"{m[1]}={held(m[1], m[2])}" if SECRET_NAME.search(m[1]) else m[0],
            text,
        )
        return re.sub(r"(://[^/:@]{1,99}:)([^/@]{1,200})@", lambda m: f"{m[1]}{held('password', m[2])}@", text)

    for fields in (mapping(server.get("env")), mapping(server.get("headers")), server):
        for label, value in fields.items():
            if isinstance(value, str):
                fields[label] = held(label, value) if SECRET_NAME.search(label) and value != "oauth" else inline(value)
    if isinstance(arguments := server.get("args"), list):
        server["args"] = [
            held(before, str(value))
            if before.startswith("--") and "=" not in before and SECRET_NAME.search(before)
            else inline(str(value))
            for before, value in zip(["", *map(str, arguments)], arguments, strict=False)
        ]


def needed_variables(servers: dict[str, Json]) -> list[str]:
    return list(dict.fromkeys(_VARIABLE.findall(dumps(servers))))


def _filled(value: Any) -> Any:
    if isinstance(value, str):
        return _VARIABLE.sub(lambda match: Template(match[0]).substitute({**os.environ, **_held}), value)
    if isinstance(value, dict):
        return {key: _filled(item) for key, item in value.items()}
    return list(map(_filled, value)) if isinstance(value, list) else value


def _masker(server: Json) -> Masker:
    values = [
        _held.get(name) or os.environ.get(name, "")
        for name in needed_variables({"": server})
        if SECRET_NAME.search(name)
    ]
    return Masker([*values, *(value.removeprefix("Bearer ") for value in values)])


async def _tools(server: Json) -> dict[str, BaseTool]:
    key = dumps(server)
    if key not in _connected:
        try:
            config = {"mcpServers": {"server": _filled(server)}}
        except KeyError as missing:
            raise LookupError(f"the environment variable {missing} is not set") from None
        module = await asyncio.wrap_future(background.in_thread(lambda: importlib.import_module("langchain.mcp")))
        adapter = module.MCPAdapter(config)
        _connected[key] = adapter, {}
        _connected[key] = adapter, {tool.name: tool for tool in await adapter.list_tools()}
    return _connected[key][1] or {tool.name: tool for tool in await _connected[key][0].list_tools()}


async def disconnect(server: Json) -> None:
    if connection := _connected.pop(dumps(server), None):
        with suppress(Exception):
            await connection[0].client.close()


def _cause(error: BaseException, server: Json) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return _masker(server).error(storable(f"{type(error).__name__}: {error}"))


def list_definitions(name: str, server: Json) -> list[Json]:
    async def look() -> list[Json]:
        await disconnect(server)
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                return [convert_to_openai_tool(tool)["function"] for tool in (await _tools(server)).values()]
        except Exception:
            await disconnect(server)
            raise

    try:
        return background.submit(look()).result()
    except Exception as error:
        raise UsageError(
            _("Could not connect to {name}: {cause}").format(name=name, cause=_cause(error, server))
        ) from None


async def call_server(server: Json, call: ToolCall) -> tuple[Outcome, str]:
    try:
        message = await (await _tools(server))[call["name"]].ainvoke(call)
    except asyncio.CancelledError:
        background.submit(disconnect(server))  # it may be stuck, so the next call starts afresh
        raise
    except Exception as error:
        await disconnect(server)
        return "raised", f"Error: {_cause(error, server)}"
    return "raised" if message.status == "error" else "returned", _masker(server).text(
        storable(content_text(message.content))
    )


def stand_in_source(symbol: str, name: str, server: Json) -> str:
    """Python for an exported script: a tool that passes its calls on to the server."""
    return f"""import asyncio
import json
import os

from langchain.mcp import MCPAdapter  # pip install "langchain[mcp]"
from langchain_core.tools import StructuredTool


async def {symbol}_on_server(arguments):
    server = json.loads(os.path.expandvars({dumps(server)!r}))
    async with MCPAdapter({{"mcpServers": {{"server": server}}}}) as adapter:
        tools = {{tool.name: tool for tool in await adapter.list_tools()}}
        return "".join(block.get("text", "") for block in await tools[{name!r}].ainvoke(arguments))


{symbol} = StructuredTool(name={name!r}, args_schema={{}}, func=lambda **arguments: asyncio.run({symbol}_on_server(arguments)))
"""
