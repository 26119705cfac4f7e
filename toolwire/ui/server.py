"""What the web server does around the pages: start-up, response headers, the visitor's cookie and the capture address."""

import asyncio
import hashlib
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from toolwire import classroom
from toolwire.i18n import _, speaking, terminal_language
from toolwire.ui import host
from toolwire.ui.door import app_address

_COOKIE, _YEAR = "toolwire_visitor", 365 * 24 * 3600
# Should any text ever be read as Markdown, its images still cannot call another host.
_POLICY = "img-src 'self' data: blob:; media-src 'self' data: blob:"


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    if room := classroom.current:
        with speaking(terminal_language()):
            print(f"\n  {_('Students open')}: {app_address(for_students=True)}\n  {_('Passcode')}: {room.passcode}")
            print(
                "  "
                + _("Teacher's link: {link}").format(
                    link=f"{app_address(for_students=False)}?teacher={room.teacher_token}"
                )
            )
            print("  " + _("The connection is not encrypted unless you put TLS in front."), flush=True)
    host.local_ollama()
    yield


def visitor_id() -> str:
    """Whose runs are whose on a shared app. Without the cookie, they last until the page is reloaded."""
    cookie = st.context.cookies.get(_COOKIE)
    if not isinstance(cookie, str) or len(cookie) < 32:
        cookie = st.session_state.setdefault("stand_in_for_cookie", secrets.token_hex())
    return hashlib.sha256(cookie.encode()).hexdigest()


def _security_headers(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.append("Content-Security-Policy", _POLICY)
                is_page = headers.get("content-type", "").startswith("text/html")
                if is_page and host.shared() and _COOKIE not in HTTPConnection(scope).cookies:
                    headers.append(
                        "Set-Cookie",
                        f"{_COOKIE}={secrets.token_hex()}; Path=/; HttpOnly; SameSite=Lax; Max-Age={_YEAR}",
                    )
            await send(message)

        await app(scope, receive, send_with_policy)

    return serve


def _capture(app: ASGIApp) -> ASGIApp:
    """Ahead of Streamlit's own middleware, which would compress and so buffer a stream."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith("/capture/"):
            await app(scope, receive, send)
            return
        if not host.engine_loaded().done():
            await asyncio.wrap_future(host.engine_loaded())
        await host.capture()(scope, receive, send)

    return serve


MIDDLEWARE = [Middleware(_capture), Middleware(_security_headers)]
