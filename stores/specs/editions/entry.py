"""The file that an ecmarkup document begins in. The relay imports this, so it stays light."""

import re
from collections.abc import Callable

# A repository that has two of these builds the later from the earlier.
ENTRIES = ("spec.emu", "spec.html", "spec/index.emu", "spec/index.html")
RARER_ENTRIES = ("spec/spec.emu", "spec/spec.html", "src/spec.emu", "src/spec.html", "index.emu")

_ECMARKUP = re.compile(rb"<emu-(?:clause|intro|annex|import)\b", re.IGNORECASE)


def find_entry(exists: Callable[[str], object]) -> str | None:
    """The file that a repository's document begins in."""
    return next(filter(exists, (*ENTRIES, *RARER_ENTRIES)), None)


def is_ecmarkup(text: bytes) -> bool:
    """UTF-16 counts, so that the parser gets to say what is wrong with it."""
    return _ECMARKUP.search(text.replace(b"\0", b"")) is not None
