"""Finding and reading the tests of a checkout. This is slow, and runs in the worker."""

import hashlib
import os
import stat
import time
from collections.abc import Collection, Iterator
from pathlib import Path

from ...watchers.footprint import Signature, is_racy, read_file
from ..base.text import decode, encoding_problem
from ..base.worker import report
from .database import Reading
from .model import Entry, is_test, parse_entry

_REPORT_EVERY = 500


def digest(data: bytes) -> bytes:
    return hashlib.sha1(data, usedforsecurity=False).digest()[:8]


def signatures(checkout: Path, path: str) -> dict[str, str]:
    """Those of the test at `path`, or of every test under it. Symlinks are not followed.

    A signature too recent to trust is empty, and an empty one vouches for nothing.
    """
    now = time.time_ns()
    return {
        test: "" if is_racy(seen, now) else " ".join(map(str, seen))
        for test, seen in _walk(f"{checkout}/", path)
    }


def _walk(base: str, start: str) -> Iterator[tuple[str, Signature]]:
    paths = [start]
    while paths:
        path = paths.pop()
        try:
            found = os.lstat(base + path)
            if stat.S_ISDIR(found.st_mode):
                paths += (f"{path}/{name}" for name in os.listdir(base + path))
        except (FileNotFoundError, NotADirectoryError):
            continue
        if stat.S_ISREG(found.st_mode) and is_test(path):
            times = (found.st_mtime_ns, found.st_ctime_ns)
            yield path, (found.st_mode, found.st_ino, found.st_size, *times)


def read_tests(checkout: Path, tests: Collection[tuple[str, str]]) -> Iterator[Reading]:
    """Read tests, given as paths with the signatures that were taken beforehand."""
    for done, (path, signature) in enumerate(tests):
        if done % _REPORT_EVERY == 0:
            report("indexing test262", done, len(tests))
        try:
            data = read_file(f"{checkout}/{path}")
        except OSError as error:
            yield Reading(Entry(path, problem=error.strerror), b"", signature)
        else:
            problem = encoding_problem(data)
            entry = Entry(path, problem=problem) if problem else parse_entry(path, decode(data))
            yield Reading(entry, digest(data), signature)
