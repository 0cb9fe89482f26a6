"""One refactoring from start to end: planned, checked, and written if nothing speaks against it."""

from collections.abc import Awaitable, Callable, Hashable
from typing import Literal

from cachetools import LRUCache
from msgspec import Struct

from ...base.refusal import Refusal
from ...base.runtime import Store
from ...base.worker import Progress
from ..gaps import Gap
from ..store import Oracle
from .checking import Checked, check_plan
from .model import Plan
from .writing import changed_meanwhile, recover, transaction_of, write

Objection = Literal["changed_meanwhile", "new_errors", "name_conflict", "incomplete"]

_ATTEMPTS = 3
_MOST_PREVIEWS = 64


class Outcome(Struct, frozen=True):
    plan: Plan
    checked: Checked | None
    """None for a dry run of a harmless rename."""
    objection: Objection | None
    """The first of those that are not overruled."""
    barred: Refusal | None = None
    """Why it can never be written from this root."""
    is_applied: bool = False

    @property
    def gaps(self) -> list[Gap]:
        return [*self.plan.worked.gaps, *(self.checked.blind if self.checked else ())]


class _Previews(Store):
    """The files that each dry run was of, so that what is applied is what was shown."""

    def __init__(self) -> None:
        self.digests = LRUCache[Hashable, dict[str, str]](_MOST_PREVIEWS)


async def refactor(
    oracle: Oracle,
    request: Hashable,
    make_plan: Callable[[], Awaitable[Plan]],
    *,
    apply: bool,
    force: bool,
    report: Progress,
) -> Outcome:
    """`request` is the same for a dry run and for the call that applies it."""
    runtime, root = oracle.runtime, oracle.root
    await recover(runtime)
    plan, checked = await _settled(oracle, make_plan, must_check=apply, report=report)
    previews = runtime.store(_Previews, _Previews).digests
    digests = {each.file: each.before.digest for each in plan.rewrites}
    objection = None if force else _objection(plan, checked)
    if not apply:
        previews[root, request] = digests
    elif previews.pop((root, request), digests) != digests:
        objection = "changed_meanwhile"
    try:
        planned = transaction_of(root, plan)
    except Refusal as refusal:
        return Outcome(plan, checked, objection, barred=refusal)
    if not apply or objection or not (planned.writes or planned.move):
        return Outcome(plan, checked, objection)
    await write(runtime, root, planned)
    await oracle.checker.keep_trial()
    return Outcome(plan, checked, None, is_applied=True)


async def _settled(
    oracle: Oracle, make_plan: Callable[[], Awaitable[Plan]], *, must_check: bool, report: Progress
) -> tuple[Plan, Checked | None]:
    """A plan and its check, both of the files as they are now. Only a dry run tries again."""
    for _ in range(1 if must_check else _ATTEMPTS):
        began = await _state_of_disk(oracle)
        try:
            plan = await make_plan()
        except Refusal as refusal:
            if refusal.reason != "changed_meanwhile":
                raise
            continue
        is_needless = plan.worked.is_harmless and not plan.worked.gaps and not must_check
        if is_needless and began == _state_seen(oracle):
            return plan, None
        checked = await check_plan(oracle, plan, report)
        if began == await _state_of_disk(oracle):
            return plan, checked
    raise changed_meanwhile("A file of the project")


async def _state_of_disk(oracle: Oracle) -> Hashable:
    await oracle.queries.version()
    return _state_seen(oracle)


def _state_seen(oracle: Oracle) -> Hashable:
    stamped = oracle.supervisor.stamp()
    return stamped and stamped[1]


def _objection(plan: Plan, checked: Checked | None) -> Objection | None:
    if not plan.rewrites and not plan.move:
        return None
    if checked and any(error.category == "error" for error in checked.difference.appeared):
        return "new_errors"
    if plan.worked.conflicts:
        return "name_conflict"
    return "incomplete" if plan.worked.gaps or (checked and checked.blind) else None
