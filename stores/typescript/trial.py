"""Checking a patch: which projects it bears on, and how their errors would change."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from ..base.refusal import Refusal
from ..base.worker import Progress
from .checker import Scope
from .gaps import Gap, gathered
from .model import Coverages, Diagnostic, Uncovered, Verdict
from .patch import COMPILED, Patch
from .store import Oracle
from .timeline import Difference, compare, standing


class Trial(Struct, frozen=True):
    verdict: Verdict
    """With the patch."""
    difference: Difference
    unchecked: list[Gap]
    """The patch's own files whose types no check covers."""
    dropped: list[str]
    """Those of them that a check covered before they were moved."""
    owners: set[str | None]
    """The configs that check its files."""


async def try_patch(
    oracle: Oracle,
    patch: Patch,
    *,
    project: str | None = None,
    must_be_covered: bool = True,
    is_private: bool = False,
    report: Progress | None = None,
) -> Trial:
    """The check takes in each file's project, and the packages that depend on its package.

    A patch of one file that no other can notice `is_private`, and needs only that file's project.
    """
    if any(text is None or not (oracle.root / it).is_file() for it, text in patch.texts.items()):
        await _check_before_reshaping(oracle, patch, project, report)
    found = await _coverages(oracle, patch, project)
    if must_be_covered and found.refused and not found.covered:
        first = found.refused[0]
        raise Refusal(first.reason, first.message, **first.details)
    scope = _scope(found, project)
    if is_private and found.covered and found.covered[0].owner != "no tsconfig":
        scope = Scope(found.covered[0].owner)
    saved = await oracle.checker.check_saved(scope, recorded=not is_private, report=report)
    verdict = await oracle.checker.try_out(patch.texts, scope, report=report)
    before = carried_along(saved.diagnostics, patch)
    skipped = (
        Gap("skipped", it.not_checked, [it.file], 1) for it in found.covered if it.not_checked
    )
    unchecked = gathered([*skipped, *map(_gap, found.refused)])
    owners = {each.owner for each in found.covered}
    were_covered = {each.file for each in found.covered}
    dropped = [it.file for it in found.refused if patch.origins.get(it.file) in were_covered]
    return Trial(verdict, compare(before, standing(verdict, before)), unchecked, dropped, owners)


def carried_along(errors: Sequence[Diagnostic], patch: Patch) -> list[Diagnostic]:
    """The saved files' errors, under the paths that the patch gives those files."""
    moved = {origin: file for file, origin in patch.origins.items()}
    return [replace(error, file=moved.get(error.file or "", error.file)) for error in errors]


def _scope(found: Coverages, project: str | None) -> Scope:
    projects = {each.project for each in found.covered}
    main = next(iter(projects)) if len(projects) == 1 else project
    others = projects.union(*(each.dependants for each in found.covered))
    return Scope(main, sorted(it for it in others if it and it != main))


async def _check_before_reshaping(
    oracle: Oracle, patch: Patch, project: str | None, report: Progress | None
) -> None:
    """Showing files that come or go rebuilds every program, and so does withdrawing them.

    The saved files are most often covered by the same projects, whose verdict is then ready.
    """
    saved = [it for it in patch.texts if COMPILED.search(it) and (oracle.root / it).is_file()]
    found = await oracle.queries.coverages(saved, project=project)
    if found.covered:
        await oracle.checker.check_saved(_scope(found, project), report=report)


async def _coverages(oracle: Oracle, patch: Patch, project: str | None) -> Coverages:
    """A file that goes is asked about as it is saved."""
    gone = [
        file
        for file, text in patch.texts.items()
        if text is None and COMPILED.search(file) and (oracle.root / file).is_file()
    ]
    written = [file for file, text in patch.texts.items() if text is not None]
    were = await oracle.queries.coverages(gone, project=project) if gone else Coverages([], [])
    will_be = await oracle.queries.coverages(written, patch.texts, project=project)
    covered = [replace(each, not_checked=None) for each in were.covered]
    return Coverages([*covered, *will_be.covered], will_be.refused)


def _gap(refused: Uncovered) -> Gap:
    cause = refused.message.removeprefix(f"{refused.file} was not checked: ").removesuffix(".")
    return Gap("file", cause, [refused.file], 1)
