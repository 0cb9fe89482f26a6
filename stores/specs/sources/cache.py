"""The disk cache. It is disposable: a file that is missing, damaged or unwritable is a miss."""

import contextlib
import functools
import hashlib
import os
import zlib
from pathlib import Path

import anyio
import msgspec
import structlog

from ....watchers.footprint import read_file, signature
from ...base.files import write_atomically
from ...base.stamp import Stamp
from ..snapshot import Snapshot

log = structlog.get_logger()

_CHECKSUM_BYTES = 4
_MOST_BYTES = 512 * 1024 * 1024


class Cache:
    """Bytes filed under a kind and a key. Those used longest ago go when it is full."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "cache" / "specs"

    def get(self, kind: str, key: str) -> bytes | None:
        path = self._path(kind, key)
        try:
            stored = read_file(path)
        except OSError:
            return None
        checksum, data = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if checksum != _checksum(data):
            return None
        with contextlib.suppress(OSError):  # A cache that is read-only still serves.
            os.utime(path)
        return data

    def put(self, kind: str, key: str, data: bytes) -> None:
        try:
            write_atomically(self._path(kind, key), _checksum(data) + data, durable=False)
            self._trim()
        except OSError as error:
            log.warning("cache not written", folder=str(self._folder), cause=error.strerror)

    async def recall(self, key: str) -> tuple[Snapshot, Stamp] | None:
        """The snapshot that was last kept for a document, with the stamp that it then had."""
        data = await anyio.to_thread.run_sync(self.get, "snapshot", key)
        if data is None:
            return None
        encoded, stamp = msgspec.msgpack.decode(data, type=tuple[bytes, Stamp])
        return Snapshot.decode(encoded), stamp

    async def keep(self, key: str, snapshot: Snapshot, stamp: Stamp) -> None:
        data = msgspec.msgpack.encode((snapshot.encode(), stamp))
        await anyio.to_thread.run_sync(self.put, "snapshot", key, data)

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


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)


@functools.cache
def _version() -> int:
    """What one parser made must not be served by another, so the code is its own version."""
    version = 0
    for module in sorted(Path(__file__).parents[1].rglob("*.py")):
        version = zlib.crc32(module.read_bytes(), version)
    return version
