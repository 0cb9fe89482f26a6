"""The line of a clause that shows best why it matched."""

from collections.abc import Sequence

from .entry import Entry

_LENGTH = 120
_LEAD_IN = 40


def snippet(entry: Entry, wanted: Sequence[bytes], start: int = 0) -> tuple[str, int | None]:
    """A line with the first of `wanted` that occurs, at or after `start`.

    Gives it with its place in the entry's text. Failing that, the clause's first line and None.
    """
    at = _place(entry.text.lower(), wanted, start)
    text, focus = entry.text, at or 0
    begin, end = text.rfind(b"\n", 0, focus) + 1, text.find(b"\n", focus)
    before = after = ""
    if end - begin > _LENGTH:
        # Cuts fall on spaces, which are never part of another character.
        earliest = min(focus - _LEAD_IN, end - _LENGTH)
        if earliest > begin and (space := text.find(b" ", earliest, focus)) > 0:
            begin, before = space + 1, "…"
        if end - begin > _LENGTH:
            end, after = max(text.rfind(b" ", begin, begin + _LENGTH), begin + _LENGTH // 2), "…"
    return f"{before}{text[begin:end].decode(errors='ignore')}{after}", at


def _place(text: bytes, wanted: Sequence[bytes], start: int) -> int | None:
    """Where the first root that occurs shares a line with the next, or else first occurs."""
    found: int | None = None
    first = b""
    for root in wanted:
        if (at := text.find(root, start)) < 0:
            continue
        if found is None:
            found, first = at, root
            continue
        # No line before the later of the two can have both.
        later = max(at, found)
        begin, end = text.rfind(b"\n", 0, later) + 1, text.find(b"\n", later)
        both = text.find(root, begin, end) >= 0 and (at := text.find(first, begin, end)) >= 0
        return at if both else found
    return found
