"""The life of one compiler process: starting it, replacing it, and releasing it.

One process serves all the packages of a workspace. It is released when it has been idle, or when
too many others have been used since.
"""

import contextlib
from collections.abc import Awaitable, Callable, Collection, Mapping
from pathlib import Path
from typing import TypeVar

import anyio

from ...watchers.flight import Bell
from ..base.json_lines import Crashed
from ..base.node import Node
from ..base.refusal import Refusal
from ..base.repository import lies_in
from ..base.runtime import Runtime, Store
from ..base.stamp import Stamp, timestamp
from .child import OracleChild

IDLE_SECONDS = 15 * 60

# Work in the background waits for a pause in the calls, which it would otherwise hold up.
_QUIET_SECONDS = 0.3
# Refusals that are about the compiler rather than the question, and so belong in `status`.
_TROUBLES = {
    "broken_typescript",
    "compiler_crashed",
    "compiler_timeout",
    "no_node",
    "no_typescript",
    "unsupported_typescript",
}

T = TypeVar("T")
Work = Callable[[OracleChild], Awaitable[T]]


class Supervisor(Store):
    def __init__(self, runtime: Runtime, top: Path, node: Node) -> None:
        self.top = top
        self.env: Mapping[str, str] = {}
        """The environment of the host that is calling."""
        self.problem: str | None = None
        self.changes = 0
        """Counts the changes on disk, and the new processes, that may alter an answer."""
        self.releases = 0
        self.stirred = Bell()
        """Rings when either count grows."""
        self.trying = anyio.Lock()
        """Held through a check of unsaved text, since the process keeps the work of only one."""
        self._runtime = runtime
        self._node = node
        self._child: OracleChild | None = None
        self._calls = 0
        self._last_call = 0.0

    @property
    def pid(self) -> int | None:
        return self._child.pid if self._child and not self._child.ended else None

    def stamp(self) -> tuple[Stamp, str] | None:
        """The stamp of the latest answer and its version, once a compiler has been loaded."""
        child = self._child
        if child is None or not child.versions:
            return None
        stamp = Stamp(
            subject="typescript",
            source="compiler",
            state="live",
            revision=", ".join(child.versions),
            as_of=timestamp(child.modified or None),
        )
        return stamp, f"{child.pid}:{child.saved}"

    async def call(self, work: Work[T]) -> T:
        """Do a caller's work, starting the compiler if need be, and once more if that crashes."""
        self._calls += 1
        try:
            result = await self._surviving(work, self.env)
        except Refusal as refusal:
            self.problem = refusal.message if refusal.reason in _TROUBLES else None
            raise
        finally:
            self._calls -= 1
            self._last_call = anyio.current_time()
            self._make_room()
        self.problem = None
        return result

    async def in_background(self, work: Work[object]) -> None:
        """Work that nobody waits for. What goes wrong is kept for `status`."""
        child = self._child
        if child is None or child.ended:
            return
        try:
            await work(child)
        except Crashed as crash:
            if child is self._child:
                self.problem = f"The compiler stopped ({crash}). The next call starts another."
        except Refusal as refusal:
            if refusal.reason != "compiler_changed":
                self.problem = refusal.message
            elif child is self._child:
                child.end()
                self._running(child.env)

    async def quiet(self) -> None:
        """Wait until no call has been made for a moment."""
        while True:
            quiet_at = self._last_busy() + _QUIET_SECONDS
            if anyio.current_time() >= quiet_at:
                return
            await anyio.sleep_until(quiet_at)

    def is_wanted(self, projects: Collection[Path]) -> bool:
        return lies_in(self.top, projects) or any(lies_in(it, [self.top]) for it in projects)

    async def close(self) -> None:
        if child := self._release():
            # One that could not start has told its callers why.
            with contextlib.suppress(Refusal):
                await child.close()

    def _release(self) -> OracleChild | None:
        """End the process now. The next call starts another."""
        child, self._child = self._child, None
        if child:
            child.end()
        self.releases += 1
        self.stirred.ring()
        return child

    def _make_room(self) -> None:
        """Release the least recently used of those that are too many. A call is never cut short."""
        stores = self._runtime.stores.values()
        warm = [it for it in stores if isinstance(it, Supervisor) and it._is_running()]
        warm.sort(key=lambda it: (it._calls > 0, it._last_call))
        for supervisor in warm[: -self._runtime.settings.max_compilers]:
            if not supervisor._calls and supervisor is not self:
                supervisor._release()

    def _is_running(self) -> bool:
        return self._child is not None and not self._child.ended

    async def _surviving(self, work: Work[T], env: Mapping[str, str]) -> T:
        crashed = False
        while True:
            child = self._running(env)
            try:
                return await work(child)
            except Crashed as crash:
                if child.env != env and not child.versions:
                    continue  # It never got going in another host's environment.
                if crashed:
                    suspect = "NODE_OPTIONS" in env and not child.versions
                    remedy = (
                        "Check this host's NODE_OPTIONS"
                        if suspect
                        else "See whether `tsc` does too"
                    )
                    message = f"The compiler crashed twice ({crash}). {remedy}."
                    raise Refusal("compiler_crashed", message).for_now() from None
                crashed = True
            except Refusal as refusal:
                # Node forgets neither a module that loaded nor one that failed to.
                if refusal.reason in ("compiler_changed", "broken_typescript"):
                    child.end()
                if refusal.reason != "compiler_changed":
                    raise

    def _running(self, env: Mapping[str, str]) -> OracleChild:
        if self._child is None or self._child.ended:
            child = OracleChild(self._runtime, self.top, self._node.program, env, self._stir)
            self._child = child
            self._stir()
            self._make_room()
            self._runtime.start(lambda: self._release_when_idle(child))
        self._child.inventory.use(env)
        return self._child

    def _stir(self) -> None:
        self.changes += 1
        self.stirred.ring()

    async def _release_when_idle(self, child: OracleChild) -> None:
        while child is self._child:
            if anyio.current_time() >= self._last_busy() + IDLE_SECONDS:
                self._release()
                return
            with anyio.CancelScope(deadline=self._last_busy() + IDLE_SECONDS):
                await self.stirred.wait()

    def _last_busy(self) -> float:
        return anyio.current_time() if self._calls else self._last_call
