"""What the daemon keeps for a project: the extracted facts, and a live survey for each gate."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, Generic, TypeVar

import anyio.to_thread
from msgspec import Struct

from ...watchers.footprint import Reader
from ...watchers.live import Live, Published
from ..base.events import Event
from ..base.problems import Inspection
from ..base.repository import lies_in
from ..base.runtime import Runtime, SourceStatus
from ..base.source import NotCovered, Source
from ..base.stamp import Stamp, timestamp
from ..base.text import counted
from ..base.worker import Progress
from ..typescript.store import Oracle
from .conform.context import RuleContext, read_context
from .conform.inspection import inspect_findings
from .conform.ratchet import DEFAULT_BASELINE, file_of, parse_baseline
from .conform.scope import ConformScope, read_scope
from .conform.survey import survey_conform
from .events import SUBJECT, conform_change, specmap_change
from .extraction import Extractor, Survey
from .policy import CONFORM_POLICY
from .specmap.survey import survey_specmap
from .tree import Tree

S = TypeVar("S", bound=Survey)
T = TypeVar("T")


_NOT_STARTED = "Call conform_check and specmap_check once each."


class LiveSurvey(Generic[S]):
    def __init__(
        self,
        source: "Discipline",
        extractor: Extractor,
        survey: Callable[[Tree, Extractor, S | None], Awaitable[S]],
        describe: Callable[[S, S], Event | None],
    ) -> None:
        async def load(reader: Reader, previous: S | None) -> S:
            return await survey(source.tree(reader), extractor, previous)

        def observe(before: Published[S] | None, after: Published[S]) -> None:
            if before:
                source.publish(describe(before.value, after.value))

        self._oracle = extractor.oracle
        self.live = source.runtime.live(load, observer=observe, watchable=_is_watchable)

    async def current(self) -> Published[S]:
        compiler = await self._oracle.queries.version()
        known = self.live.published
        if known and (known.value.compiler != compiler or known.value.without_git):
            self.live.invalidate()
        return _unless_stale(await self.live.current())


class Rulebook(Struct, frozen=True):
    """What judging a single file takes, with no survey of the others."""

    scope: ConformScope
    context: RuleContext
    #: The default baseline's entries, by file.
    accepted: dict[str, frozenset[str]]


async def _load_rulebook(tree: Tree) -> Rulebook:
    return await anyio.to_thread.run_sync(_read_rulebook, tree, await read_scope(tree))


def _read_rulebook(tree: Tree, scope: ConformScope) -> Rulebook:
    entries = sorted(tree.parsed(DEFAULT_BASELINE, _parse_default_baseline) or (), key=file_of)
    accepted = {file: frozenset(own) for file, own in groupby(entries, file_of)}
    return Rulebook(scope, read_context(scope), accepted)


_parse_default_baseline = partial(parse_baseline, DEFAULT_BASELINE)


class Discipline(Source):
    def __init__(self, runtime: Runtime, root: Path, oracle: Oracle) -> None:
        super().__init__(runtime)
        self.root = root
        #: That of the host which called last.
        self.env: Mapping[str, str] = {}
        self.extractor = extractor = Extractor(oracle)
        self.conform = LiveSurvey(self, extractor, survey_conform, conform_change)
        self.specmap = LiveSurvey(self, extractor, survey_specmap, specmap_change)
        self._rulebook: Live[Rulebook] = runtime.live(
            lambda reader, _: _load_rulebook(self.tree(reader)),
            watchable=None,
        )
        self._inspected: tuple[object, Inspection] | None = None

    def tree(self, reader: Reader) -> Tree:
        return Tree(self.root, reader, self.env)

    async def rulebook(self) -> Rulebook:
        known = self._rulebook.published
        if known and known.value.scope.skipped.without_git:
            self._rulebook.invalidate()
        return _unless_stale(await self._rulebook.current()).value

    @property
    def surveys(self) -> dict[str, Live[Any]]:
        return {"conform": self.conform.live, "specmap": self.specmap.live}

    async def catch_up(self, progress: Progress) -> NotCovered:
        """Only the surveys that a call has started are followed: they run the compiler."""
        started = [live for live in self.surveys.values() if live.published]
        for live in started:
            await live.current()
        return {} if len(started) == len(self.surveys) else {SUBJECT: _NOT_STARTED}

    async def inspect(self, progress: Progress) -> Sequence[Inspection]:
        if not (self.root / CONFORM_POLICY).exists():
            return ()
        # Asking whether the compiler is still the same would check all its files once more.
        survey, rulebook = _unless_stale(await self.conform.live.current()), await self.rulebook()
        basis = (survey.version, rulebook.accepted)
        if self._inspected is None or self._inspected[0] != basis:
            accepted = frozenset[str]().union(*rulebook.accepted.values())
            inspect = partial(inspect_findings, self.root, survey.value.findings, accepted)
            self._inspected = (basis, await anyio.to_thread.run_sync(inspect))
        return [self._inspected[1]]

    def is_wanted(self, projects: Collection[Path]) -> bool:
        return lies_in(self.root, projects)

    async def close(self) -> None:
        for live in self.surveys.values():
            live.close()

    def status(self) -> Sequence[SourceStatus]:
        return [
            SourceStatus(
                stamp=stamp_of(published).despite(published.problem),
                place=str(self.root),
                detail=f"{gate}, {counted(len(published.value.facts), 'file')}",
                reload_ms=published.seconds * 1000,
                problem=str(published.problem) if published.problem else None,
            )
            for gate, live in self.surveys.items()
            if (published := live.published)
        ]


def stamp_of(published: Published[S]) -> Stamp:
    return files_stamp(published.modified, published.value.compiler)


def files_stamp(modified: float | None = None, compiler: str | None = None) -> Stamp:
    as_of = timestamp(modified)
    return Stamp(subject=SUBJECT, source="files", state="live", revision=compiler, as_of=as_of)


def _unless_stale(published: Published[T]) -> Published[T]:
    """A gate never judges the last good state: what kept it from loading is raised."""
    if published.problem:
        raise published.problem.with_traceback(None)
    return published


def _is_watchable(folder: str) -> bool:
    return "/node_modules" not in folder
