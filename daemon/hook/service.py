"""The daemon's end of the hook: one message in, and one line out."""

import time
from collections.abc import Hashable, Mapping
from pathlib import Path

import anyio
import msgspec
from cachetools import LRUCache

from ...stores.base.refusal import Refusal
from ...stores.base.repository import counterpart
from ...stores.base.runtime import Runtime, Store
from ...stores.base.settings import Session
from ...stores.base.text import quoted
from ..cli.hosts.catalog import ALIASES, HOSTS
from ..cli.hosts.server_entry import installed_entry
from ..relay.frames import OVERSIZED, REFUSED, read_attach_hello
from ..settings import find_root, open_session
from .agent import Agent
from .dialects import DIALECTS, Json
from .message import HostMessage, read_message

_MOST_CONVERSATIONS = 200


class _Agents(Store):
    def __init__(self) -> None:
        self.known = LRUCache[Hashable, Agent](_MOST_CONVERSATIONS)


async def answer_hook(runtime: Runtime, hello: bytes, line: bytes) -> bytes:
    """What the hook is to print, which may be nothing, or a refusal."""
    try:
        reply = None if line.startswith(OVERSIZED) else await _reply(runtime, hello, line)
    except Refusal as refusal:
        return REFUSED + refusal.one_line.encode(errors="replace")
    return msgspec.json.encode(reply) if reply else b""


async def _reply(runtime: Runtime, hello: bytes, line: bytes) -> Json | None:
    env, cwd, flags = read_attach_hello(hello)
    gone_at = anyio.current_time() + float(flags["gone_at"]) - time.time()
    host = ALIASES.get(flags["host"], flags["host"])
    if host not in DIALECTS:
        hosts = ", ".join(DIALECTS)
        raise Refusal("unknown_host", f"There is no hook for {quoted(host)}, only for {hosts}.")
    message = read_message(line)
    if message.moment(DIALECTS[host]) is None:
        return None
    agents = runtime.store((_Agents,), _Agents).known
    key = (host, message.conversation if any(message.conversation) else cwd)
    if key not in agents or not agents[key].root.is_dir():
        session = _session(host, env, cwd, message)
        if session is None:
            return None
        agents[key] = Agent(runtime, session, DIALECTS[host])
    return await agents[key].reply(message, gone_at)


def _session(host: str, env: Mapping[str, str], cwd: str, message: HostMessage) -> Session | None:
    """The session that the host's server has: a history turned off in its entry stays off."""
    project = find_root(env, cwd, None)
    folders = message.workspace_roots or [message.cwd or cwd]
    # The hook runs where the server does, though the agent may be in a worktree by now.
    if not (project and any(_leads_to(project, Path(folder)) for folder in folders)):
        project = find_root(env, folders[0], None)
    if project is None:
        return None
    entry = installed_entry(HOSTS[host], project, env)
    return open_session({**env, **entry.env}, str(project), str(project), entry.tools)


def _leads_to(project: Path, folder: Path) -> bool:
    return folder.is_relative_to(project) or counterpart(project, folder) is not None
