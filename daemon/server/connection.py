"""Serving one host, from its first frame to its last."""

import anyio
from mcp.server.lowlevel import NotificationOptions
from mcp.server.runner import serve_dual_era_loop, serve_loop

from ...stores.base.runtime import Runtime
from ...stores.base.settings import Session
from .attachment import Attachment
from .handlers import build_server
from .notifications import Notifier
from .wire import Wire


async def serve_host(runtime: Runtime, session: Session, wire: Wire) -> None:
    with Attachment(runtime, session) as attachment:
        await _serve(attachment, wire)


async def _serve(attachment: Attachment, wire: Wire) -> None:
    server = await build_server(attachment, wire.add_structured)
    notifier = Notifier(attachment, server, wire)
    changing = NotificationOptions(tools_changed=True, prompts_changed=True)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(wire.close_when_cancelled)
        tasks.start_soon(notifier.follow_toolsets)
        tasks.start_soon(notifier.follow_resources)
        # The loop that tells the eras apart passes every message through one more task.
        serve = serve_loop if await wire.opens_with_handshake() else serve_dual_era_loop
        options = server.create_initialization_options(changing)
        await serve(server, wire, wire, lifespan_state=None, init_options=options)
        tasks.cancel_scope.cancel()
