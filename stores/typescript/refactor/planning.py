"""Asking the compiler for each kind of refactoring. The caller has just looked at the disk."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ...base.refusal import Refusal
from ...base.text import quoted
from ...base.worker import Progress
from ..foreign import module_name
from ..gaps import gathered
from ..model import NO_TEXT, Place, Position
from ..navigation import Meaning
from ..patch import files_below, is_taken, read_saved
from ..references import Remember, find_references
from ..saved_text import SavedText
from ..store import Oracle
from .mentions import mentions_of_name, mentions_of_path
from .model import Change, Move, Plan, RenameTarget, Rewrite, Worked
from .writing import changed_meanwhile, writable


async def plan_rename(
    oracle: Oracle, place: Place | Meaning, to: str, remember: Remember, report: Progress
) -> Plan:
    place, doubts = (place.place, place.gaps) if isinstance(place, Meaning) else (place, [])
    target: RenameTarget = await _ask(oracle, "planRename", RenameTarget, place=place, to=to)
    asked = {"place": place, "to": target.to}
    if target.is_private:
        worked: Worked = await _ask(oracle, "rename", Worked, **asked)
        worked = replace(worked, gaps=doubts)
    else:
        start = Place(target.at.file, Position(target.at.line, target.at.character))
        found = await find_references(
            oracle.supervisor, oracle.root, start, remember, report, checked=True
        )
        uses: dict[str, list[Position]] = {}
        for use in (*found.definition.definitions, *found.uses):
            uses.setdefault(use.file, []).append(Position(use.line, use.character))
        worked = await _ask(oracle, "rename", Worked, **asked, uses=uses)
        mentions = [*worked.mentions, *await mentions_of_name(oracle, target.name)]
        worked = replace(
            worked, gaps=gathered([*doubts, *found.gaps, *worked.gaps]), mentions=mentions
        )
    return Plan(worked, _rewrites(oracle.root, worked.changes), renamed=target)


async def plan_move(oracle: Oracle, move: Move, report: Progress) -> Plan:
    _refuse_unless_movable(oracle.root, move)
    asked = {"from": move.path, "to": move.to}
    slices: list[Worked] = [await _ask(oracle, "move", Worked, **asked)]
    while remaining := slices[-1].remaining:
        report(f"following imports: {len(remaining):,} files to go", None, None)
        slices.append(await _ask(oracle, "move", Worked, **asked, remaining=remaining))
    names = {module_name(file) for file in (move.path, *files_below(oracle.root, move.path))}
    foreign = await oracle.supervisor.call(
        lambda child: child.inventory.unsearched(
            oracle.root, lambda code: code.unreadable or not names.isdisjoint(code.modules)
        )
    )
    worked = Worked(
        [change for each in slices for change in each.changes],
        gaps=gathered([*(gap for each in slices for gap in each.gaps), *foreign]),
        built=slices[0].built,
    )
    plan = Plan(worked, _rewrites(oracle.root, worked.changes), move=move)
    return replace(
        plan, worked=replace(worked, mentions=await mentions_of_path(oracle, plan, move))
    )


async def plan_fixes(oracle: Oracle, file: str, line: int | None, chosen: Sequence[str]) -> Plan:
    asked = {"file": file, "chosen": chosen} | ({"line": line} if line else {})
    worked: Worked = await _ask(oracle, "fix", Worked, **asked)
    if unknown := set(chosen) - {fix.id for fix in worked.made}:
        raise Refusal(
            "no_such_fix",
            f"No error here has the fix {quoted(min(unknown))} to take. Choose one for each error.",
            suggestions=[fix.id for error in worked.open for fix in error.fixes],
        )
    return Plan(worked, _rewrites(oracle.root, worked.changes))


async def plan_import_order(oracle: Oracle, file: str) -> Plan:
    worked: Worked = await _ask(oracle, "organizeImports", Worked, file=file)
    return Plan(worked, _rewrites(oracle.root, worked.changes))


async def _ask(oracle: Oracle, op: str, into: type, /, **params: object) -> Any:
    call = oracle.supervisor.call
    return (
        await call(lambda child: child.ask(oracle.root, op, params, NO_TEXT, into, checked=True))
    ).result


def _refuse_unless_movable(root: Path, move: Move) -> None:
    source, destination = root / move.path, root / move.to
    if not source.exists():
        raise Refusal("no_such_file", f"There is no file or folder {quoted(move.path)}.")
    if destination.is_relative_to(source):
        raise Refusal("invalid_argument", f"{quoted(move.path)} cannot move to or into itself.")
    if is_taken(destination, source):
        raise Refusal("file_exists", f"{quoted(move.to)} exists already. Give a path that is free.")
    if not next(folder for folder in destination.parents if os.path.lexists(folder)).is_dir():
        raise Refusal("file_exists", f"A file stands where {quoted(move.to)} needs a folder.")
    for file in (move.path, move.to):
        if writable(root, file) != root / file:
            message = f"{quoted(file)} is a link, or lies behind one. Give the real path."
            raise Refusal("cannot_move", message)
    for parent, folders, files in os.walk(source):
        for path in (Path(parent, name) for name in (*folders, *files)):
            if path.name == "node_modules":
                message = f"{path.relative_to(root)} would move too. Remove it, and install again."
                raise Refusal("cannot_move", message)
            is_relative_link = path.is_symlink() and not path.readlink().is_absolute()
            if is_relative_link and not (path.parent / path.readlink()).resolve().is_relative_to(
                source
            ):
                message = f"The link {path.relative_to(root)} would break. Remove it first."
                raise Refusal("cannot_move", message)


def _rewrites(root: Path, changes: Sequence[Change]) -> list[Rewrite]:
    """A file that the compiler knows by two paths is rewritten once."""
    by_real_path: dict[Path, list[Change]] = {}
    for change in sorted(changes, key=lambda it: ((root / it.file).is_symlink(), it.file)):
        by_real_path.setdefault((root / change.file).resolve(), []).append(change)
    rewrites = (
        replace(_rewrite(root, first), links=[each.file for each in others])
        for first, *others in by_real_path.values()
    )
    return [each for each in rewrites if each.after.data != each.before.data]


def _rewrite(root: Path, change: Change) -> Rewrite:
    before = read_saved(root, change.file)
    if before.digest != change.digest:
        raise changed_meanwhile(change.file)
    try:
        after = SavedText(before.spliced(change.splices))
    except UnicodeError:
        message = f"{change.file} is not UTF-8, so only ASCII can be added to it. Save it as UTF-8."
        raise Refusal("unknown_encoding", message) from None
    return Rewrite(change.file, before, after, before.lines_at(it.start for it in change.splices))
