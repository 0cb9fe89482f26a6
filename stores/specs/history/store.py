"""Trails and changelogs, worked out by the worker and remembered."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import TypeVar

import anyio
from cachetools import LRUCache

from ...base.git import GIT, git, git_environment
from ...base.runtime import Runtime, Store
from ...base.worker import Progress, Worker
from ..editions.disk_cache import DiskCache
from ..editions.document import sources_in
from ..editions.edition import Edition
from ..editions.git_objects import local_only
from ..model import Clause
from .changelog import Changelog, changelog
from .log import Git
from .past import Past, Tip, ask_past
from .trail import Trail, trace

T = TypeVar("T")

_MOST_TRAILS = 500
_MOST_CHANGELOGS = 8


class Histories(Store):
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._cache = DiskCache(runtime.settings.home)
        self._trails = LRUCache[Hashable, Trail](_MOST_TRAILS)
        self._changelogs = LRUCache[Hashable, Changelog](_MOST_CHANGELOGS)
        self._turns: dict[str, anyio.Lock] = defaultdict(anyio.Lock)

    @classmethod
    def of(cls, runtime: Runtime) -> "Histories":
        return runtime.store((cls,), lambda: cls(runtime))

    async def trails(
        self,
        edition: Edition,
        clauses: Sequence[Clause],
        env: Mapping[str, str],
        progress: Progress,
    ) -> dict[str, Trail]:
        """By clause id. There are none where the edition was not read from a git checkout."""
        if not has_commits(edition):
            return {}
        place = _key(edition)

        def remembered() -> dict[str, Trail]:
            found = {clause.id: self._trails.get((place, clause.id)) for clause in clauses}
            return {name: trail for name, trail in found.items() if trail and trail.depth.holds()}

        wanted = {clause.id: frozenset(clause.oldids) for clause in clauses}
        if len(trails := remembered()) == len(wanted):
            return trails
        async with self._turns[_family(edition)]:
            trails = remembered()
            if lacking := {name: olds for name, olds in wanted.items() if name not in trails}:
                trails |= await self._ask(edition, partial(trace, lacking), env, progress)
                self._trails.update({(place, name): trails[name] for name in lacking})
        return trails

    async def changelog(
        self,
        old: Edition | None,
        new: Edition,
        tag: str | None,
        most: int,
        env: Mapping[str, str],
        progress: Progress,
    ) -> Changelog:
        """Both must have commits. With no `old`, it goes back to the first.

        The clauses are worked out for the newest `most`.
        """
        key = (old and _key(old), _key(new), tag, most)

        def remembered() -> Changelog | None:
            known = self._changelogs.get(key)
            return known if known and known.depth.holds() else None

        if log := remembered():
            return log
        async with self._turns[_family(new)]:
            question = partial(changelog, old and _tip(old, env), tag, most)
            log = remembered() or await self._ask(new, question, env, progress)
            self._changelogs[key] = log
        return log

    async def _ask(
        self,
        edition: Edition,
        question: Callable[[Past], T],
        env: Mapping[str, str],
        progress: Progress,
    ) -> T:
        tip = _tip(edition, env)
        # The commit may have been read for another host. This says why, if our git does not work.
        await git("rev-parse", "--git-dir", cwd=tip.git.folder, env=env)
        family = _family(edition)
        cached = await anyio.to_thread.run_sync(self._cache.get, "history", family, bytes)
        worker = Worker(self._runtime.settings.home, progress)
        answer, extended = await worker.run(ask_past, tip, question, cached)
        if extended:
            await self._cache.put("history", family, extended)
        return answer


def has_commits(edition: Edition) -> bool:
    return edition.folder is not None and edition.head is not None


def _family(edition: Edition) -> str:
    """The editions of a spec, and its forks, share nearly all their commits."""
    return str(edition.folder) if edition.is_proposal else edition.spec


def _key(edition: Edition) -> Hashable:
    return edition.folder, edition.head and edition.head.id, edition.version


def _tip(edition: Edition, env: Mapping[str, str]) -> Tip:
    folder, head = edition.folder, edition.head
    assert folder is not None
    assert head is not None
    return Tip(
        git=Git(GIT, folder, git_environment(local_only(env))),
        head=head.id,
        blobs={path: blob.id for path, blob in sources_in(head).items()},
        is_dirty=bool(edition.stamp.dirty),
    )
