"""What someone asks `groundwire fetch` for, as repositories and slots."""

from collections.abc import Sequence

from ...base.refusal import Refusal
from ...base.runtime import Runtime
from ...base.settings import Session
from ...base.text import nearest, quoted
from ...base.worker import Progress
from .names import (
    LATEST,
    MAIN,
    SPECS,
    SUITES,
    Slot,
    edition_named,
    in_order,
    is_proposal,
    newest,
    spec_of,
)
from .upstream import Outcome, Upstream
from .vendor import Vendor

_ALL = "all"


class Order:
    """Unlike a call's fetch, this waits as long as it takes, and tries again at once."""

    def __init__(
        self,
        runtime: Runtime,
        session: Session,
        sources: Sequence[str],
        editions: Sequence[str],
        *,
        history: bool,
    ) -> None:
        self._session = session
        self._vendor = Vendor.of(runtime, session.settings.vendor)
        self._named = [repository_named(source) for source in sources]
        self._editions = [edition_named(name) for given in editions for name in given.split(",")]
        self._history = history
        if editions and self._named and not any(map(spec_of, self._named)):
            raise Refusal("invalid_argument", "Only 262 and 402 have editions.")
        if session.settings.offline:
            raise Refusal("offline", "GROUNDWIRE_OFFLINE forbids fetching. Run this without it.")

    async def repositories(self) -> list[str]:
        if self._named:
            return list(dict.fromkeys(self._named))
        inventory = await self._vendor.inventory()
        ours = [slot for slot in inventory.slots if inventory.placement(slot) and not slot.spec]
        others = [] if self._editions else sorted(slot.repository for slot in ours)
        return [*(f"ecma{spec}" for spec in SPECS), *others]

    async def fetch(self, repository: str, progress: Progress) -> list[Outcome]:
        upstream = Upstream(self._session, repository, progress)
        spec = spec_of(repository)
        if spec is None:
            return await upstream.fetch([Slot(repository)], history=self._history)
        offered = await upstream.editions()
        latest = newest(offered)
        if _ALL in self._editions:
            wanted = list(offered)
        elif self._editions:
            wanted = [latest if name == LATEST and latest else name for name in self._editions]
        else:
            here = (await self._vendor.inventory()).editions[spec]
            wanted = [name for name in offered if name in (latest, MAIN) or name in here]
        slots = [Slot(repository, edition) for edition in in_order(wanted)]
        return await upstream.fetch(slots, history=self._history)


def repository_named(given: str) -> str:
    if is_proposal(given):
        return given
    name = given.strip().lower()
    if name in SUITES:
        return name
    if spec := spec_of(name):
        return f"ecma{spec}"
    known = [*SPECS, *SUITES]
    message = f"There is no source {quoted(given)}. Choose from: {', '.join(known)}, proposal-NAME."
    raise Refusal("no_such_source", message, suggestions=nearest(given, known, 2))
