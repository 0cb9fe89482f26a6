"""The editions held in memory: the few that were used last, whichever client or source."""

from collections.abc import Awaitable, Callable, Hashable, Mapping

from cachetools import LRUCache

from ...base.runtime import Runtime, SourceStatus, Store
from ...base.text import counted
from .edition import Edition


class EditionCache(Store):
    """Indexes hang on their snapshot, so they leave memory with it."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._releases = LRUCache[Hashable, Callable[[], object]](runtime.settings.max_editions)
        self._pinned: dict[Hashable, Edition] = {}

    @classmethod
    def of(cls, runtime: Runtime) -> "EditionCache":
        return runtime.store((cls,), lambda: cls(runtime))

    def __contains__(self, key: Hashable) -> bool:
        return key in self._releases

    def keep(self, key: Hashable, release: Callable[[], object]) -> None:
        """Mark something as just used. `release` is called when its turn comes to go."""
        if key not in self._releases and len(self._releases) == self._releases.maxsize:
            _, release_oldest = self._releases.popitem()
            release_oldest()
        self._releases[key] = release

    def forget(self, key: Hashable) -> None:
        self._releases.pop(key, None)

    async def pinned(
        self, key: Hashable, load: Callable[[], Awaitable[Edition]], env: Mapping[str, str]
    ) -> Edition:
        """An edition that can never change, loaded once for all who ask meanwhile.

        A load may fail for its environment alone, so those whose `env` differs share only a result.
        """
        edition = self._pinned.get(key)
        if edition is None:
            flight = (self, key, frozenset(env.items()))
            edition = self._pinned[key] = await self._runtime.flights.share(flight, load)
        self.keep(key, lambda: self._pinned.pop(key))
        return edition

    def status(self) -> list[SourceStatus]:
        return [
            SourceStatus(
                stamp=edition.stamp,
                place=str(edition.folder or edition.stamp.source),
                detail=counted(len(edition.snapshot.clauses), "clause"),
            )
            for edition in self._pinned.values()
        ]
