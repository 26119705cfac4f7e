"""What the web server does around the pages: start-up and response headers."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from toolwire.ui import host

# Should any text ever be read as Markdown, its images still cannot call another host.
_POLICY = "img-src 'self' data: blob:; media-src 'self' data: blob:"


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    host.local_ollama()
    host.toolbox_loaded()
    yield


def _security_headers(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("Content-Security-Policy", _POLICY)
            await send(message)

        await app(scope, receive, send_with_policy)

    return serve


MIDDLEWARE = [Middleware(_security_headers)]
