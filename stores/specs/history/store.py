"""Clauses' trails, worked out by the worker and remembered."""

from collections import defaultdict
from collections.abc import Hashable, Mapping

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
from .log import Git
from .trail import Question, Trail, trace

_MOST_REMEMBERED = 200


class Histories(Store):
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._cache = DiskCache(runtime.settings.home)
        self._trails = LRUCache[Hashable, Trail](_MOST_REMEMBERED)
        self._turns: dict[str, anyio.Lock] = defaultdict(anyio.Lock)

    @classmethod
    def of(cls, runtime: Runtime) -> "Histories":
        return runtime.store((cls,), lambda: cls(runtime))

    async def trail(
        self, edition: Edition, clause: Clause, env: Mapping[str, str], progress: Progress
    ) -> Trail | None:
        """None where the edition was not read from a git checkout."""
        folder, head = edition.folder, edition.head
        if folder is None or head is None:
            return None
        key = (folder, head.id, edition.version, clause.id)
        if known := self._known(key):
            return known
        # The commit may have been read for another host. This says why, if our git does not work.
        await git("rev-parse", "--git-dir", cwd=folder, env=env)
        question = Question(
            head=head.id,
            blobs={path: blob.id for path, blob in sources_in(head).items()},
            clause=clause.id,
            oldids=frozenset(clause.oldids),
            is_dirty=bool(edition.stamp.dirty),
        )
        log = Git(GIT, folder, git_environment(local_only(env)))
        # The editions of a spec, and its forks, share nearly all their commits.
        family = str(folder) if edition.is_proposal else edition.spec
        async with self._turns[family]:
            if known := self._known(key):
                return known
            cached = await anyio.to_thread.run_sync(self._cache.get, "history", family, bytes)
            worker = Worker(self._runtime.settings.home, progress)
            trail, extended = await worker.run(trace, log, question, cached)
            if extended:
                await self._cache.put("history", family, extended)
        self._trails[key] = trail
        return trail

    def _known(self, key: Hashable) -> Trail | None:
        trail = self._trails.get(key)
        return trail if trail and trail.depth.holds() else None
