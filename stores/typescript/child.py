"""One oracle process, kept in step with the disk.

The process does its own reading, and each reply names the paths that it relied on. They join the
footprint of a `Live`. A reload reads nothing: it only moves the paths that changed to a list of
suspects, which the next request hands to the process to look at again.
"""

import contextlib
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import anyio
import msgspec

from ...watchers.footprint import Reader, signature
from ..base.json_lines import Crashed, JsonLines, open_json_lines
from ..base.refusal import Refusal
from ..base.runtime import Runtime
from ..base.text import clip, nearest
from .inventory import Inventory, Sources
from .model import Overlays

REQUEST_SECONDS = 120

_MAIN = Path(__file__).with_name("oracle") / "main.mjs"
# Large projects need the high ceiling, under which V8 would keep thrice as much garbage as data.
_NODE_FLAGS = ("--max-old-space-size=8192", "--heap-growing-percent=40", "--max-semi-space-size=16")


class Answered(NamedTuple):
    result: Any
    saved: int
    """The state of the disk that it is true of."""


class _Refused(msgspec.Struct, frozen=True):
    reason: str
    message: str
    details: dict[str, Any]


class _Reply(msgspec.Struct, frozen=True):
    examined: list[str]
    saved: int
    versions: list[str]
    result: msgspec.Raw = msgspec.Raw(b"null")
    refusal: _Refused | None = None


class OracleChild:
    def __init__(
        self,
        runtime: Runtime,
        top: Path,
        node: str,
        env: Mapping[str, str],
        on_change: Callable[[], None],
    ) -> None:
        """`on_change` is called when a path that the compiler relies on may have changed."""
        self.versions: list[str] = []
        """Those of the compilers that it has loaded: packages of a monorepo may differ."""
        self.saved = 0
        """Grows with each change on disk that the compiler has taken in."""
        self.modified = 0.0
        """When the newest of the project's own files and folders was written."""
        self.inventory = Inventory(runtime, top, env, on_change)
        self.pid: int | None = None
        self.env = env
        self._runtime = runtime
        self._top = top
        self._on_change = on_change
        self._turn = anyio.Semaphore(1, fast_acquire=True)
        self._ended = anyio.Event()
        self._suspects: set[str] = set()
        self._examining: set[str] = set()
        self._written: dict[str, float] = {}
        self._sent: Sources | None = None
        self._reader = Reader()
        self._live = runtime.live(self._reload, watchable=self._is_own)
        self._started = anyio.Event()
        self._process: JsonLines | None = None
        self._life = runtime.flight(lambda: self._run([node, *_NODE_FLAGS, _MAIN, top], env))

    @property
    def ended(self) -> bool:
        return self._ended.is_set()

    def end(self) -> None:
        self._ended.set()

    async def close(self) -> None:
        """End the process, and wait until it has gone."""
        self.end()
        with contextlib.suppress(Refusal):  # It never started, which `ask` has said.
            await self._life.wait()

    async def is_in_step(self) -> bool:
        """Whether `saved` is the state of the disk now, so that what was answered of it holds."""
        sources = await self.inventory.current()
        await self._live.current()
        is_behind = self._suspects or self._examining or sources is not self._sent
        return not is_behind and self._turn.value > 0

    async def ask(
        self,
        root: Path,
        op: str,
        params: object,
        overlays: Overlays,
        into: Any,
        *,
        checked: bool = False,
    ) -> Answered:
        """A caller that is cancelled while it waits its turn costs nothing. After that, it leaves
        the exchange to finish, and the compiler warm.

        `checked` says that an earlier request of the same call has looked at the disk.
        """
        await self._turn.acquire()
        request = {"root": str(root), "op": op, "params": params, "overlays": overlays}
        reply = await self._runtime.flight(lambda: self._exchange(request, checked)).wait()
        if reply.refusal:
            raise _as_refusal(reply.refusal)
        return Answered(msgspec.json.decode(reply.result, type=into), reply.saved)

    async def _run(self, argv: list[str | Path], env: Mapping[str, str]) -> None:
        try:
            async with (
                open_json_lines(argv, cwd=self._top, env=env) as process,
                anyio.create_task_group() as tasks,
            ):
                self._process, self.pid = process, process.child.process.pid
                self._started.set()
                tasks.start_soon(self._await_exit, process)
                await self._ended.wait()
                tasks.cancel_scope.cancel()
        finally:
            self._live.close()
            self.inventory.close()
            self._started.set()
            self.end()

    async def _await_exit(self, process: JsonLines) -> None:
        await process.child.process.wait()
        self.end()

    async def _exchange(self, request: Mapping[str, object], checked: bool) -> _Reply:
        try:
            await self._started.wait()
            if self._sent is None or not checked:
                await self.inventory.current()
                await self._live.current()
            suspects = self._examining = self._examining | self._suspects
            self._suspects = set()
            request = {**request, "suspects": suspects, **self._news_of(self.inventory.latest())}
            began = time.time_ns()
            with anyio.move_on_after(REQUEST_SECONDS):
                reply = await self._converse(request)
                self._adopt(reply, began)
                return reply
            self.end()
            raise Refusal(
                "compiler_timeout",
                f"The compiler gave no answer in {REQUEST_SECONDS} s and was stopped. "
                "`tsc --generateTrace` shows which types are slow.",
            ).for_now()
        finally:
            self._turn.release()

    def _news_of(self, sources: Sources) -> dict[str, object]:
        """The lists that the process does not have yet. It is taken to have them afterwards."""
        sent, self._sent = self._sent, sources
        news: dict[str, object] = {}
        if sources is not sent:
            news["ignored"] = list(filter(str.isprintable, sources.ignored))
            if sent is None or sources.readable != sent.readable:
                news["files"] = sources.readable
        return news

    async def _converse(self, request: object) -> _Reply:
        if self._process is None:
            await self._life.wait()  # It raises the reason.
            raise Crashed("it never started")
        try:
            return await self._process.ask(request, _Reply)
        except Crashed:
            self.end()
            await self._life.wait()
            raise

    def _adopt(self, reply: _Reply, began: int) -> None:
        self.saved, self.versions = reply.saved, reply.versions
        self._reader.adopt(began, read=reply.examined)
        self._examining = set()
        for path in filter(self._is_own, reply.examined):
            self._written[path] = seen[3] / 1e9 if (seen := signature(path)) else 0
        if reply.examined:
            self.modified = max(self._written.values(), default=0)
            self._live.extended()

    async def _reload(self, reader: Reader, _: None) -> None:
        reader.carry()
        self._reader = reader
        self._suspects |= reader.changed
        if reader.changed:
            self._on_change()

    def _is_own(self, path: str) -> bool:
        """Installed packages are checked on each call like all else, but are never watched."""
        below = f"{path}/".removeprefix(f"{self._top}/")
        return not below.startswith("/") and "node_modules/" not in below


def _as_refusal(refused: _Refused) -> Refusal:
    """The process lists the names that there are; the nearest of them are worth showing."""
    details = dict(refused.details)
    if (names := details.pop("names", None)) is not None:
        details["suggestions"] = [clip(name, 120) for name in nearest(details.pop("wanted"), names)]
    return Refusal(refused.reason, refused.message, **details)
