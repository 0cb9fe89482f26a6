"""The oracle of one project: its process's life, its queries, and following its errors."""

import contextlib
import itertools
import os
import shutil
import time
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import anyio

from ..base.memo import Memo
from ..base.refusal import Refusal
from ..base.runtime import Runtime, SourceStatus, Store
from ..base.settings import Session
from ..base.stamp import Stamp, timestamp
from ..base.text import clip, nearest
from .child import Crashed, OracleChild
from .model import (
    Completions,
    Definition,
    Description,
    Excerpt,
    FileCoverage,
    Origin,
    Overlays,
    Place,
    Progress,
    References,
    Scope,
    Summary,
    Uses,
    Validation,
    Verdict,
)
from .timeline import Timeline

IDLE_SECONDS = 15 * 60
SCOPE_LIMIT = 200

# Checking in the background waits for a pause in the calls, which it would otherwise hold up.
_QUIET_SECONDS = 0.3
_FACTS_BATCH = 200
_NO_TEXT: Overlays = {}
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
Report = Callable[[str, float, float], None]
"""Takes what is being done, how much of it is done, and how much there is."""


def find_node(env: Mapping[str, str]) -> str:
    if node := shutil.which("node", path=env.get("PATH", os.defpath)):
        return os.path.abspath(node)
    raise Refusal(
        "no_node",
        "`node` is not on the host's PATH. Install Node 20 or later from https://nodejs.org, "
        "or add its folder to PATH in the `env` of the host's configuration.",
    ).for_now()


class Oracle(Store):
    """Any query starts the compiler, and is tried once more if that crashes."""

    def __init__(self, runtime: Runtime, root: Path, node: str, env: Mapping[str, str]) -> None:
        self.scope_name = f"typescript {node} {root}"
        """The scope of its events in the feed."""
        self.following = False
        self.unsaved: dict[str, str] = {}
        """Overlays that last, for `ts tcg serve`. The oracle that hosts share has none."""
        self._runtime = runtime
        self._root = root
        self._node = node
        self._env = env
        self._child: OracleChild | None = None
        self._calls = 0
        self._last_call = 0.0
        self._problem: str | None = None
        self._changed = anyio.Event()
        self._timelines: dict[str | None, Timeline] = {}
        self._validations = Memo[Validation](most=256)
        self._trials = itertools.count()
        self._trying = anyio.Lock()

    @classmethod
    def of(cls, runtime: Runtime, session: Session) -> "Oracle":
        root, node = session.project(), find_node(session.env)
        key = (cls, root, os.path.realpath(node))
        return runtime.store(key, lambda: cls(runtime, root, node, session.env))

    async def version(self) -> str:
        """That of the root's compiler."""
        return await self._query("version", {}, str)

    async def summary(self) -> Summary:
        return await self._query("summary", {}, Summary)

    async def facts(self, texts: Mapping[str, str], into: type[T]) -> list[T]:
        """What `oracle/facts.mjs` makes of each text, in order. No program is built."""
        files = list(texts)
        found: list[T] = []
        for start in range(0, len(files), _FACTS_BATCH):
            batch = {file: texts[file] for file in files[start : start + _FACTS_BATCH]}
            found += await self._query("facts", {"texts": batch}, list[into])
        return found

    async def validate(self, file: str, overlays: Overlays = _NO_TEXT) -> Validation:
        if overlays or self.unsaved:
            return await self._query("validate", {"file": file}, Validation, overlays)
        return await self._call(lambda child: self._validate_saved(child, file))

    async def describe(self, place: Place, overlays: Overlays = _NO_TEXT) -> Description:
        return await self._query("describe", {"place": place}, Description, overlays)

    async def scope(self, place: Place, overlays: Overlays = _NO_TEXT) -> Scope:
        return await self._query("scope", {"place": place, "limit": SCOPE_LIMIT}, Scope, overlays)

    async def complete(
        self, place: Place, overlays: Overlays = _NO_TEXT, *, prefix: str = "", limit: int = 50
    ) -> Completions:
        params = {"place": place, "prefix": prefix, "limit": limit}
        return await self._query("complete", params, Completions, overlays)

    async def origin(self, place: Place, overlays: Overlays = _NO_TEXT) -> Origin:
        return await self._query("origin", {"place": place}, Origin, overlays)

    async def coverage(
        self, file: str, overlays: Overlays = _NO_TEXT, *, project: str | None = None
    ) -> FileCoverage:
        """Refuses a file that no check covers, or that the check of `project` does not."""
        return await self._query(
            "coverage", {"file": file, "project": project}, FileCoverage, overlays
        )

    async def references(self, place: Place, report: Report | None = None) -> References:
        """A symbol's uses in every project under the root, all from one state of the disk."""
        for _ in range(3):
            if found := await self._call(lambda child: _search(child, place, report)):
                return found
        message = "Files kept changing while their projects were searched. Ask again."
        raise Refusal("still_changing", message).for_now()

    async def check(
        self,
        overlays: Overlays = _NO_TEXT,
        *,
        project: str | None = None,
        report: Report | None = None,
    ) -> Verdict:
        """What `tsc --noEmit` would report. A verdict on the saved files joins their timeline."""
        if not overlays:
            return await self._call(lambda child: self._check(child, project, report))
        # The process keeps the work of one trial between its slices.
        async with self._trying:
            params = {"project": project, "trial": next(self._trials)}
            return await self._call(lambda child: _verdict(child, params, overlays, report))

    def timeline(self, project: str | None = None) -> Timeline:
        if project not in self._timelines:
            subject = "typescript" if project is None else f"typescript/{project}"
            self._timelines[project] = Timeline(self._runtime.feed, self.scope_name, subject)
        return self._timelines[project]

    def follow(self) -> None:
        """Put the project's errors in the feed as they come and go, until the compiler is idle."""
        if not self.following and self._child and self._child.versions:
            self.following = True
            self._changed.set()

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

    def status(self) -> Sequence[SourceStatus]:
        child = self._child
        running = child is not None and not child.ended
        if not running and self._problem is None:
            return ()
        unloaded = Stamp(subject="typescript", source="compiler", state="stale", as_of=timestamp())
        row = SourceStatus(
            stamp=(self.stamp() or (unloaded,))[0],
            place=str(self._root),
            detail=self.timeline().summary,
            pid=child.pid if child and running else None,
            problem=self._problem,
        )
        return [row]

    def is_wanted(self, projects: Collection[Path]) -> bool:
        # The discipline has one for a workspace package, which no host has as its root.
        return any(map(self._root.is_relative_to, projects))

    async def close(self) -> None:
        """Release the compiler now. The next query starts another."""
        self.following = False
        if child := self._child:
            self._child = None
            # One that could not start has told its callers why.
            with contextlib.suppress(Refusal):
                await child.close()

    async def _query(
        self, op: str, params: object, into: Any, overlays: Overlays = _NO_TEXT
    ) -> Any:
        overlays = {**self.unsaved, **overlays}
        return (await self._call(lambda child: child.ask(op, params, overlays, into))).result

    async def _call(self, work: Callable[[OracleChild], Awaitable[T]]) -> T:
        self._calls += 1
        try:
            result = await self._surviving(work)
        except Refusal as refusal:
            self._problem = refusal.message if refusal.reason in _TROUBLES else None
            raise _with_suggestions(refusal) from None
        finally:
            self._calls -= 1
            self._last_call = anyio.current_time()
        self._problem = None
        return result

    async def _surviving(self, work: Callable[[OracleChild], Awaitable[T]]) -> T:
        crashed = False
        while True:
            child = self._running()
            try:
                return await work(child)
            except Crashed as crash:
                if crashed:
                    message = f"The compiler crashed twice ({crash}). See whether `tsc` does too."
                    raise Refusal("compiler_crashed", message).for_now() from None
                crashed = True
            except Refusal as refusal:
                # Node forgets neither a module that loaded nor one that failed to.
                if refusal.reason in ("compiler_changed", "broken_typescript"):
                    child.end()
                if refusal.reason != "compiler_changed":
                    raise

    def _running(self) -> OracleChild:
        if self._child is None or self._child.ended:
            child = OracleChild(self._runtime, self._root, self._node, self._env, self._wake)
            self._child = child
            self._wake()
            self._runtime.start(lambda: self._attend(child))
        return self._child

    def _wake(self) -> None:
        self._changed.set()

    async def _validate_saved(self, child: OracleChild, file: str) -> Validation:
        if known := self._validations.get((child.pid, await child.revision(), file)):
            return known
        found = await child.ask("validate", {"file": file}, _NO_TEXT, Validation)
        return self._validations.keep((child.pid, found.saved, file), found.result)

    async def _check(
        self,
        child: OracleChild,
        project: str | None,
        report: Report | None = None,
        pause: Callable[[], Awaitable[None]] | None = None,
    ) -> Verdict:
        began = time.perf_counter()
        verdict = await _verdict(child, {"project": project}, _NO_TEXT, report, pause)
        self.timeline(project).record(verdict, time.perf_counter() - began)
        return verdict

    async def _attend(self, child: OracleChild) -> None:
        """For the life of one process: check after each change, and release it when idle."""
        while not child.ended:
            with anyio.CancelScope(deadline=self._last_busy() + IDLE_SECONDS):
                await self._changed.wait()
            if child.ended:
                return
            if anyio.current_time() >= self._last_busy() + IDLE_SECONDS:
                await self.close()
            elif self._changed.is_set():
                await self._quiet()
                self._changed = anyio.Event()
                if self.following and self._runtime.watching:
                    await self._check_quietly(child)

    async def _check_quietly(self, child: OracleChild) -> None:
        """What goes wrong here is kept for `status`; the next call meets it and says so."""
        try:
            await self._check(child, None, pause=self._quiet)
        except Crashed as crash:
            self._problem = f"The compiler stopped ({crash}). The next call starts another."
        except Refusal as refusal:
            if refusal.reason == "compiler_changed":
                child.end()
                self._running()
            else:
                self._problem = refusal.message

    async def _quiet(self) -> None:
        """Wait until no call has been made for a moment."""
        while True:
            quiet_at = self._last_busy() + _QUIET_SECONDS
            if anyio.current_time() >= quiet_at:
                return
            await anyio.sleep_until(quiet_at)

    def _last_busy(self) -> float:
        return anyio.current_time() if self._calls else self._last_call


async def _verdict(
    child: OracleChild,
    params: object,
    overlays: Overlays,
    report: Report | None,
    pause: Callable[[], Awaitable[None]] | None = None,
) -> Verdict:
    while True:
        state = (await child.ask("check", params, overlays, Verdict | Progress)).result
        if isinstance(state, Verdict):
            return state
        if report:
            report(f"checking {state.config}", state.done, state.total)
        if pause:
            await pause()


async def _search(child: OracleChild, place: Place, report: Report | None) -> References | None:
    """None where the disk changed on the way."""
    definition, saved = await child.ask("define", {"place": place}, _NO_TEXT, Definition)
    declared = [(d.file, d.line, d.character) for d in definition.definitions]
    uses: dict[tuple[str, int, int], Excerpt] = {}
    not_searched: dict[str, str] = {}
    configs = list(definition.configs)
    for done, config in enumerate(configs):
        if report:
            report(f"searching {config}", done, len(configs))
        params = {"config": config, "declared": definition.definitions}
        try:
            found, _ = await child.ask("uses", params, _NO_TEXT, Uses)
        except Refusal as refusal:
            if refusal.passing or refusal.reason == "compiler_changed":
                raise
            not_searched[config] = refusal.message
        else:
            uses |= {(use.file, use.line, use.character): use for use in found.uses}
            configs += [other for other in found.references if other not in configs]
        if child.saved != saved:
            return None
    return References(definition, [uses[at] for at in sorted(uses.keys() - declared)], not_searched)


def _with_suggestions(refusal: Refusal) -> Refusal:
    """The process lists the names that there are; the nearest of them are worth showing."""
    if (names := refusal.details.pop("names", None)) is not None:
        wanted = refusal.details.pop("wanted")
        refusal.details["suggestions"] = [clip(name, 120) for name in nearest(wanted, names)]
    return refusal
