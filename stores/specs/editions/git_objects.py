"""Reading a git repository: its commits, and their files. Nothing here fetches or writes."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from ....watchers.footprint import MAX_FILE_BYTES
from ...base.git import REVISION_LENGTH, failure_of, git, try_git
from ...base.refusal import Refusal

# Any other failure says nothing of the commit: git's configuration may be broken, say.
_NO_SUCH_COMMIT = (b"bad revision", b"bad object", b"unknown revision")


class Blob(NamedTuple):
    id: str
    size: int

    def is_content_of(self, data: bytes) -> bool:
        """Whether a file holds this blob, as it is or as `core.autocrlf` checks it out."""
        if len(data) > self.size and b"\r" in data:
            data = data.replace(b"\r\n", b"\n")
        if len(data) != self.size:
            return False
        digest = hashlib.new("sha1" if len(self.id) == 40 else "sha256", usedforsecurity=False)
        digest.update(b"blob %d\0" % self.size)
        digest.update(data)
        return digest.hexdigest() == self.id


class Commit(msgspec.Struct, frozen=True):
    id: str
    committed: float
    """In seconds since the epoch."""
    blobs: Mapping[str, Blob]
    """Its files under the folder that it was read from, by their paths from there."""

    @property
    def revision(self) -> str:
        return self.id[:REVISION_LENGTH]

    def has(self, path: str, data: bytes) -> bool:
        return path in self.blobs and self.blobs[path].is_content_of(data)


def local_only(env: Mapping[str, str]) -> dict[str, str]:
    """Left to itself, git goes to the network for what a partial clone lacks."""
    return {**env, "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


async def read_commit(folder: Path, name: str, env: Mapping[str, str]) -> Commit | None:
    """The commit that a name stands for, or None where the repository has no such commit."""
    env = local_only(env)
    options = ("-1", "--no-show-signature", "--format=%H %ct", "--end-of-options")
    found = await try_git("log", *options, f"{name}^{{commit}}", "--", cwd=folder, env=env)
    if b"is ambiguous" in found.stderr and not found.ok:
        raise Refusal("ambiguous_commit", f"Several commits begin with {name}. Give more digits.")
    if not found.ok:
        if any(words in found.stderr for words in _NO_SUCH_COMMIT):
            return None
        raise failure_of("log", found)
    commit, committed = found.stdout.decode().split()
    listing = await git("ls-tree", "-r", "-l", "-z", commit, cwd=folder, env=env)
    blobs: dict[str, Blob] = {}
    for row in os.fsdecode(listing).split("\0")[:-1]:
        about, _, path = row.partition("\t")
        _, kind, blob, size = about.split()
        if kind == "blob" and size.isdecimal():
            blobs[path] = Blob(blob, int(size))
    return Commit(commit, float(committed), blobs)


async def read_blobs(
    folder: Path, blobs: Mapping[str, Blob], env: Mapping[str, str]
) -> dict[str, bytes]:
    """The contents of files by path, but for those over the limit for a source file."""
    wanted = {path: blob for path, blob in blobs.items() if blob.size <= MAX_FILE_BYTES}
    request = "".join(f"{blob.id}\n" for blob in wanted.values()).encode()
    output = await git("cat-file", "--batch", cwd=folder, env=local_only(env), stdin=request)
    contents: dict[str, bytes] = {}
    at = 0
    for path, blob in wanted.items():
        start = output.index(b"\n", at) + 1
        contents[path] = output[start : start + blob.size]
        at = start + blob.size + 1
    return contents
