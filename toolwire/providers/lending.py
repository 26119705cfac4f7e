"""What a borrower may see of a lent provider's responses: nothing about the lender's key or account."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from toolwire.record import Request
from toolwire.wire.network import Incoming, Upstream

_HARMLESS_HEADERS = ("content-type", "date", "retry-after")
_WITHHELD = (
    b'{"error": {"message": "The lent key was refused. Toolwire withheld the reply, which may quote that key."}}'
)


def on_loan(upstream: Upstream, charge: Callable[[], None] = lambda: None) -> Upstream:
    async def withheld() -> AsyncIterator[bytes]:
        yield _WITHHELD

    @asynccontextmanager
    async def send(request: Request) -> AsyncIterator[Incoming]:
        charge()
        async with upstream(request) as incoming:
            headers = {name: value for name, value in incoming.headers.items() if name.lower() in _HARMLESS_HEADERS}
            yield Incoming(incoming.status, headers, withheld() if incoming.status in (401, 403) else incoming.body)

    return send
