"""A real MCP server: over stdio, or over HTTP on the port that is given."""

import os
import sys

from fastmcp import FastMCP

server = FastMCP("samples")


@server.tool
def shout(words: str) -> str:
    """Repeat the words in capitals."""
    return words.upper()


@server.tool
def spill() -> str:
    """Raise, and name the token."""
    raise ValueError(f"bad token {os.environ.get('SHOP_TOKEN')}")


if sys.argv[1:]:
    server.run("http", host="127.0.0.1", port=int(sys.argv[1]), show_banner=False)
else:
    server.run(show_banner=False)
