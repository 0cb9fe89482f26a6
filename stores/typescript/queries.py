"""The questions that the compiler answers in one request, each with its type."""

from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from .child import OracleChild
from .model import (
    NO_TEXT,
    Completions,
    Coverages,
    Description,
    FileCoverage,
    Origin,
    Overlays,
    Place,
    ProjectSummary,
    Validation,
    VisibleNames,
)
from .supervisor import Supervisor

_FACTS_BATCH = 200

T = TypeVar("T")
Remember = Callable[[Hashable, Callable[[], Awaitable[T]]], Awaitable[T]]
"""Does the work unless it was lately done for the key."""


class Queries:
    def __init__(self, supervisor: Supervisor, root: Path) -> None:
        self.unsaved: dict[str, str] = {}
        """Overlays that last, for `ts tcg serve`. The oracle that hosts share has none."""
        self._supervisor = supervisor
        self._root = root

    async def version(self) -> str:
        """That of the root's compiler."""
        return await self._ask("version", {}, str)

    async def summary(self) -> ProjectSummary:
        return await self._ask("summary", {}, ProjectSummary)

    async def facts(self, texts: Mapping[str, str], into: type[T]) -> list[T]:
        """What `oracle/facts.mjs` makes of each text, in order. No program is built."""
        files = list(texts)
        found: list[T] = []
        for start in range(0, len(files), _FACTS_BATCH):
            batch = {file: texts[file] for file in files[start : start + _FACTS_BATCH]}
            found += await self._ask("facts", {"texts": batch}, list[into])
        return found

    async def validate(
        self, file: str, overlays: Overlays = NO_TEXT, remember: Remember[Validation] | None = None
    ) -> Validation:
        """With `remember`, asking again of unchanged files costs no trip to the compiler."""
        texts = {**self.unsaved, **overlays}

        async def work(child: OracleChild) -> Validation:
            async def ask() -> Validation:
                answered = await child.ask(
                    self._root, "validate", {"file": file}, texts, Validation
                )
                return answered.result

            if remember and not texts and await child.is_in_step():
                return await remember(("validate", child.pid, child.saved, self._root, file), ask)
            return await ask()

        return await self._supervisor.call(work)

    async def describe(self, place: Place, overlays: Overlays = NO_TEXT) -> Description:
        return await self._ask("describe", {"place": place}, Description, overlays)

    async def scope(
        self, place: Place, overlays: Overlays = NO_TEXT, *, start: int, limit: int
    ) -> VisibleNames:
        params = {"place": place, "start": start, "limit": limit}
        return await self._ask("scope", params, VisibleNames, overlays)

    async def complete(
        self, place: Place, overlays: Overlays = NO_TEXT, *, prefix: str, start: int, limit: int
    ) -> Completions:
        params = {"place": place, "prefix": prefix, "start": start, "limit": limit}
        return await self._ask("complete", params, Completions, overlays)

    async def origin(self, place: Place, overlays: Overlays = NO_TEXT) -> Origin:
        return await self._ask("origin", {"place": place}, Origin, overlays)

    async def coverage(
        self, file: str, overlays: Overlays = NO_TEXT, *, project: str | None = None
    ) -> FileCoverage:
        """Refuses a file that no check covers, or that the check of `project` does not."""
        params = {"file": file, "project": project}
        return await self._ask("coverage", params, FileCoverage, overlays)

    async def coverages(
        self, files: Sequence[str], overlays: Overlays = NO_TEXT, *, project: str | None = None
    ) -> Coverages:
        params = {"files": files, "project": project}
        return await self._ask("coverages", params, Coverages, overlays)

    async def _ask(self, op: str, params: object, into: Any, overlays: Overlays = NO_TEXT) -> Any:
        texts = {**self.unsaved, **overlays}
        call = self._supervisor.call
        return (await call(lambda child: child.ask(self._root, op, params, texts, into))).result
