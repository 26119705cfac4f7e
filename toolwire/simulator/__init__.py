"""A provider that needs no key or network. It answers real LangChain clients from their request alone."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import httpx2

from toolwire.record import Reply, Request
from toolwire.simulator.dialects import DIALECTS, Dialect
from toolwire.simulator.encoding import encode
from toolwire.simulator.faults import FAULTS
from toolwire.simulator.refusals import refuse
from toolwire.simulator.replies import compose
from toolwire.wire.network import Incoming, Upstream
from toolwire.wire.request import Asked, read_request

__all__ = ["DIALECTS", "SIMULATOR_ADDRESS", "Dialect", "simulator"]

SIMULATOR_ADDRESS = "http://simulator.invalid"  # a name that can never resolve
_OUTAGES = {"refuse-connection": httpx2.ConnectError, "time-out": httpx2.ReadTimeout}


def simulator(dialect: Dialect, canned: Sequence[Reply] = (), fault: str | None = None, pace: float = 0) -> Upstream:
    """Answers with the canned replies while they last. `pace` is the pause before each chunk of a stream."""
    waiting = list(canned)
    broken = FAULTS.get(fault or "")

    def choose(asked: Asked) -> Reply:
        if waiting and waiting[0].body is not None:
            return waiting.pop(0)
        if refusal := refuse(asked, dialect):
            return refusal
        if waiting:
            return waiting.pop(0)
        return broken.reply if broken and broken.reply and broken.when(asked) else compose(asked, dialect)

    async def deliver(pieces: list[str]) -> AsyncIterator[bytes]:
        for piece in pieces:
            await asyncio.sleep(min(pace, 3 / len(pieces)))
            yield piece.encode()

    @asynccontextmanager
    async def send(request: Request) -> AsyncIterator[Incoming]:
        asked = read_request(request)
        reply = choose(asked)
        if reply.quirk in _OUTAGES:
            raise _OUTAGES[reply.quirk]("simulated")
        status, content_type, pieces = encode(reply, asked, dialect)
        yield Incoming(status, {"content-type": content_type, "server": "toolwire-simulator"}, deliver(pieces))

    return send
