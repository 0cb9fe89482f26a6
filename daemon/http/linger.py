"""Ending an HTTP response safely while the request is still arriving."""

import contextlib

import anyio
import trio
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LINGER_SECONDS = 5


class Linger:
    """Discards what the application left unread of a request, before the response ends.

    Many clients write a whole body before they read. Were the connection closed on them, they
    would report a broken pipe and never see the refusal.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        read = anyio.Event()

        async def receiving() -> Message:
            message = await receive()
            if not message.get("more_body"):
                read.set()
            return message

        async def discard() -> None:
            while not read.is_set():
                await receiving()

        async def end() -> None:
            # A client that has its answer may hang up, and Hypercorn's close then races this send.
            with contextlib.suppress(trio.BusyResourceError):
                await send({"type": "http.response.body"})

        async def sending(message: Message) -> None:
            if message["type"] != "http.response.body" or message.get("more_body"):
                await send(message)
                return
            await send({**message, "more_body": True})
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(discard)
                with anyio.move_on_after(_LINGER_SECONDS):
                    await read.wait()
                await end()
                tasks.cancel_scope.cancel()

        await self._app(scope, receiving, sending)
