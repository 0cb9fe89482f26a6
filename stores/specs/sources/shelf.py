"""The editions held in memory: the few that were used last, whichever client or source."""

from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable

from ....watchers.flight import Flight
from ...base.runtime import Runtime, SourceStatus, Store
from ...base.text import counted
from .edition import Edition


class Shelf(Store):
    """Indexes hang on their snapshot, so they leave memory with it."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._releases: OrderedDict[Hashable, Callable[[], object]] = OrderedDict()
        self._pinned: dict[Hashable, Edition] = {}
        self._loading: dict[Hashable, Flight[Edition]] = {}

    @classmethod
    def of(cls, runtime: Runtime) -> "Shelf":
        return runtime.store((cls,), lambda: cls(runtime))

    def __contains__(self, key: Hashable) -> bool:
        return key in self._releases

    def keep(self, key: Hashable, release: Callable[[], object]) -> None:
        """Mark something as just used. `release` is called when its turn comes to go."""
        self._releases[key] = release
        self._releases.move_to_end(key)
        while len(self._releases) > self._runtime.settings.max_editions:
            self._releases.popitem(last=False)[1]()

    def forget(self, key: Hashable) -> None:
        self._releases.pop(key, None)

    async def pinned(self, key: Hashable, load: Callable[[], Awaitable[Edition]]) -> Edition:
        """An edition that can never change, loaded once for all who ask meanwhile."""

        async def shelve() -> Edition:
            try:
                edition = self._pinned[key] = await load()
            finally:
                del self._loading[key]
            self.keep(key, lambda: self._pinned.pop(key))
            return edition

        if edition := self._pinned.get(key):
            self._releases.move_to_end(key)
            return edition
        if key not in self._loading:
            self._loading[key] = self._runtime.flight(shelve)
        return await self._loading[key].wait()

    def status(self) -> list[SourceStatus]:
        return [
            SourceStatus(
                stamp=edition.stamp,
                place=str(edition.folder or edition.stamp.source),
                detail=counted(len(edition.snapshot.clauses), "clause"),
            )
            for edition in self._pinned.values()
        ]
