"""The proposals as one static file, for a mirror or a wheel."""

from pathlib import Path
from typing import Literal

import msgspec

from ...watchers.footprint import Reader
from ..base.refusal import Refusal
from ..base.stamp import timestamp
from ..base.text import decode, encoding_problem
from ..vendor.json_export import decode_export
from .model import PAGES, Proposal, ProposalsFile

FILE_NAME = "proposals-index.json"


class Exported(msgspec.Struct, frozen=True):
    version: Literal[3]
    proposals_sha: str | None
    generated_at: str
    proposals: tuple[Proposal, ...]


def read_pages(reader: Reader, checkout: Path) -> dict[ProposalsFile, bytes]:
    pages = [page for page in PAGES if reader.kind(checkout / page.path)]
    if PAGES[0] not in pages:
        raise Refusal(
            "bad_checkout",
            f"{checkout} has no {PAGES[0].path}, so it is no checkout of tc39/proposals. "
            "Move it away, then run `groundwire fetch proposals`.",
        )
    texts = {page: reader.read(checkout / page.path) for page in pages}
    for page, data in texts.items():
        if problem := encoding_problem(data):
            raise Refusal("bad_source", f"{page.path} cannot be read, since {problem}.")
    return texts


def parse_pages(pages: dict[ProposalsFile, bytes]) -> dict[ProposalsFile, tuple[Proposal, ...]]:
    from .parser import parse_page  # Only the worker pays for markdown-it.

    return {page: parse_page(page, decode(data)) for page, data in pages.items()}


def export(checkout: Path, revision: str | None) -> bytes:
    pages = parse_pages(read_pages(Reader(), checkout))
    proposals = tuple(proposal for rows in pages.values() for proposal in rows)
    return msgspec.json.encode(Exported(3, revision, timestamp(), proposals))


def load(data: bytes) -> Exported:
    return decode_export(data, Exported, FILE_NAME)
