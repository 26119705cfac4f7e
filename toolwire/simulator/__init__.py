"""A provider that needs no key or network. It answers real LangChain clients from their request alone."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from toolwire.record import Reply, Request
from toolwire.simulator.dialects import DIALECTS, Dialect
from toolwire.simulator.encoding import encode
from toolwire.simulator.refusals import refuse
from toolwire.simulator.replies import compose
from toolwire.wire.network import Incoming, Upstream
from toolwire.wire.request import read_request

__all__ = ["DIALECTS", "Dialect", "simulator"]


def simulator(dialect: Dialect, canned: Sequence[Reply] = (), pace: float = 0) -> Upstream:
    """Answers with the canned replies while they last. `pace` is the pause before each chunk of a stream."""
    waiting = list(canned)

    async def deliver(pieces: list[str]) -> AsyncIterator[bytes]:
        for piece in pieces:
            await asyncio.sleep(min(pace, 3 / len(pieces)))
            yield piece.encode()

    @asynccontextmanager
    async def send(request: Request) -> AsyncIterator[Incoming]:
        asked = read_request(request)
        reply = waiting.pop(0) if waiting else refuse(asked, dialect) or compose(asked, dialect)
        status, content_type, pieces = encode(reply, asked, dialect)
        yield Incoming(status, {"content-type": content_type, "server": "toolwire-simulator"}, deliver(pieces))

    return send
