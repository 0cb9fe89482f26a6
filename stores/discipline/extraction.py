"""Facts from the project's compiler, extracted once for each text."""

import hashlib
from collections import deque
from collections.abc import Mapping
from weakref import WeakValueDictionary

import anyio.to_thread
from msgspec import Struct

from ...watchers.footprint import read_file
from ..base.text import clip, decode
from ..typescript.facts import FileFacts, SyntaxFault
from ..typescript.store import Oracle
from .reports import Unparsed
from .tree import Tree

#: The compiler's version, the file's extension and a digest of its bytes.
_Key = tuple[str, str, bytes]

_RECENT = 500


class Extractor:
    """Facts stay while they are recent or a survey holds them, so the gates share them."""

    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle
        self._known: WeakValueDictionary[_Key, FileFacts] = WeakValueDictionary()
        self._recent: deque[FileFacts] = deque(maxlen=_RECENT)

    async def of_files(self, tree: Tree, paths: list[str]) -> dict[str, FileFacts]:
        compiler = await self.oracle.queries.version()
        facts, missing = await anyio.to_thread.run_sync(self._look_up, tree, paths, compiler)
        facts |= await self._extract(missing, compiler)
        return {path: facts[path] for path in paths}

    async def of_text(self, path: str, text: str) -> FileFacts:
        compiler, data = await self.oracle.queries.version(), text.encode(errors="replace")
        known = self._known.get(_key(compiler, path, _digest(data)))
        return known or (await self._extract({path: data}, compiler))[path]

    def _look_up(
        self, tree: Tree, paths: list[str], compiler: str
    ) -> tuple[dict[str, FileFacts], dict[str, bytes]]:
        facts: dict[str, FileFacts] = {}
        missing: dict[str, bytes] = {}
        for path in paths:
            place = tree.absolute(path)
            try:
                known = self._known.get(_key(compiler, path, tree.reader.derive(place, _digest)))
                if known is None:
                    missing[path] = read_file(place)
                else:
                    facts[path] = known
            except OSError as error:
                facts[path] = FileFacts(0, SyntaxFault(0, error.strerror or str(error)))
        return facts, missing

    async def _extract(self, files: Mapping[str, bytes], compiler: str) -> dict[str, FileFacts]:
        if not files:
            return {}
        texts = {path: decode(data) for path, data in files.items()}
        extracted = dict(
            zip(files, await self.oracle.queries.facts(texts, into=FileFacts), strict=True)
        )
        for path, facts in extracted.items():
            key = _key(compiler, path, _digest(files[path]))
            extracted[path] = self._known.setdefault(key, facts)
        self._recent.extend(extracted.values())
        return extracted


class Survey(Struct, frozen=True, kw_only=True):
    """What a gate knows of the tree at one moment."""

    compiler: str
    facts: dict[str, FileFacts]
    notices: tuple[str, ...]
    #: Why the gate is red, where one of its roots holds nothing to check.
    no_sources: str | None = None
    #: git could not be run to say which ignored files it tracks.
    without_git: bool = False


def unparsed_in(facts: Mapping[str, FileFacts]) -> list[Unparsed]:
    return [
        Unparsed(path, fault.line, clip(fault.message, 200))
        for path, each in facts.items()
        if (fault := each.syntax_fault)
    ]


def _key(compiler: str, path: str, digest: bytes) -> _Key:
    # The compiler parses `x.d.mts` by other rules than `x.mts`.
    return compiler, path.rpartition("/")[2].partition(".")[2], digest


def _digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=16).digest()
