"""Editions read from a commit rather than from files."""

from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path

from cachetools import LRUCache
from msgspec.structs import replace

from ...base.refusal import Refusal
from ...base.runtime import Runtime, Store
from ...base.stamp import Stamp, timestamp
from .disk_cache import DiskCache
from .document import document_among, no_document, parse_anywhere, reading, sources_in
from .edition import Edition, identify
from .edition_cache import EditionCache
from .git_objects import Commit, read_blobs, read_commit
from .names import Spec

_MOST_REMEMBERED = 64


class Commits(Store):
    def __init__(self, runtime: Runtime) -> None:
        self._home = runtime.settings.home
        self._editions = EditionCache.of(runtime)
        self._found = LRUCache[Hashable, tuple[Path, Commit]](_MOST_REMEMBERED)

    @classmethod
    def of(cls, runtime: Runtime) -> "Commits":
        return runtime.store((cls,), lambda: cls(runtime))

    async def find(
        self, name: str, folders: Sequence[Path], env: Mapping[str, str]
    ) -> tuple[Path, Commit] | None:
        """The first of the checkouts whose repository has a commit of that name."""
        key = (name, tuple(folders))
        if found := self._found.get(key):
            return found
        failure: Refusal | None = None
        for folder in folders:
            try:
                commit = await read_commit(folder, name, env)
            except Refusal as refusal:
                if refusal.reason != "git_failed":
                    raise
                failure = refusal  # One broken checkout must not hide the others' commits.
                continue
            if commit:
                # Digits name the same commit tomorrow, which HEAD, or a branch, need not.
                if commit.id.startswith(name.lower()):
                    self._found[key] = (folder, commit)
                return folder, commit
        if failure:
            raise failure
        return None

    async def open(
        self, folder: Path, commit: Commit, spec: Spec | None, asked: Spec, env: Mapping[str, str]
    ) -> Edition:
        """`spec` is None where the checkout's name does not say what document it holds."""

        async def load() -> Edition:
            stamp = Stamp(
                subject=commit.revision,
                source="git",
                state="pinned",
                revision=commit.revision,
                as_of=timestamp(commit.committed),
            )
            sources = sources_in(commit)
            # One commit has another document in each of its folders.
            cache, key = DiskCache(self._home), f"{commit.id}:{sorted(sources.values())}"
            if kept := await cache.recall(key):
                snapshot = kept[0]
            else:
                texts = await read_blobs(folder, sources, env)
                source = document_among(texts, reading(texts))
                if source is None:
                    raise no_document(f"The commit {commit.revision}")
                try:
                    snapshot = await parse_anywhere(self._home, *source, None, tolerant=True)
                except Refusal as refusal:
                    message = f"In the commit {commit.revision}, {refusal}"
                    raise Refusal(refusal.reason, message, **refusal.details) from None
                await cache.keep(key, snapshot, stamp)
            document, is_proposal = (spec, False) if spec else identify(snapshot, asked)
            return Edition(
                spec=document,
                edition=commit.revision,
                snapshot=snapshot,
                stamp=replace(stamp, subject=f"{document}/{commit.revision}"),
                is_proposal=is_proposal,
                folder=folder,
                head=commit,
            )

        return await self._editions.pinned((folder, commit.id, spec or asked), load, env)
