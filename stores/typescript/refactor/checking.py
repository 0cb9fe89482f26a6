"""What a plan would do to the project's errors."""

from collections import Counter

from msgspec import Struct

from ...base.worker import Progress
from ..gaps import Gap, gathered
from ..model import Diagnostic
from ..patch import COMPILED, Patch
from ..store import Oracle
from ..timeline import Difference
from ..trial import try_patch
from .model import Plan

_DROPPED = "no tsconfig would list it any longer; add its new path to `include`"


class Checked(Struct, frozen=True):
    difference: Difference
    blind: list[Gap]
    """Where the changed files themselves escape a check that is meant to cover them."""
    unchecked: list[Gap]
    """The changed files and other projects whose types `tsc` checks neither before nor after."""


async def check_plan(oracle: Oracle, plan: Plan, report: Progress) -> Checked:
    patch = Patch(oracle.root)
    for rewrite in plan.rewrites:
        for file in (rewrite.file, *rewrite.links):
            patch.write(file, rewrite.after.text)
    if plan.move and (COMPILED.search(plan.move.path) or (oracle.root / plan.move.path).is_dir()):
        patch.move(plan.move.path, plan.move.to)
    if not patch.texts:
        return Checked(Difference([], []), [], [])
    is_private = plan.renamed is not None and plan.renamed.is_private
    trial = await try_patch(
        oracle, patch, must_be_covered=False, is_private=is_private, report=report
    )
    difference = (
        _without_reworded(trial.difference) if plan.renamed or plan.move else trial.difference
    )
    dropped = gathered(Gap("file", _DROPPED, [file], 1) for file in trial.dropped)
    unchecked = [gap for gap in trial.unchecked if not set(gap.names) <= set(trial.dropped)]
    own = [stop for stop in trial.verdict.stops if stop.names[0] in trial.owners]
    others = [stop for stop in trial.verdict.stops if stop not in own]
    return Checked(difference, gathered([*own, *dropped]), gathered([*unchecked, *others]))


def _without_reworded(difference: Difference) -> Difference:
    """An error that quotes the old name or path is the same one when it quotes the new.

    A rename or a move leaves every line where it was.
    """

    def place(error: Diagnostic) -> tuple[str | None, int, int]:
        return error.file, error.line, error.code

    def unpaired(errors: list[Diagnostic], others: list[Diagnostic]) -> list[Diagnostic]:
        spare = Counter(map(place, others))
        left: list[Diagnostic] = []
        for error in errors:
            spare[place(error)] -= 1
            if spare[place(error)] < 0:
                left.append(error)
        return left

    appeared, cleared = difference.appeared, difference.cleared
    return Difference(unpaired(appeared, cleared), unpaired(cleared, appeared))
