"""The documents that a process follows: those of a vendor folder, and a project's own."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from msgspec.structs import replace

from ...base.problems import Inspection, Problem
from ...base.refusal import Refusal
from ...base.runtime import Runtime, SourceStatus
from ...base.settings import Session
from ...base.source import NotCovered, Source
from ...base.stamp import Stamp
from ...base.worker import Progress
from ...vendor.folder import VendorFolder
from ...vendor.repositories import Slot
from .checkout import Checkout
from .names import LOCAL, documents


class _Documents(Source):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._env: Mapping[str, str] = {}
        """That of the latest caller."""

    def stamps(self) -> list[Stamp]:
        """Only those of loaded editions: a vendor folder may hold dozens."""
        return [row.stamp for row in self.status() if row.reload_ms is not None]


class VendorDocuments(_Documents):
    """The editions and proposals that are checked out in one vendor folder."""

    failure_events: ClassVar = {"parse_failed": "spec_about"}

    def __init__(self, runtime: Runtime, folder: Path) -> None:
        super().__init__(runtime)
        self._vendor = VendorFolder.of(runtime, folder)
        self._vendor.on_removal.append(self._forget)
        self._checkouts: dict[Slot, Checkout] = {}

    @classmethod
    def of(cls, runtime: Runtime, session: Session) -> "VendorDocuments":
        folder = session.settings.vendor
        source = runtime.store((cls, folder), lambda: cls(runtime, folder))
        source._env = session.env
        return source

    def checkout(self, slot: Slot) -> Checkout:
        if slot not in self._checkouts:
            folder = self._vendor.folder / slot.folder
            self._checkouts[slot] = Checkout(self, folder, slot.subject)
        return self._checkouts[slot]

    async def catch_up(self, progress: Progress) -> NotCovered:
        env = self._env
        for slot in documents((await self._vendor.inventory()).slots):
            await self.checkout(slot).current(env)
        return {}

    def status(self) -> list[SourceStatus]:
        rows: list[SourceStatus] = []
        for slot in self._vendor.known.slots:
            if (checkout := self._checkouts.get(slot)) and (row := checkout.status()):
                stamp = self._vendor.known.qualify(slot, row.stamp)
                held = stamp.held and f"Not updated: {stamp.held}. Undo that to follow upstream."
                rows.append(replace(row, stamp=stamp, problem=row.problem or held))
        return rows

    def _forget(self, slot: Slot) -> None:
        if checkout := self._checkouts.pop(slot, None):
            checkout.close()


class ProjectDocument(_Documents):
    """A project, which is the edition `local` for as long as it has an ecmarkup source."""

    def __init__(self, runtime: Runtime, root: Path) -> None:
        super().__init__(runtime)
        self.checkout = Checkout(self, root, LOCAL)

    @classmethod
    def of(cls, runtime: Runtime, root: Path, env: Mapping[str, str]) -> "ProjectDocument":
        source = runtime.store((cls, root), lambda: cls(runtime, root))
        source._env = env
        return source

    async def catch_up(self, progress: Progress) -> NotCovered:
        await self.checkout.current(self._env)
        return {}

    async def inspect(self, progress: Progress) -> Sequence[Inspection]:
        """Why the document does not parse, if it does not. This loads it."""
        if not (await self.checkout.current(self._env)).paths:
            return ()
        try:
            fault = (await self.checkout.open(self._env))[1].problem
        except Refusal as refusal:
            if refusal.passing:
                raise
            fault = refusal
        if isinstance(fault, Refusal) and fault.reason == "no_document":
            return ()
        inspection = Inspection(
            noun="spec parse error",
            folder=self.checkout.folder,
            problems=[_problem(fault)] if fault else [],
            tool="clause_list",
            arguments={"edition": LOCAL},
            masks=frozenset(["the spec does not parse."] if fault else ()),
        )
        return [inspection]

    def status(self) -> list[SourceStatus]:
        return [row] if (row := self.checkout.status()) else []

    def is_wanted(self, projects: Collection[Path]) -> bool:
        return self.checkout.folder in projects

    async def close(self) -> None:
        self.checkout.close()


def _problem(fault: Exception) -> Problem:
    place = fault.details if isinstance(fault, Refusal) else {}
    file, line = place.get("file"), place.get("line", 0)
    why = str(fault).removeprefix(f"{file}:{line}: ")
    # It may name other lines, which move.
    return Problem(file=file, line=line, message=why, code="", identity=re.sub(r"\d+", "", why))
