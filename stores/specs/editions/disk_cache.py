"""The disk cache. It is disposable: a file that is missing, damaged or unwritable is a miss."""

import contextlib
import functools
import hashlib
import os
import zlib
from pathlib import Path
from typing import TypeVar

import anyio
import msgspec
import structlog

from ....watchers.footprint import read_file, signature
from ...base.files import write_atomically
from ...base.stamp import Stamp
from ..snapshot import Snapshot

log = structlog.get_logger()

T = TypeVar("T")

_CHECKSUM_BYTES = 4
_MOST_BYTES = 512 * 1024 * 1024


class DiskCache:
    """Values filed under a kind and a key. Those used longest ago go when it is full."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "cache" / "specs"

    def get(self, kind: str, key: str, into: type[T]) -> T | None:
        path = self._path(kind, key)
        try:
            stored = memoryview(read_file(path))
        except OSError:
            return None
        checksum, data = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if bytes(checksum) != _checksum(data) or not data:
            return None
        with contextlib.suppress(OSError):  # A cache that is read-only still serves.
            os.utime(path)
        return msgspec.msgpack.decode(data, type=into)

    async def put(self, kind: str, key: str, value: object) -> None:
        try:
            data = msgspec.msgpack.encode(value)
            await anyio.to_thread.run_sync(self._write, self._path(kind, key), data)
        except (OSError, UnicodeEncodeError) as error:  # The second, for a path that is not UTF-8.
            log.warning("cache not written", folder=str(self._folder), cause=str(error))

    async def recall(self, key: str) -> tuple[Snapshot, Stamp] | None:
        """The snapshot that was last kept for a document, with the stamp that it then had."""
        kept = await anyio.to_thread.run_sync(self.get, "snapshot", key, tuple[bytes, Stamp])
        return kept and (Snapshot.decode(kept[0]), kept[1])

    async def keep(self, key: str, snapshot: Snapshot, stamp: Stamp) -> None:
        await self.put("snapshot", key, (snapshot.encode(), stamp))

    def _write(self, path: Path, data: bytes) -> None:
        write_atomically(path, _checksum(data) + data, durable=False)
        self._trim()

    def _path(self, kind: str, key: str) -> Path:
        name = hashlib.sha256(os.fsencode(f"{_version()}\0{key}")).hexdigest()[:32]
        return self._folder / f"{name}.{kind}"

    def _trim(self) -> None:
        files = [(seen, path) for path in self._folder.iterdir() if (seen := signature(path))]
        room = _MOST_BYTES
        for (_, _, size, _, _), path in sorted(files, key=lambda file: file[0][3], reverse=True):
            room -= size
            if room < 0:
                path.unlink(missing_ok=True)


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)


@functools.cache
def _version() -> int:
    """What one parser made must not be served by another, so the code is its own version."""
    version = 0
    for module in sorted(Path(__file__).parents[1].rglob("*.py")):
        version = zlib.crc32(module.read_bytes(), version)
    return version
