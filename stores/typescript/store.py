"""The oracle of one project, as a source: what it is made of, and following its errors."""

from collections.abc import Collection, Sequence
from pathlib import Path

from ...watchers.footprint import Footprint, Reader
from ..base.node import node_of
from ..base.problems import Inspection
from ..base.repository import lies_in
from ..base.runtime import Runtime, SourceStatus, Store
from ..base.settings import Session
from ..base.source import NotCovered, Source
from ..base.stamp import Stamp, timestamp
from ..base.worker import Progress
from ..base.workspace import workspace_top
from .checker import Checker
from .inspection import inspect_types
from .navigation import Navigator
from .queries import Queries
from .supervisor import Supervisor

_NOT_STARTED = "Type errors are followed after any tcg_* call, or `groundwire watch --types`."


class _Enclosure(Store):
    """The workspace that a root lies in, kept while the manifests above it stay as they are."""

    def __init__(self, root: Path) -> None:
        self._root = self._top = root
        self._footprint: Footprint | None = None

    def top(self) -> Path:
        if self._footprint is None or not self._footprint.holds():
            reader = Reader()
            self._top, self._footprint = workspace_top(reader, self._root), reader.footprint
        return self._top

    def is_wanted(self, projects: Collection[Path]) -> bool:
        return lies_in(self._root, projects)


class Oracle(Source):
    def __init__(self, runtime: Runtime, root: Path, supervisor: Supervisor) -> None:
        super().__init__(runtime)
        self.root = root
        self.supervisor = supervisor
        self.queries = Queries(supervisor, root)
        self.navigator = Navigator(supervisor, root)
        self.checker = Checker(supervisor, root, self)
        self._followed_after: int | None = None
        """How often the compiler had been released when following began."""

    @classmethod
    def of(cls, runtime: Runtime, session: Session) -> "Oracle":
        """Call it for each call of a host: a compiler starts in that host's environment."""
        root, node = session.project(), node_of(session.env)
        top = runtime.store((_Enclosure, root), lambda: _Enclosure(root)).top()
        supervisor = runtime.store((Supervisor, top, node), lambda: Supervisor(runtime, top, node))
        supervisor.env = session.env
        return runtime.store((cls, root, supervisor), lambda: cls(runtime, root, supervisor))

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

    async def inspect(self, progress: Progress) -> Sequence[Inspection]:
        inspection = await inspect_types(self.checker, self.root, progress)
        self.follow()
        return [inspection]

    def status(self) -> Sequence[SourceStatus]:
        supervisor = self.supervisor
        if supervisor.pid is None and supervisor.problem is None:
            return ()
        unloaded = Stamp(subject="typescript", source="compiler", state="stale", as_of=timestamp())
        row = SourceStatus(
            stamp=(supervisor.stamp() or (unloaded,))[0],
            place=str(self.root),
            detail=self.checker.timeline().summary,
            pid=supervisor.pid,
            problem=supervisor.problem,
        )
        return [row]

    def is_wanted(self, projects: Collection[Path]) -> bool:
        # The discipline has one for a workspace package, which no host has as its root.
        return lies_in(self.root, projects)

    async def close(self) -> None:
        self._followed_after = None
        self.supervisor.stirred.ring()

    async def _check_after_each_change(self, releases: int) -> None:
        supervisor, checked = self.supervisor, None
        while self._followed_after == releases == supervisor.releases:
            if checked == supervisor.changes:
                await supervisor.stirred.wait()
                continue
            await supervisor.quiet()
            checked = supervisor.changes
            await self.checker.check_in_background()
