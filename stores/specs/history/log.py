"""A repository's commits and blobs, read from inside the worker, where waiting on git is fine."""

import contextlib
import os
import re
import subprocess
from collections import deque
from collections.abc import Generator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from ....watchers.footprint import Reader
from ...base.refusal import Refusal
from ...base.text import clip, decode

_FORMAT = "%H%n%P%n%aI%n%cI%n%an%n%s"
TAGS = ("Normative", "Editorial", "Markup", "Layering", "Meta")
_TAG = re.compile(rf'(?:Revert ")*\[?({"|".join(TAGS)})(?:\]|\s*[:(])', re.IGNORECASE)
_PULL_REQUEST = re.compile(r"\(#([0-9]{1,9})\)|^Merge pull request #([0-9]{1,9})")
# The most that Linux gives any user, and a sixteenth of the switches between processes.
_PIPE_BYTES = 1024 * 1024


class LoggedCommit(msgspec.Struct, frozen=True):
    id: str
    parents: tuple[str, ...]
    authored: str
    committed: str
    author: str
    subject: str

    @property
    def tag(self) -> str | None:
        """The kind of change that its subject declares. To revert one is a change of that kind."""
        found = _TAG.match(self.subject)
        return found[1].capitalize() if found else None

    @property
    def pull_request(self) -> int | None:
        numbers = _PULL_REQUEST.findall(self.subject)
        return int("".join(numbers[-1])) if numbers else None


class FileChange(NamedTuple):
    """Blob ids, or None where there is no file."""

    path: str
    old: str | None
    new: str | None


class Git(msgspec.Struct, frozen=True):
    """How to run git on one checkout."""

    argv: Sequence[str]
    folder: Path
    env: Mapping[str, str]

    def log(self, head: str) -> list[LoggedCommit]:
        """Newest first, and no commit before any of its children."""
        options = ("--date-order", "--no-show-signature", "--no-notes", "--encoding=UTF-8", "-z")
        records = decode(self._run("log", *options, f"--format={_FORMAT}", head, "--"))
        fields = (record.split("\n", 5) for record in records.split("\0") if record)
        return [LoggedCommit(id_, tuple(parents.split()), *rest) for id_, parents, *rest in fields]

    def shallow_commits(self, reader: Reader) -> frozenset[str]:
        """The commits whose parents were not fetched."""
        path = os.fsdecode(self._run("rev-parse", "--git-path", "shallow")).removesuffix("\n")
        file = self.folder / path
        return frozenset(decode(reader.read(file)).split() if reader.kind(file) else ())

    def changes(self, steps: Sequence[tuple[str, str | None]]) -> list[list[FileChange]]:
        """The files that differ between each commit and the given parent."""
        request = "".join(f"{commit} {parent or ''}".strip() + "\n" for commit, parent in steps)
        options = ("--stdin", "-r", "-z", "--root", "--always", "--no-renames", "--relative")
        words = iter(os.fsdecode(self._run("diff-tree", *options, stdin=request)).split("\0")[:-1])
        found: list[list[FileChange]] = []
        for word in words:
            if word.startswith(":"):
                _, _, old, new, _ = word.split()
                found[-1].append(FileChange(next(words), _blob(old), _blob(new)))
            else:
                found.append([])
        return found

    @contextlib.contextmanager
    def blobs(self) -> Generator["Blobs"]:
        pipe, argv = subprocess.PIPE, [*self.argv, "cat-file", "--batch"]
        with subprocess.Popen(
            argv, cwd=self.folder, env=self.env, stdin=pipe, stdout=pipe, pipesize=_PIPE_BYTES
        ) as git:
            yield Blobs(git)

    def _run(self, *arguments: str, stdin: str = "") -> bytes:
        argv = [*self.argv, *arguments]
        done = subprocess.run(
            argv, cwd=self.folder, env=self.env, input=stdin.encode(), capture_output=True
        )
        if done.returncode:
            cause = clip(decode(done.stderr).strip(), 400)
            raise Refusal("git_failed", f"git {arguments[0]} failed: {cause}")
        return done.stdout


class Blobs:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        self._process = process
        self._requests, self._replies = process.stdin, process.stdout
        self._ordered: deque[str] = deque()

    def order(self, blob: str) -> None:
        """Have git unpack a blob that will probably be read next, while we do other work."""
        if blob not in self._ordered:
            self._ordered.append(blob)
            self._requests.write(f"{blob}\n".encode())
            self._requests.flush()

    def read(self, blob: str) -> bytes:
        self.order(blob)
        while self._ordered.popleft() != blob:
            self._receive()
        return self._receive()

    def _receive(self) -> bytes:
        header = re.fullmatch(rb"\w+ blob (\d+)\n", self._line())
        if header is None:
            message = (
                "This checkout is a partial clone, and lacks the old versions of its files. "
                "Run `git fetch --refetch --no-filter` in it."
            )
            raise Refusal("partial_clone", message)
        data = self._replies.read(int(header[1]))
        self._line()
        return data

    def _line(self) -> bytes:
        """Half a blob from a git that was killed would pass for a version of the spec."""
        line = self._replies.readline()
        if not line.endswith(b"\n") and (code := self._process.wait()) < 0:
            message = f"git cat-file failed: it was ended by signal {-code}"
            raise Refusal("git_failed", message).for_now()
        return line


def _blob(name: str) -> str | None:
    return name if name.strip("0") else None
