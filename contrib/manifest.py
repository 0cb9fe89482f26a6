"""`python -m contrib.manifest` prints what the relay answers while no daemon is there.

It is recorded from the server itself, so it holds whatever the SDK adds to a result.
"""

import json
import tempfile
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import anyio
import mcp_types as types
import trio.testing
from groundwire.daemon.relay.stand_in import LISTS, RESOURCES
from groundwire.daemon.server.connection import serve_host
from groundwire.daemon.server.wire import Wire
from groundwire.stores.base.runtime import Runtime, open_runtime
from groundwire.stores.base.settings import Session, Settings
from groundwire.tools.registry import TOOLSETS, toolset
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

Json = dict[str, Any]


async def manifest(home: Path) -> Json:
    settings = Settings(home=home, vendor=home / "vendor", offline=True)
    async with open_runtime(settings, watching=False) as runtime:
        recorded: Json = {
            "handshake": {r: await _results(runtime, r) for r in HANDSHAKE_PROTOCOL_VERSIONS},
            "enveloped": {r: await _results(runtime, r) for r in MODERN_PROTOCOL_VERSIONS},
            "toolsets": {},
        }
        for name in TOOLSETS:
            results = await _results(runtime, max(HANDSHAKE_PROTOCOL_VERSIONS), name)
            lists = {field: results[method][field] for method, field in LISTS.items()}
            recorded["toolsets"][name] = {"instructions": toolset(name).instructions, **lists}
    return recorded


async def _results(runtime: Runtime, revision: str, *toolsets: str) -> Json:
    """By method. The relay composes the instructions, so they are left empty."""
    session = Session(settings=runtime.settings, root=None, env={}, toolsets=toolsets)
    if revision in MODERN_PROTOCOL_VERSIONS:
        meta = {types.PROTOCOL_VERSION_META_KEY: revision, types.CLIENT_CAPABILITIES_META_KEY: {}}
        requests: Json = {key: {"_meta": meta} for key in ("server/discover", RESOURCES, *LISTS)}
    else:
        client = {"name": "manifest", "version": "1"}
        hello: Json = {"protocolVersion": revision, "capabilities": {}, "clientInfo": client}
        requests = {"initialize": hello, **{key: {} for key in LISTS}}
    async with _client(runtime, session) as ask:
        results = {method: await ask(method, params) for method, params in requests.items()}
    next(iter(results.values()))["instructions"] = ""
    return results


@asynccontextmanager
async def _client(
    runtime: Runtime, session: Session
) -> AsyncGenerator[Callable[[str, Json], Awaitable[Json]]]:
    ours, theirs = map(Wire, trio.testing.memory_stream_pair())

    async def ask(method: str, params: Json) -> Json:
        request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
        await ours.write_line(json.dumps(request).encode())
        return json.loads(await ours.read_line() or b"")["result"]

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(serve_host, runtime, session, theirs)
        yield ask
        tasks.cancel_scope.cancel()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(anyio.run(manifest, Path(folder), backend="trio"), indent=1))
