"""The files of a checkout, and all of them as one static file for a mirror or a wheel."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from ...watchers.footprint import Reader, read_file
from ..base.refusal import Refusal
from ..base.stamp import timestamp
from ..vendor.json_export import decode_export
from .model import Contents, SupportBlock
from .parser import parse_file

SUBJECT = "browser-compat-data"

Part = Literal["language", "web"]
"""Web APIs are in six times as many files, which a question about the language need not check."""
FOLDERS: dict[Part, tuple[str, ...]] = {"language": ("browsers", "javascript"), "web": ("api",)}


class Exported(msgspec.Struct, frozen=True):
    version: Literal[1]
    commit: str | None
    generated_at: str
    parts: dict[Part, Contents]


def list_files(reader: Reader, checkout: Path, part: Part) -> list[str]:
    """A part's files, from the top of the checkout. The load depends on each."""

    def below(folder: str) -> Iterator[str]:
        for name, kind, link in reader.listing(f"{checkout}/{folder}"):
            if kind == "directory" and not link:
                yield from below(f"{folder}/{name}")
            elif name.endswith(".json") and not name.startswith("."):
                reader.note(f"{checkout}/{folder}/{name}")
                yield f"{folder}/{name}"

    return [file for folder in FOLDERS[part] for file in below(folder)]


def require_folders(reader: Reader, checkout: Path) -> None:
    for folder in FOLDERS["language"]:
        if reader.kind(checkout / folder) != "directory":
            raise Refusal(
                "bad_checkout",
                f"{checkout} has no {folder}/, so it is no checkout of mdn/{SUBJECT}. "
                f"Move it away, then run `groundwire fetch {SUBJECT}`.",
            )


def parse_files(checkout: Path, files: Sequence[str]) -> dict[str, Contents]:
    return {file: parse_file(file, read_file(checkout / file)) for file in files}


def joined(files: Sequence[Contents]) -> Contents:
    return Contents(
        tuple(feature for file in files for feature in file.features),
        {name: browser for file in files for name, browser in file.browsers.items()},
    )


def export(checkout: Path, revision: str | None) -> bytes:
    require_folders(Reader(), checkout)
    parts: dict[Part, Contents] = {
        part: joined(list(parse_files(checkout, list_files(Reader(), checkout, part)).values()))
        for part in FOLDERS
    }
    return msgspec.json.encode(Exported(1, revision, timestamp(), parts))


def load(data: bytes) -> Exported:
    return decode_export(data, Exported, SUBJECT)


def validate(data: bytes) -> None:
    for contents in load(data).parts.values():
        blocks = msgspec.json.encode([feature.support for feature in contents.features])
        decode_export(blocks, list[SupportBlock], SUBJECT)
