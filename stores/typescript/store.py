"""The oracle of one project, as a source: what it is made of, and following its errors."""

from collections.abc import Collection, Sequence
from pathlib import Path

from ..base.runtime import Runtime, SourceStatus
from ..base.settings import Session
from ..base.source import NotCovered, Source
from ..base.stamp import Stamp, timestamp
from ..base.worker import Progress
from .checker import Checker
from .node import Node, node_of
from .queries import Queries
from .supervisor import Supervisor

_NOT_STARTED = "Type errors are followed after any tcg_* call, or `groundwire watch --types`."


class Oracle(Source):
    def __init__(self, runtime: Runtime, root: Path, node: Node) -> None:
        super().__init__(runtime)
        self.supervisor = Supervisor(runtime, root, node)
        self.queries = Queries(self.supervisor)
        self.checker = Checker(self.supervisor, self)
        self._root = root
        self._followed_after: int | None = None
        """How often the compiler had been released when following began."""

    @classmethod
    def of(cls, runtime: Runtime, session: Session) -> "Oracle":
        """Call it for each call of a host: a compiler starts in that host's environment."""
        root, node = session.project(), node_of(session.env)
        oracle = runtime.store((cls, root, node), lambda: cls(runtime, root, node))
        oracle.supervisor.env = session.env
        return oracle

    @property
    def following(self) -> bool:
        return self._followed_after == self.supervisor.releases

    def follow(self) -> None:
        """Put the project's errors in the feed as they come and go, until the compiler is idle."""
        if not self.following and self.supervisor.stamp():
            self._followed_after = releases = self.supervisor.releases
            if self.runtime.watching:
                self.runtime.start(lambda: self._check_after_each_change(releases))

    async def catch_up(self, progress: Progress) -> NotCovered:
        if not self.following:
            return {"typescript": _NOT_STARTED}
        verdict = await self.checker.check(report=progress)
        gaps = [*verdict.stops, *verdict.gaps]
        return {f"typescript/{name}": gap.sentence for gap in gaps for name in gap.names[:1]}

    def status(self) -> Sequence[SourceStatus]:
        supervisor = self.supervisor
        if supervisor.pid is None and supervisor.problem is None:
            return ()
        unloaded = Stamp(subject="typescript", source="compiler", state="stale", as_of=timestamp())
        row = SourceStatus(
            stamp=(supervisor.stamp() or (unloaded,))[0],
            place=str(self._root),
            detail=self.checker.timeline().summary,
            pid=supervisor.pid,
            problem=supervisor.problem,
        )
        return [row]

    def is_wanted(self, projects: Collection[Path]) -> bool:
        # The discipline has one for a workspace package, which no host has as its root.
        return any(map(self._root.is_relative_to, projects))

    async def close(self) -> None:
        await self.supervisor.release()

    async def _check_after_each_change(self, releases: int) -> None:
        supervisor, checked = self.supervisor, None
        while self._followed_after == releases == supervisor.releases:
            if checked == supervisor.changes:
                await supervisor.stirred.wait()
                continue
            await supervisor.quiet()
            checked = supervisor.changes
            await self.checker.check_in_background()
