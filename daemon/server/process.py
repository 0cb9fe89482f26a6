"""The daemon: it serves its socket until it is stopped, idle, upgraded or out of reach."""

import contextlib
import gc
import os
import shutil
import socket
from collections.abc import Sequence
from pathlib import Path

import anyio
import msgspec
import structlog
import trio

from ...stores.base.refusal import Refusal
from ...stores.base.runtime import Runtime, open_runtime
from ...stores.base.settings import Session, Settings
from ...stores.base.stamp import timestamp
from ...tools.call import Call
from ...tools.following import follow
from ...tools.registry import TOOLSETS, toolset
from ...watchers.footprint import signature
from ..descriptors import allow_descriptors
from ..logs import log_to_file
from ..paths import was_upgraded
from ..relay.frames import HEARTBEAT_SECONDS, REFUSED, WELCOME, read_attach_hello
from ..relay.launch import PID, SOCKET
from ..settings import open_session
from ..signals import cancel_on_signals
from .attachment import Attachment
from .connection import serve_attached
from .retention import IDLE_SECONDS, release_projects
from .status import AttachedHost, Report
from .wire import Wire

log = structlog.get_logger()

_TICK_SECONDS = 1
_ALLOCATIONS_PER_COLLECTION = 10_000


def run_daemon(
    folder: str,
    descriptors: Sequence[int],
    settings: Settings,
    *,
    on_demand: bool,
    projects: Sequence[Session] = (),
) -> None:
    """Serve on the lock and listening socket that `launch.claim` gave."""
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    os.chdir(settings.home)
    allow_descriptors()
    with contextlib.suppress(OSError):  # It only serves to stop a daemon that hangs.
        Path(folder, PID).write_text(str(os.getpid()), "ascii")
    log_to_file(str(settings.home), echo=not on_demand)
    # What the imports made lives for ever, and need not be traced by every collection.
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    gc.enable()

    async def serve() -> None:
        async with open_runtime(settings) as runtime:
            await Daemon(runtime, folder, on_demand=on_demand).serve(descriptors[1], projects)

    anyio.run(serve, backend="trio")
    if was_upgraded() and not on_demand:  # A failure, so that a service manager starts it again.
        raise Refusal("upgraded", "groundwire was upgraded. Run `groundwire serve` again.")


async def _beat(wire: Wire) -> None:
    while True:
        await anyio.sleep(HEARTBEAT_SECONDS)
        await wire.write_line(b"")


class Daemon:
    def __init__(self, runtime: Runtime, folder: str, *, on_demand: bool) -> None:
        self._runtime = runtime
        self._folder = folder
        self._on_demand = on_demand
        self._socket = os.path.join(folder, SOCKET)
        self._bound = signature(self._socket)
        self._started_at = timestamp()
        self._hosts: dict[Wire, tuple[Attachment, str]] = {}
        self._last_wanted = anyio.current_time()
        self._life = anyio.CancelScope()

    async def serve(self, descriptor: int, projects: Sequence[Session]) -> None:
        listener = trio.SocketListener(
            trio.socket.from_stdlib_socket(socket.socket(fileno=descriptor))
        )
        log.info("started", pid=os.getpid(), build=os.path.basename(self._folder))
        self._runtime.start(lambda: cancel_on_signals(self._life))
        self._runtime.start(self._end_when_unwanted)
        self._runtime.sessions += projects
        self._runtime.start(lambda: release_projects(self._runtime))
        self._runtime.start(lambda: self._take_up(projects))
        try:
            with self._life:
                await trio.serve_listeners(self._converse, [listener])  # pyright: ignore
        finally:
            if self._is_reachable():
                shutil.rmtree(self._folder, ignore_errors=True)
            log.info("stopped", pid=os.getpid())

    async def _take_up(self, projects: Sequence[Session]) -> None:
        for session in projects:
            await follow(Call(self._runtime, session))
        # Resuming imports every toolset, which the host that started us should not wait for.
        await anyio.sleep(_TICK_SECONDS / 2)
        for name in TOOLSETS:
            await anyio.lowlevel.checkpoint()
            if resume := toolset(name).resume:
                self._runtime.start(lambda resume=resume: resume(self._runtime))

    async def _end_when_unwanted(self) -> None:
        while (cause := self._cause_to_end()) is None:  # noqa: ASYNC110 (nothing signals these)
            await anyio.sleep(_TICK_SECONDS)
        log.info(cause)
        self._life.cancel()

    def _cause_to_end(self) -> str | None:
        now = anyio.current_time()
        if not self._is_reachable():
            return "socket removed"
        if was_upgraded() and not any(wire.is_busy for wire in self._hosts):
            return "upgraded"  # Each relay starts or finds the new code's daemon at its next call.
        if self._hosts or any(s.keeps_daemon() for s in self._runtime.stores.values()):
            self._last_wanted = now
        return "idle" if self._on_demand and now - self._last_wanted > IDLE_SECONDS else None

    def _is_reachable(self) -> bool:
        """With its socket deleted a daemon only keeps the lock from one that would work."""
        now = signature(self._socket)
        return now is not None and self._bound is not None and now[1] == self._bound[1]

    async def _converse(self, stream: trio.SocketStream) -> None:
        wire = Wire(stream)
        try:
            verb, _, payload = (await wire.read_line() or b"").partition(b" ")
            if verb == b"attach":
                await self._attach(wire, payload)
            elif verb == b"hook":
                await self._answer_hook(wire, payload)
            elif verb == b"status":
                await wire.write_line(msgspec.json.encode(self._report()))
        except Exception:
            log.exception("connection failed")

    async def _answer_hook(self, wire: Wire, hello: bytes) -> None:
        from ..hook.service import answer_hook  # No host's handshake should wait for the import.

        self._last_wanted = anyio.current_time()
        if message := await wire.read_line():
            await wire.write_line(await answer_hook(self._runtime, hello, message))

    async def _attach(self, wire: Wire, hello: bytes) -> None:
        try:
            env, cwd, flags = read_attach_hello(hello)
            session = open_session(env, cwd, **flags)
        except Refusal as refusal:
            await wire.write_line(REFUSED + refusal.one_line.encode())
            return
        attachment = Attachment(self._runtime, session)
        self._hosts[wire] = (attachment, timestamp())
        log.debug("attached", root=str(session.root))
        try:
            with attachment:
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(_beat, wire)
                    await serve_attached(attachment, wire, WELCOME)
                    tasks.cancel_scope.cancel()
        finally:
            del self._hosts[wire]
            self._last_wanted = anyio.current_time()

    def _report(self) -> Report:
        import psutil

        def memory(process: psutil.Process) -> int:
            try:
                return sum(p.memory_info().rss for p in (process, *process.children(True)))
            except psutil.Error:  # It has just ended.
                return 0

        runtime, process = self._runtime, psutil.Process()
        sources = [row for store in list(runtime.stores.values()) for row in store.status()]
        return Report(
            pid=process.pid,
            build=os.path.basename(self._folder),
            started_at=self._started_at,
            on_demand=self._on_demand,
            memory_bytes=process.memory_info().rss,
            children={child.pid: memory(child) for child in process.children()},
            threads=process.num_threads(),
            descriptors=process.num_fds(),
            watches=runtime.watches.count,
            hosts=[
                AttachedHost(
                    root=host.session.root and str(host.session.root),
                    client=wire.client,
                    since=since,
                    calls=wire.calls,
                )
                for wire, (host, since) in self._hosts.items()
            ],
            sources=sources,
            problems=[
                f"Watching {what} failed: {cause}. Answers stay fresh, because every call checks "
                "the disk, but changes are noticed later. On Linux, raise "
                "fs.inotify.max_user_watches and max_user_instances."
                for what, cause in runtime.watches.failures.items()
            ],
        )
