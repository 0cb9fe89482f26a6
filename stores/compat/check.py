"""Checking a project's built-ins against its targets, and following what that finds."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import anyio
import anyio.to_thread
from cachetools import LRUCache
from msgspec import Struct
from msgspec.structs import replace

from ..base.problems import Inspection, Problem
from ..base.refusal import Refusal
from ..base.runtime import Runtime, SourceStatus
from ..base.settings import Session
from ..base.source import NotCovered, Source
from ..base.text import clip, counted
from ..base.worker import Progress
from ..typescript.child import OracleChild
from ..typescript.gaps import gathered
from ..typescript.model import Overlays
from ..typescript.store import Oracle
from ..vendor.locator import Locator, quietly
from .declared import DeclaredTargets, no_targets
from .events import SUBJECT, change_between, problems_of
from .findings import Report, judge
from .mentions import Found, Scanned, ScanProgress
from .needs import Needs, needs_of
from .polyfills import Polyfills
from .store import SLOT, Data, open_data
from .targets import Target, Targets

_NOT_STARTED = "Built-ins that the project's targets lack are followed after a call of tcg_compat."


class Question(Struct, frozen=True, kw_only=True):
    file: str | None = None
    given: Targets | None = None
    """In place of the declared targets."""
    overlays: Overlays = {}
    sparing: bool = False
    """Whether to pass over the closed projects that only import what was edited."""


_FOLLOWING = Question(sparing=True)


class CompatCheck(Source):
    """Of one root. Only its declared targets are followed, since a caller's are that caller's."""

    def __init__(self, runtime: Runtime, oracle: Oracle, declared: DeclaredTargets) -> None:
        super().__init__(runtime)
        self._oracle = oracle
        self._declared = declared
        self._session: Session
        self._needs = LRUCache[tuple[str, frozenset[Target]], Needs](3)
        self._latest: tuple[object, Report] | None = None
        self._problems: Sequence[Problem] | None = None
        self._followed_after: int | None = None

    @classmethod
    def of(cls, runtime: Runtime, session: Session) -> "CompatCheck":
        oracle, declared = Oracle.of(runtime, session), DeclaredTargets.of(runtime, session)
        key = (cls, oracle, declared, session.settings.vendor)
        check = runtime.store(key, lambda: cls(runtime, oracle, declared))
        check._session = session
        return check

    async def given(self, texts: Sequence[str]) -> Targets | None:
        """A caller's targets. With none, this refuses unless the project has some."""
        if texts:
            return await self._declared.given(texts)
        if not await self._declared.exist():
            raise no_targets(())
        return None

    async def run(self, question: Question, data: Data, progress: Progress) -> Report:
        call = self._oracle.supervisor.call
        return await call(lambda child: self._run(child, question, data, progress))

    def follow(self) -> None:
        """Put findings in the feed as they come and go, until the compiler is idle."""
        supervisor = self._oracle.supervisor
        if not self._is_following and supervisor.stamp():
            self._followed_after = releases = supervisor.releases
            if self.runtime.watching:
                self.runtime.start(lambda: self._check_after_each_change(releases))

    async def catch_up(self, progress: Progress) -> NotCovered:
        if not await self._declared.exist():
            self._record(None)
            return {}
        if not self._is_following:
            return {SUBJECT: _NOT_STARTED}
        try:
            report = await self.run(_FOLLOWING, await self._data_at_hand(), progress)
        except Refusal as refusal:
            return {SUBJECT: refusal.message}
        left = [gap.sentence for gap in report.gaps]
        if report.spared:
            projects = counted(len(report.spared), "project")
            left.append(f"Only tcg_compat checks {projects} again for edits in what they import.")
        return {SUBJECT: clip(" ".join(left), 1000)} if left else {}

    async def inspect(self, progress: Progress) -> Sequence[Inspection]:
        # Most packages have `engines`, so a word on data that nobody asked for would be noise.
        if not (await self._declared.exist() and await self._locator.at_hand(SLOT)):
            return ()
        inspection = Inspection(
            noun="unsupported built-in", folder=self._oracle.root, problems=(), tool="tcg_compat"
        )
        try:
            data = await self._data_at_hand()
            report = await self.run(_FOLLOWING, data, progress)
        except Refusal as refusal:
            if refusal.reason not in ("no_targets", "browserslist_failed"):
                raise
            mask = f"built-ins cannot be held against the project's targets. {refusal.message}"
            return [replace(inspection, problems=self._problems or (), masks=frozenset([mask]))]

        async def as_if(texts: Mapping[Path, str]) -> Inspection:
            overlays = {str(path): text for path, text in texts.items()}
            earlier = await self.run(replace(_FOLLOWING, overlays=overlays), data, progress)
            return replace(inspection, problems=problems_of(earlier), masks=_masks(earlier))

        problems = self._problems or ()
        return [replace(inspection, problems=problems, masks=_masks(report), as_if=as_if)]

    def status(self) -> Sequence[SourceStatus]:
        return ()

    def is_wanted(self, projects: Collection[Path]) -> bool:
        return self._oracle.is_wanted(projects)

    async def close(self) -> None:
        self._followed_after = None
        self._oracle.supervisor.stirred.ring()

    @property
    def _is_following(self) -> bool:
        return self._followed_after == self._oracle.supervisor.releases

    @property
    def _locator(self) -> Locator:
        return Locator(self.runtime, self._session, fetch=False)

    async def _data_at_hand(self) -> Data:
        locator = self._locator
        if await locator.at_hand(SLOT) is None:
            raise Refusal(
                "not_fetched",
                f"{SLOT.name} is not on this machine. Call tcg_compat, or run `{SLOT.command}`.",
            )
        return await open_data(locator, web=True)

    async def _run(
        self, child: OracleChild, question: Question, data: Data, progress: Progress
    ) -> Report:
        root, file, given = self._oracle.root, question.file, question.given
        scope = {"file": file} if file else {}
        while True:
            folders, saved = await child.ask(
                root, "compatHomes", scope, question.overlays, list[str]
            )
            homes = await self._targets_at(folders, given)
            state = child.pid, saved, data.version, question, homes
            needs = await self._needs_of(data, homes)
            if self._latest and self._latest[0] == state:
                return await self._completed(child, question, needs, self._latest[1])
            found = await self._scan(child, question, scope, needs.spellings, progress)
            # Otherwise a folder with targets of its own has come since the first question.
            if found.read.keys() | {it.home for it in found.files} <= homes.keys():
                break

        def judged(around: Sequence[Scanned]) -> Report:
            polyfills = Polyfills(around, needs.features)
            return judge(data, needs, found, homes, polyfills, declared=given is None)

        report = judged(found.files)
        if file and report.missing:
            # The file's polyfills may be anywhere in its package.
            (scanned,) = found.files
            kin = needs.paths_near(mention.name for mention in scanned.mentions)
            around = {"folder": scanned.package, "providers": True}
            package = await self._scan(child, question, around, kin, progress)
            report = judged([scanned, *package.files])
        if not question.overlays:
            self._latest = state, report
            if file is None and given is None:
                self._record(report)
        return await self._completed(child, question, needs, report)

    async def _completed(
        self, child: OracleChild, question: Question, needs: Needs, report: Report
    ) -> Report:
        """With the code that no compiler reads, whose edits no compiler sees either."""
        if question.file:
            return report
        root = self._oracle.root
        beyond = await child.inventory.unsearched(root, needs.may_be_in, root)
        return replace(report, gaps=gathered([*report.gaps, *beyond]))

    async def _targets_at(self, folders: list[str], given: Targets | None) -> dict[str, Targets]:
        if given:
            return dict.fromkeys(folders, given)
        declared = await self._declared.at_each([Path(folder) for folder in folders])
        if not any(targets.runtimes for targets in declared.values()):
            raise no_targets(list({it: 0 for each in declared.values() for it in each.problems}))
        return {str(folder): targets for folder, targets in declared.items()}

    async def _needs_of(self, data: Data, homes: Mapping[str, Targets]) -> Needs:
        targets = frozenset(target for each in homes.values() for target in each.runtimes)
        if (key := (data.version, targets)) not in self._needs:
            self._needs[key] = await self.runtime.flights.share(
                (Needs, key), lambda: anyio.to_thread.run_sync(needs_of, data, targets)
            )
        return self._needs[key]

    async def _scan(
        self,
        child: OracleChild,
        question: Question,
        scope: Mapping[str, object],
        spellings: Sequence[str],
        progress: Progress,
    ) -> Found:
        root = self._oracle.root
        params = {**scope, "spellings": spellings, "sparing": question.sparing}
        while True:
            answered = await child.ask(root, "compatScan", params, question.overlays, ScanProgress)
            state: ScanProgress = answered.result
            if state.found:
                return state.found
            progress("looking for built-ins", state.done, state.total)

    def _record(self, report: Report | None) -> None:
        """Keep the findings that stand, and tell the feed how they differ from the last."""
        before, after = self._problems, problems_of(report) if report else []
        if report and before:
            # A syntax error clears nothing.
            broken = _unparsed(report)
            after = [it for it in after if it.file not in broken]
            after += [it for it in before if it.file in broken]
        if report or before is not None:
            self._problems = after
            self.publish(change_between(before or (), after, is_first=before is None))

    async def _check_after_each_change(self, releases: int) -> None:
        supervisor, checked = self._oracle.supervisor, None
        self._declared.on_change = supervisor.stirred.ring
        while self._followed_after == releases == supervisor.releases:
            if checked == (supervisor.changes, self._declared.changes):
                await supervisor.stirred.wait()
                continue
            await supervisor.quiet()
            checked = supervisor.changes, self._declared.changes
            await supervisor.in_background(self._check_quietly)

    async def _check_quietly(self, child: OracleChild) -> None:
        """What keeps it from checking is told by the next call of `changes`."""
        try:
            await self._run(child, _FOLLOWING, await self._data_at_hand(), quietly)
        except Refusal as refusal:
            if refusal.reason == "compiler_changed":
                raise


def _unparsed(report: Report) -> set[str]:
    return {name for gap in report.gaps if gap.kind == "skipped" for name in gap.names}


def _masks(report: Report) -> frozenset[str]:
    return frozenset(
        f"{name} does not parse, which hides its built-ins." for name in _unparsed(report)
    )
