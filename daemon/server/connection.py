"""Serving one host, from its first frame to its last."""

import anyio
from mcp.server.lowlevel import NotificationOptions
from mcp.server.runner import serve_dual_era_loop, serve_loop

from ...stores.base.runtime import Runtime
from ...stores.base.settings import Session
from ...tools.following import listed
from ...tools.registry import toolset
from ..instructions import must_ask_for_roots
from .attachment import Attachment
from .fixed_list import FixedList
from .handlers import build_server
from .notifications import Notifier
from .roots import Roots
from .wire import Wire


async def serve_host(runtime: Runtime, session: Session, wire: Wire) -> None:
    with Attachment(runtime, session) as attachment:
        await serve_attached(attachment, wire)


async def serve_attached(attachment: Attachment, wire: Wire, welcome: bytes | None = None) -> None:
    """A relay stands in for us until `welcome`, which is held back until we can answer at once."""
    names = await listed(attachment.call())
    for name in names:
        toolset(name)
    if welcome:
        await wire.write_line(welcome)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(wire.close_when_cancelled)
        notifier = Notifier(attachment, wire)
        tasks.start_soon(notifier.follow_toolsets, names)
        tasks.start_soon(notifier.follow_resources)
        handshake = await wire.peek_handshake()
        asks_for_roots = must_ask_for_roots(attachment.session, handshake)
        fixed_list = FixedList(attachment, wire, names)
        server = await build_server(
            attachment, wire.add_structured, fixed_list, asks_for_roots=asks_for_roots
        )
        notifier.join(server, Roots(attachment, server).ask if asks_for_roots else None)
        # The loop that tells the eras apart passes every message through one more task.
        loop = serve_dual_era_loop if handshake is None else serve_loop
        changing = NotificationOptions(tools_changed=True, prompts_changed=True)
        options = server.create_initialization_options(changing)
        await loop(server, wire, wire, lifespan_state=None, init_options=options)
        tasks.cancel_scope.cancel()
