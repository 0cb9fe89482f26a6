"""What a handler is given: its client, the shared stores, and the means to qualify its answer."""

from collections.abc import Sequence
from typing import TypeVar

from ..stores.base.runtime import Runtime
from ..stores.base.settings import Session
from ..stores.base.stamp import Stamp

T = TypeVar("T")


class Call:
    __slots__ = ("doing", "runtime", "session", "skip", "stamps", "step", "versions")

    def __init__(self, runtime: Runtime, session: Session) -> None:
        self.runtime = runtime
        self.session = session
        self.stamps: list[Stamp] = []
        self.versions: list[object] = []
        self.doing: str | None = None
        self.skip = 0
        """How many items of each window earlier pages have shown."""
        self.step: int | None = None
        """How many this page shows, where a window has more."""

    def cite(self, stamp: Stamp, version: str | int) -> None:
        """Record a source that the answer, or the failure, rests on.

        `version` must change whenever the source does: it is what makes a cursor expire.
        """
        if stamp not in self.stamps:
            self.stamps.append(stamp)
        self.versions.append(version)

    def window(self, items: Sequence[T], limit: int) -> Sequence[T]:
        """The `limit` items that this page shows. The answer gets a `next_cursor` if more remain.

        Give `len(items)` in the answer as the total. All the windows of one call take one limit.
        """
        if len(items) > self.skip + limit:
            self.step = limit
        return items[self.skip : self.skip + limit]

    def progress(self, doing: str, done: float | None = None, total: float | None = None) -> None:
        """Say what a slow call is doing. The client is told a few times a second at most."""
        self.doing = doing if done is None or not total else f"{doing}: {done / total:.0%}"
