"""The team server: the `specs` toolset over Streamable HTTP, to callers who are not trusted.

It keeps nothing between requests, so any copy can answer any of them. Its one session has no
project, and is marked public so that the stores reach only what the operator chose.
"""

import logging
import math
import socket
import sys
from collections.abc import Mapping, Sequence

import anyio
import mcp_types as types
import msgspec
from hypercorn.config import Config
from hypercorn.trio import serve  # pyright: ignore[reportUnknownVariableType]
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...stores.base.refusal import Refusal
from ...stores.base.runtime import open_runtime
from ...stores.base.settings import Form, Session, Settings
from .. import VERSION
from ..descriptors import allow_descriptors
from ..logs import log_to_stderr
from ..server.attachment import Attachment
from ..server.handlers import build_server
from ..server.wire import error_frame
from ..signals import cancel_on_signals
from .connections import close_promptly
from .linger import Linger
from .throttle import Throttle

MCP_PATH = "/mcp"
HEALTH_PATH = "/health"
# No call to a specs tool comes near this, so it is far below the limit on stdio.
MAX_BODY_BYTES = 1024 * 1024

_BODY_SECONDS = 30
_DRAIN_SECONDS = 10
# Longer than load balancers keep an idle connection, so that they are the ones to close it.
_KEEP_ALIVE_SECONDS = 75
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_EVERY_ADDRESS = ("0.0.0.0", "[::]")
_REMEDIES = {
    421: "This server does not answer to that Host. Its operator can add --allow-host.",
    403: "This server does not answer that Origin. Its operator can add --allow-origin.",
}


class Hosting(msgspec.Struct, frozen=True, kw_only=True):
    """What the operator chose."""

    host: str
    """An IPv6 address is in brackets, as in a URL."""
    port: int
    allowed_hosts: Sequence[str]
    allowed_origins: Sequence[str]
    requests_per_minute: int
    """For each client. Zero is no limit."""
    proxies: int
    """How many proxies in front of us add to `X-Forwarded-For`."""
    form: Form = "json"


def serve_http(settings: Settings, env: Mapping[str, str], hosting: Hosting) -> None:
    """Serve until a signal, then let the calls in flight finish."""
    allow_descriptors()
    log_to_stderr()
    public = Session(
        settings=settings, root=None, env=env, toolsets=("specs",), form=hosting.form, public=True
    )
    anyio.run(_serve, public, hosting, _listen(hosting), backend="trio")


def _listen(hosting: Hosting) -> socket.socket:
    family = socket.AF_INET6 if hosting.host.startswith("[") else socket.AF_INET
    try:
        return socket.create_server((hosting.host.strip("[]"), hosting.port), family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        message = f"Cannot listen on {hosting.host}:{hosting.port}: {cause}. Choose another."
        raise Refusal("cannot_listen", message) from None


async def _serve(session: Session, hosting: Hosting, listener: socket.socket) -> None:
    url = f"http://{hosting.host}:{listener.getsockname()[1]}{MCP_PATH}"
    close_promptly()
    config = Config()
    config.bind = [f"fd://{listener.detach()}"]
    config.errorlog = logging.getLogger("hypercorn")
    config.include_server_header = False
    config.graceful_timeout = _DRAIN_SECONDS
    config.keep_alive_timeout = _KEEP_ALIVE_SECONDS

    async def until_signalled() -> None:
        with anyio.CancelScope() as scope:
            print(f"groundwire serves the specs at {url}", file=sys.stderr, flush=True)
            if hosting.host in _EVERY_ADDRESS and not hosting.allowed_hosts:
                print("Only localhost is answered until you add --allow-host.", file=sys.stderr)
            await cancel_on_signals(scope)

    async with open_runtime(session.settings) as runtime:
        server = await build_server(Attachment(runtime, session))
        sdk = StreamableHTTPSessionManager(server, stateless=True)
        async with sdk.run():
            app = _application(sdk.handle_request, hosting)
            await serve(app, config, shutdown_trigger=until_signalled, mode="asgi")  # pyright: ignore[reportArgumentType]


def _application(mcp: ASGIApp, hosting: Hosting) -> ASGIApp:
    # Load balancers probe by address and often, so health is outside the gate. It tells nothing.
    async def health(_: Request) -> Response:
        return JSONResponse({"ok": True, "name": "groundwire", "version": VERSION})

    cors = Middleware(
        CORSMiddleware,
        allow_origins=hosting.allowed_origins,
        allow_methods=["POST"],
        allow_headers=["*"],
        expose_headers=["Retry-After"],
    )
    app = Starlette(
        routes=[Route(HEALTH_PATH, health), Route(MCP_PATH, _Gate(mcp, hosting))],
        middleware=[cors] if hosting.allowed_origins else [],
    )
    # A redirect would repeat the Host header before it was checked.
    app.router.redirect_slashes = False
    return Linger(app)


class _Rejected(Exception):
    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        self._status, self._message, self._headers = status, message, headers

    def response(self, request: Request) -> Response:
        revision = request.headers.get("mcp-protocol-version")
        frame = error_frame(None, types.INVALID_REQUEST, self._message, revision)
        return JSONResponse(frame, self._status, self._headers)


class _Gate:
    """Lets a request through to the SDK once its Host, Origin, rate and size are all in order."""

    def __init__(self, app: ASGIApp, hosting: Hosting) -> None:
        self._app = app
        self._proxies = hosting.proxies
        rate = hosting.requests_per_minute
        self._throttle = Throttle(rate) if rate else None
        own = () if hosting.host in _EVERY_ADDRESS else (hosting.host,)
        names = (*_LOOPBACK, *own, *hosting.allowed_hosts)
        self._security = TransportSecurityMiddleware(
            TransportSecuritySettings(
                allowed_hosts=[name + port for name in names for port in ("", ":*")],
                allowed_origins=[
                    *(f"http://{name}{port}" for name in _LOOPBACK for port in ("", ":*")),
                    *hosting.allowed_origins,
                ],
            )
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            # First, so that a foreign page cannot use up its visitor's requests.
            if refused := await self._security.validate_request(request):
                raise _Rejected(refused.status_code, _REMEDIES[refused.status_code])
            self._count(request)
            unread: list[Message] = [{"type": "http.request", "body": await _body(request)}]
        except _Rejected as rejected:
            return await rejected.response(request)(scope, receive, send)
        except ClientDisconnect:
            return None

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send)

    def _count(self, request: Request) -> None:
        if self._throttle is None:
            return
        # Each proxy adds the address that it heard from. A client can write only the earlier ones.
        forwarded = ",".join(request.headers.getlist("x-forwarded-for")).split(",")
        peer = request.client.host if request.client else ""
        hops = [*filter(None, map(str.strip, forwarded)), peer]
        address = hops[-1 - self._proxies] if self._proxies < len(hops) else peer
        if wait := math.ceil(self._throttle.wait_for(address, anyio.current_time())):
            limit = f"{self._throttle.per_minute} requests a minute"
            message = f"Over the limit of {limit}. Try again in {wait} s."
            raise _Rejected(429, message, {"Retry-After": str(wait)})


async def _body(request: Request) -> bytes:
    too_large = _Rejected(413, "Over the limit of 1 MB for a request.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    with anyio.move_on_after(_BODY_SECONDS):
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise too_large
        return bytes(body)
    raise _Rejected(408, f"The request did not arrive within {_BODY_SECONDS} s.")
