"""`groundwire mcp --no-daemon`: one host, served by its own process."""

import os
import sys

import anyio
import trio

from ...stores.base.refusal import Refusal
from ...stores.base.runtime import open_runtime
from ...stores.base.settings import Session
from ..descriptors import allow_descriptors
from ..logs import log_to_stderr
from ..relay.launch import working_directory
from ..settings import open_session
from ..signals import cancel_on_signals
from .connection import serve_host
from .retention import release_projects
from .wire import Wire


def serve_stdio(flags: dict[str, str]) -> None:
    log_to_stderr()
    allow_descriptors()
    try:
        session = open_session(os.environ, working_directory(), **flags)
    except Refusal as refusal:
        print(f"groundwire: {refusal}", file=sys.stderr)
        sys.exit(2)
    # Whatever else writes to stdout now reaches stderr, and not the host.
    incoming, outgoing = os.dup(0), os.dup(1)
    os.dup2(2, 1)
    anyio.run(_serve, session, incoming, outgoing, backend="trio")


async def _serve(session: Session, incoming: int, outgoing: int) -> None:
    stream = trio.StapledStream(trio.lowlevel.FdStream(outgoing), trio.lowlevel.FdStream(incoming))
    async with open_runtime(session.settings) as runtime:
        with anyio.CancelScope() as scope:
            runtime.start(lambda: cancel_on_signals(scope))
            runtime.start(lambda: release_projects(runtime))
            await serve_host(runtime, session, Wire(stream))
