"""MCP servers, over stdio or HTTP, through langchain.mcp."""

import asyncio
import importlib
from contextlib import suppress
from typing import Any

from langchain_core.messages import ToolCall
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from toolwire import background
from toolwire.i18n import _
from toolwire.policy import UsageError
from toolwire.record import Json, Outcome
from toolwire.toolbox.mcp_config import filled, masker_for
from toolwire.wire.values import content_text, dumps, storable

_CONNECT_SECONDS = 60
_connected: dict[str, tuple[Any, dict[str, BaseTool]]] = {}


async def _tools(server: Json) -> dict[str, BaseTool]:
    key = dumps(server)
    if key not in _connected:
        try:
            config = {"mcpServers": {"server": filled(server)}}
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
    return masker_for(server).error(storable(f"{type(error).__name__}: {error}"))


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
    return "raised" if message.status == "error" else "returned", masker_for(server).text(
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
