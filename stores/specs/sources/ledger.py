"""What groundwire remembers about a vendor folder: the checkouts it made, and upstream's editions.

Losing the ledger loses no work. The checkouts in the folder then count as the user's own, and are
left alone.
"""

import functools
import hashlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ....watchers.footprint import read_file
from ...base.files import locked, write_atomically

PRIVATE = ".groundwire"
"""The folder, in the vendor folder, that holds the ledger and the object stores."""


class Placement(msgspec.Struct, frozen=True, kw_only=True):
    """A checkout that groundwire made."""

    commit: str
    """Where groundwire left its HEAD."""
    fetched_at: float
    checked_at: float
    held: str | None = None
    """Why the last update was skipped."""
    moving_to: str | None = None
    """Set while an update is being written, so that one cut short can be told from an edit."""


class Listing(msgspec.Struct, frozen=True):
    editions: tuple[str, ...]
    checked_at: float


class Ledger(msgspec.Struct, frozen=True, kw_only=True):
    placements: Mapping[str, Placement] = {}
    """By folder name."""
    listings: Mapping[str, Listing] = {}
    """By `listing_key`."""

    def placing(self, folder: str, placement: Placement | None) -> "Ledger":
        others = {name: kept for name, kept in self.placements.items() if name != folder}
        return replace(self, placements=others | ({folder: placement} if placement else {}))

    def listing(self, key: str, listing: Listing) -> "Ledger":
        return replace(self, listings={**self.listings, key: listing})


@functools.cache
def listing_key(upstream: str, repository: str) -> str:
    """A URL may hold a password, so the ledger has its digest."""
    return f"{repository}@{hashlib.sha256(os.fsencode(upstream)).hexdigest()[:16]}"


def read_ledger(vendor: Path, read: Callable[[Path], bytes] = read_file) -> Ledger:
    try:
        return msgspec.json.decode(read(vendor / PRIVATE / "ledger.json"), type=Ledger)
    except (OSError, msgspec.DecodeError):
        return Ledger()


async def amend_ledger(vendor: Path, change: Callable[[Ledger], Ledger]) -> None:
    async with locked(vendor / PRIVATE / "ledger.lock"):
        data = msgspec.json.encode(change(read_ledger(vendor)))
        write_atomically(vendor / PRIVATE / "ledger.json", data)
