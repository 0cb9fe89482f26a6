"""Untrusted text: decoded, made harmless to a terminal, cut with a mark, and matched loosely."""

import re
from collections.abc import Iterable

CUT = "…[cut]"
CONTINUES = "…[continues]"

# Terminal controls but tab and newline; line separators and bidi controls; lone surrogates.
_CONTROLS = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def decode(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="replace")


def encoding_problem(data: bytes) -> str | None:
    """Why `decode` would make nonsense of a file. Its first character shows UTF-16 and UTF-32."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in data[:2]:
        return "it is saved as UTF-16 or UTF-32: save it as UTF-8"
    return None


def neutral(text: str) -> str:
    """The text with each control character spelled out, as `\\u001b`."""
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def clip(text: str, most: int) -> str:
    """Neutral text of at most `most` characters, and a mark where that is not all of it."""
    text = neutral(text[: most + 1])
    return text if len(text) <= most else text[:most] + CUT


def quoted(text: str) -> str:
    """A caller's string, fit to repeat in a message."""
    return f'"{clip(text, 120)}"'


def counted(number: int, noun: str) -> str:
    """`1 file`, or `1,200 files`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def nearest(wanted: str, names: Iterable[str], most: int = 5) -> list[str]:
    """The names most like `wanted`, best first, for a failure's `suggestions`."""
    from rapidfuzz import fuzz, process, utils  # Only misses pay for the import.

    found = process.extract(
        wanted[:200],
        list(names),
        scorer=fuzz.WRatio,
        processor=utils.default_process,
        limit=most,
        score_cutoff=55,
    )
    return [name for name, _, _ in found]
