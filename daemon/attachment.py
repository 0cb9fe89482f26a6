"""Serving one host, from its first frame to its last."""

import anyio
from mcp.server.lowlevel import NotificationOptions

from ..stores.base.runtime import Runtime
from ..stores.base.settings import Session
from .mcp_server import build_server
from .notices import Notices
from .wire import Wire


async def serve_host(runtime: Runtime, session: Session, wire: Wire) -> None:
    server = await build_server(runtime, session, text_only=True)
    notices = Notices(runtime, session, server, wire)
    changing = NotificationOptions(tools_changed=True, prompts_changed=True)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(wire.close_when_cancelled)
        tasks.start_soon(notices.follow_toolsets)
        tasks.start_soon(notices.follow_resources)
        await server.run(wire, wire, server.create_initialization_options(changing))
        tasks.cancel_scope.cancel()
