"""Following a name's uses outwards: those of the declarations that they stand in, and so on."""

from collections.abc import Awaitable, Callable, Sequence

from msgspec import Struct

from ..base.refusal import Refusal
from .gaps import Gap
from .model import Place, Position, References, Use

MOST_FOLLOWED = 40

_RUNS_IT = ("call", "new", "read")
_TOO_MANY = f"callers past the first {MOST_FOLLOWED} were not followed; ask for each by name"


class Caller(Struct, frozen=True):
    """A declaration that holds a use, with its own uses."""

    name: str
    file: str
    line: int
    depth: int
    """That of its uses. Those of the name that was asked for have 1."""
    uses: list[Use]
    same_as: str | None = None
    """An earlier caller that has the very same uses, as two methods of one interface do."""


async def follow_callers(
    find: Callable[[Place], Awaitable[References]],
    start: References,
    uses: Sequence[Use],
    depth: int,
) -> tuple[list[Caller], list[Gap]]:
    """Nearest first, and each once. Passing a function on counts as calling it."""
    seen = {(each.file, each.line, each.character) for each in start.definition.definitions}
    callers: list[Caller] = []
    gaps: list[Gap] = []
    queue = [(use, 2) for use in uses if depth > 1]
    for use, level in queue:
        if not (at := use.within) or (use.file, at.line, at.character) in seen:
            continue
        seen.add((use.file, at.line, at.character))
        label = f"{at.name} ({use.file}:{at.line})"
        if len(callers) == MOST_FOLLOWED:
            gaps.append(Gap("caller", _TOO_MANY, [label], 1))
            continue
        try:
            found = await find(Place(use.file, Position(at.line, at.character)))
        except Refusal as refusal:
            if refusal.reason not in ("no_such_symbol", "bad_position", "not_checked"):
                raise
            gaps.append(Gap("caller", "the compiler cannot follow it; look by text", [label], 1))
            continue
        own = [each for each in found.uses if each.kind in _RUNS_IT]
        twin = next((each.name for each in callers if own and each.uses == own), None)
        callers.append(Caller(at.name, use.file, at.line, level, own, twin))
        gaps += found.gaps
        if level < depth and not twin:
            queue += ((each, level + 1) for each in own)
    return callers, gaps
