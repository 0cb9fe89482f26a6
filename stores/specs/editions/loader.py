"""Reading a checkout into a state, with as little work as the last state and the cache allow."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import anyio
import msgspec
from msgspec.structs import replace

from ....watchers.footprint import Footprint, Reader, Signature, is_racy
from ...base.refusal import Refusal
from ...base.runtime import Runtime
from ...base.stamp import Stamp, timestamp
from ...base.worktree import depend_on_head
from ...vendor.edition_names import is_yearly
from ..snapshot import Snapshot
from .disk_cache import DiskCache
from .document import Files, no_document, parse_anywhere, reachable
from .edition import Contents, Outline
from .entry import is_ecmarkup
from .events import CheckoutState
from .git_objects import Commit, read_commit
from .names import LOCAL

# Saves come in bursts, and only the last is worth caching.
_CACHE_AFTER_SECONDS = 2


class _Voucher(msgspec.Struct, frozen=True):
    """What a checkout held, which it still does while its files have these signatures."""

    signatures: Mapping[str, Signature | None]
    digest: str
    paths: frozenset[str]
    stamp: Stamp
    head: Commit | None

    def state(self, touched: Sequence[str], snapshot: Snapshot | None = None) -> CheckoutState:
        return CheckoutState(
            stamp=self.stamp, paths=self.paths, touched=touched, snapshot=snapshot, head=self.head
        )


class Loader:
    def __init__(self, runtime: Runtime, folder: Path, subject: str) -> None:
        self._runtime = runtime
        self._folder = folder
        self._subject = subject
        self._key = f"{subject}:{folder}"
        self._cache = DiskCache(runtime.settings.home)
        self._unkept: tuple[CheckoutState, Footprint] | None = None

    def survey(self, reader: Reader, before: CheckoutState | None) -> CheckoutState:
        """Find the document's files and depend on them, without parsing any."""
        if before is None and (voucher := self._voucher(reader)):
            return voucher.state(touched=())
        files = Files(reader, self._folder)
        if document := files.document():
            reachable(*document)
        paths = frozenset(files.asked)
        # Any project may have a spec.html, for its tests in the browser.
        is_new = self._subject == LOCAL and not (before and before.paths)
        if is_new and not any(map(is_ecmarkup, files.texts.values())):
            paths = frozenset[str]()
        touched = self._touched(reader, paths, before)
        return CheckoutState(stamp=self._stamp(reader), paths=paths, touched=touched)

    async def read(
        self, reader: Reader, before: CheckoutState | None, env: Mapping[str, str]
    ) -> CheckoutState:
        """Parse the document. If that fails, the state has the problem and the last snapshot."""
        if before and before.snapshot:
            state = await self._parse(reader, before, (before.snapshot, before.stamp), env)
            if not state.problem:
                self._keep_soon(state, reader.footprint)
            return state
        kept = await self._cache.recall(self._key)
        if kept and (voucher := self._voucher(reader, kept[0].digest)):
            return voucher.state(self._touched(reader, voucher.paths, before), kept[0])
        # Without a document, what the cache has for this folder is that of some other.
        state = await self._parse(
            reader, before, kept if Files(reader, self._folder).document() else None, env
        )
        if not state.problem:
            await self._keep(state, reader.footprint)
        return state

    async def outline(self, reader: Reader, env: Mapping[str, str]) -> Outline:
        """What a listing says of the checkout. What any process has parsed is not parsed again."""
        voucher = self._voucher(reader)
        contents = voucher and self._cache.get("contents", voucher.digest, Contents)
        if voucher and contents:
            state = voucher.state(touched=())
        else:
            state = await self.read(reader, None, env)
            snapshot = state.parsed()
            contents = Contents.of(snapshot)
            await self._cache.put("contents", snapshot.digest, contents)
        signatures = filter(None, (reader.note(self._folder / path) for path in state.paths))
        size = sum(size for _, _, size, _, _ in signatures)
        return Outline(
            stamp=state.stamp,
            commit=state.head and state.head.id,
            bytes_on_disk=size,
            contents=contents,
            git_failed=state.git_problem is not None,
        )

    async def _parse(
        self,
        reader: Reader,
        before: CheckoutState | None,
        last_good: tuple[Snapshot, Stamp] | None,
        env: Mapping[str, str],
    ) -> CheckoutState:
        files = Files(reader, self._folder)
        previous = last_good and last_good[0]
        parsed = await self._attempt(files, previous, tolerant=False)
        stamp = self._stamp(reader)
        try:
            head, git_problem = await self._head(reader, before, files, env), None
        except Refusal as refusal:  # The files can be served without git.
            head, git_problem = None, refusal.with_traceback(None)
        if isinstance(parsed, Refusal) and self._may_be_published(parsed, files, head, previous):
            mended = await self._attempt(files, previous, tolerant=True)
            flaws = mended.flaws if isinstance(mended, Snapshot) else ()
            if head is None or all(head.has(flaw.file, files.texts[flaw.file]) for flaw in flaws):
                parsed = mended
        paths = frozenset(files.asked)
        touched = self._touched(reader, paths, before)
        state = CheckoutState(
            stamp=stamp, paths=paths, touched=touched, head=head, git_problem=git_problem
        )
        if isinstance(parsed, Refusal):
            snapshot, stamp = last_good or (None, stamp)
            return replace(state, snapshot=snapshot, stamp=stamp.despite(parsed), problem=parsed)
        return replace(state, snapshot=parsed, stamp=_revised(stamp, head, files))

    async def _attempt(
        self, files: Files, previous: Snapshot | None, *, tolerant: bool
    ) -> Snapshot | Refusal:
        document, home = files.document(), self._runtime.settings.home
        if document is None:
            return no_document(self._folder)
        try:
            return await parse_anywhere(home, *document, previous, tolerant=tolerant)
        except Refusal as refusal:
            if refusal.passing:
                raise
            return refusal.with_traceback(None)

    def _may_be_published(
        self, problem: Refusal, files: Files, head: Commit | None, previous: Snapshot | None
    ) -> bool:
        """Whether a flaw is the spec's own rather than a save's. ECMA-402 ES2017 has one."""
        file = problem.details.get("file", "")
        if file not in files.texts:
            return False
        if head is not None:
            return head.has(file, files.texts[file])
        return previous is None and is_yearly(self._subject.rpartition("/")[2])

    async def _head(
        self, reader: Reader, before: CheckoutState | None, files: Files, env: Mapping[str, str]
    ) -> Commit | None:
        # A project may be part of a repository. One around the vendor folder is not the spec's.
        tops = (self._folder, *self._folder.parents) if self._subject == LOCAL else (self._folder,)
        if not any(depend_on_head(reader, top, index=False) for top in tops):
            return None
        # A save changes source files alone, and so costs no git process.
        touched = self._touched(reader, frozenset(files.asked), before)
        if before and before.head and len(touched) == len(reader.changed):
            return before.head
        return await read_commit(self._folder, "HEAD", env)

    def _touched(
        self, reader: Reader, paths: frozenset[str], before: CheckoutState | None
    ) -> list[str]:
        known = paths | before.paths if before else ()
        return sorted(path for path in known if str(self._folder / path) in reader.changed)

    def _stamp(self, reader: Reader) -> Stamp:
        as_of = timestamp(reader.footprint.modified())
        return Stamp(subject=self._subject, source="checkout", state="live", as_of=as_of)

    def _voucher(self, reader: Reader, digest: str | None = None) -> _Voucher | None:
        """The cached voucher, if it holds. The load then depends on all that it names."""
        voucher, trial = self._cache.get("voucher", self._key, _Voucher), Reader()
        if voucher is None or digest not in (None, voucher.digest):
            return None
        if any(trial.note(path) != seen for path, seen in voucher.signatures.items()):
            return None
        reader.include(trial.footprint)
        return voucher

    async def _keep(self, state: CheckoutState, footprint: Footprint) -> None:
        snapshot = state.parsed()
        await self._cache.keep(self._key, snapshot, state.stamp)
        if state.git_problem:
            return  # Another host's git may work.
        signatures = {path: mark.seen for path, mark in footprint.contents.items()}
        signatures |= {path: None for path, mark in footprint.presences.items() if not mark.kind}
        # A signature vouches for nothing until a later write would be sure to change it.
        now = time.time_ns()
        if not any(is_racy(seen, now) for seen in signatures.values()) and footprint.holds():
            voucher = _Voucher(signatures, snapshot.digest, state.paths, state.stamp, state.head)
            await self._cache.put("voucher", self._key, voucher)

    def _keep_soon(self, state: CheckoutState, footprint: Footprint) -> None:
        async def keep() -> None:
            await anyio.sleep(_CACHE_AFTER_SECONDS)
            unkept, self._unkept = self._unkept, None
            if unkept:
                await self._keep(*unkept)

        if self._unkept is None:
            self._runtime.start(keep)
        self._unkept = (state, footprint)


def _revised(stamp: Stamp, head: Commit | None, files: Files) -> Stamp:
    """`dirty` speaks of the document's own files: an edited README changes no answer."""
    if head is None:
        return stamp
    dirty = not all(head.has(path, text) for path, text in files.texts.items())
    as_of = stamp.as_of if dirty else timestamp(head.committed)
    return replace(stamp, revision=head.revision, dirty=dirty, as_of=as_of)
