"""The index as one static file, for a mirror or a wheel."""

from pathlib import Path
from typing import Literal

import msgspec

from ..base.stamp import timestamp
from ..vendor.json_export import decode_export
from .model import TESTS_FOLDER, Entry
from .scan import read_tests, signatures

FILE_NAME = "test262-index.json"


class Exported(msgspec.Struct, frozen=True):
    version: Literal[2]
    test262_sha: str | None
    generated_at: str
    tests: tuple[Entry, ...]


def export(checkout: Path, revision: str | None) -> bytes:
    readings = read_tests(checkout, sorted(signatures(checkout, TESTS_FOLDER).items()))
    tests = tuple(reading.entry for reading in readings)
    return msgspec.json.encode(Exported(2, revision, timestamp(), tests))


def load(data: bytes) -> Exported:
    return decode_export(data, Exported, FILE_NAME)
