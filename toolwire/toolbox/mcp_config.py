"""An MCP configuration as other clients write it, with its secrets swapped for variables."""

import os
import re
from collections.abc import Iterable
from itertools import count
from typing import Any

from toolwire.i18n import _
from toolwire.policy import UsageError
from toolwire.record import Json
from toolwire.toolbox.definitions import parse_object
from toolwire.toolbox.keys import Swap, is_secret, swap_secrets
from toolwire.wire.masking import SECRET_NAME, Masker
from toolwire.wire.values import dumps, mapping

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)\}")
_held: dict[str, str] = {}  # secrets that were pasted: in memory only


def read_servers(pasted: str, taken: Iterable[str] = ()) -> dict[str, Json]:
    """The servers by name. A secret becomes a `${VARIABLE}` that is not yet taken, so that it is never stored."""
    value = parse_object(pasted)
    value = mapping(mapping(value.get("mcp")).get("servers")) or value
    servers = mapping(value.get("mcpServers") or value.get("servers") or value)
    if any(key in servers for key in ("command", "url", "serverUrl")):
        servers = {"server": servers}
    if not servers:
        raise UsageError(_("No server was found. Paste JSON with mcpServers."))
    in_use = {*taken, *needed_variables(servers)}
    for name, written in servers.items():
        server = {"url" if key == "serverUrl" else key: item for key, item in mapping(written).items()}
        if not isinstance(server.get("command") or server.get("url"), str):
            raise UsageError(_("The server {name} needs a command or a url.").format(name=name))
        servers[name] = _withheld(server, "", _holder(name, in_use))
    return servers


def _holder(server_name: str, in_use: set[str]) -> Swap:
    def hold(label: str, secret: str) -> str:
        stem = re.sub(r"\W", "_", f"MCP_{server_name}_{label.strip('-') or 'key'}", flags=re.ASCII).upper()
        variable = next(name for n in count(1) if (name := stem if n == 1 else f"{stem}_{n}") not in in_use)
        in_use.add(variable)
        _held[variable] = secret
        return f"${{{variable}}}"

    return hold


def _withheld(value: Any, label: str, hold: Swap) -> Any:
    if isinstance(value, dict):
        return {key: _withheld(item, key, hold) for key, item in value.items()}
    if isinstance(value, list):
        items = [str(item) if isinstance(item, int | float) else item for item in value]
        return [_withheld(item, _flag(before, item), hold) for before, item in zip(["", *items], items, strict=False)]
    if isinstance(value, str | int) and is_secret(label, str(value)):
        return hold(label, str(value))
    return swap_secrets(_VARIABLE.sub(r"${\1}", value), label, hold) if isinstance(value, str) else value


def _flag(before: Any, argument: Any) -> str:
    """The option whose value the argument is, if any."""
    return str(before) if re.fullmatch(r"--?[\w-]+", str(before)) and not str(argument).startswith("--") else ""


def needed_variables(config: Any) -> list[str]:
    return list(dict.fromkeys(_VARIABLE.findall(dumps(config))))


def filled(value: Any) -> Any:
    """Raises KeyError for a variable that is not set."""
    if isinstance(value, str):
        return _VARIABLE.sub(lambda match: {**os.environ, **_held}[match[1]], value)
    if isinstance(value, dict):
        return {key: filled(item) for key, item in value.items()}
    return list(map(filled, value)) if isinstance(value, list) else value


def masker_for(server: Json) -> Masker:
    values = {name: _held.get(name) or os.environ.get(name, "") for name in needed_variables(server)}
    secrets = [
        v for name, v in values.items() if name.startswith("MCP_") or SECRET_NAME.search(name) or is_secret(name, v)
    ]
    return Masker([*secrets, *(secret.removeprefix("Bearer ") for secret in secrets)])
