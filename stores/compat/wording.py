"""Where targets fall short of a feature, as text."""

from collections.abc import Sequence

from ..base.text import clip
from .support import Shortfall
from .versions import short

_LEVELS = {"missing": "not in", "partial": "partial in", "unknown": "no data for"}
_LONGEST_NOTE = 200


def shortfalls_text(shortfalls: Sequence[Shortfall]) -> str:
    """`not in node 18 (since 20), safari 15 (since 16); no data for deno 1.4`."""
    notes: set[str] = set()

    def told(each: Shortfall) -> str:
        since = f"since {short(each.since)}" if each.since else "nor later"
        note = each.note if each.note not in notes else None
        notes.add(each.note or "")
        aside = [since] if each.since or each.level == "missing" else []
        aside += [clip(note.removeprefix("partial: "), _LONGEST_NOTE)] if note else []
        return f"{each.runtime} {each.version}" + (f" ({'; '.join(aside)})" if aside else "")

    return "; ".join(
        f"{words} {', '.join(alike)}"
        for level, words in _LEVELS.items()
        if (alike := [told(each) for each in shortfalls if each.level == level])
    )
