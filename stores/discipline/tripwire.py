"""Bringing up the recorded debts whose files have changed."""

import re

from msgspec import Struct

from ..base.changed_files import changed_files
from ..base.refusal import Refusal
from ..base.text import clip, counted, quoted
from .formats import from_json, malformed
from .globs import compile_glob
from .project import Project
from .reports import GateReport

DEFAULT_DEBT_REGISTRY = "discipline/registry/debt.json"

_TOUCH = re.compile(r"\s*touch:(.*)", re.IGNORECASE | re.DOTALL)


class Debt(Struct, frozen=True):
    id: str
    severity: str
    title: str
    disposition: str
    tripwires: tuple[str, ...] | None = None


class DebtRegistry(Struct, frozen=True):
    entries: list[Debt]


class TouchedFile(Struct, frozen=True):
    pattern: str
    path: str


class FiredDebt(Struct, frozen=True):
    id: str
    severity: str
    title: str
    disposition: str
    hits: list[TouchedFile]
    #: Wires of other kinds, such as `rev:`, which are for a person to judge.
    other_wires: list[str]


class TripwireReport(GateReport, frozen=True, kw_only=True):
    changed_files: int
    fired: list[FiredDebt]


async def tripwire(
    project: Project, *, base: str | None = None, debt: str = DEFAULT_DEBT_REGISTRY
) -> TripwireReport:
    if base is not None and (base.startswith("-") or "\0" in base):
        raise Refusal("invalid_argument", f"`base` names a revision, and {quoted(base)} cannot.")
    if (data := project.read(debt)) is None:
        raise Refusal("no_registry", f"There is no debt registry at {debt}. `init` makes one.")
    debts = from_json(debt, data, DebtRegistry).entries
    changed = await changed_files(project.root, project.session.env, base)
    fired = [
        FiredDebt(
            clip(each.id, 100),
            clip(each.severity, 100),
            clip(each.title, 500),
            clip(each.disposition, 100),
            hits,
            [wire for wire in each.tripwires or () if not _TOUCH.match(wire)],
        )
        for each in debts
        if each.disposition.strip().lower() != "fixed" and (hits := _hits(each, changed, debt))
    ]
    return TripwireReport(
        ok=True,
        message=f"{counted(len(fired), 'debt')} fired on {counted(len(changed), 'changed file')}.",
        changed_files=len(changed),
        fired=fired,
    )


def _hits(debt: Debt, changed: list[str], registry: str) -> list[TouchedFile]:
    hits: list[TouchedFile] = []
    for wire in debt.tripwires or ():
        if touch := _TOUCH.match(wire):
            pattern = touch[1].strip()
            try:
                matches = compile_glob(pattern.removeprefix("./"))
            except ValueError as error:
                cause = f"the glob {quoted(pattern)} of {debt.id} is malformed: {error}"
                raise malformed(registry, cause) from error
            hits += (TouchedFile(pattern, path) for path in changed if matches(path))
    return hits
