"""An answer of `spec_diff`."""

from collections.abc import Iterable, Iterator

import msgspec
from rich.console import RenderableType
from rich.text import Text

from ....stores.specs.diff.align import Change
from ..client import Json
from .marks import plain
from .prose import Hanging, heading, styled
from .words import merged

Lines = Iterator[RenderableType]

_SIGNS = {
    "added": ("+", "green"),
    "removed": ("-", "red"),
    "modified": ("~", "yellow"),
    "moved": ("↕", "blue"),
    "renamed": ("→", "blue"),
}
_PLACES = {"signatureRaw": "signature", "early_errors": "error", "tables": "table", "notes": "note"}


def clause_lines(answer: Json, colour: bool) -> Lines:
    summary = answer.get("to_summary") or answer["from_summary"]
    yield heading(summary["number"], summary["title"])
    yield plain(f"{answer['from']} → {answer['to']}: {answer['status']}{_fate(answer)}", "dim")
    if diffs := answer.get("diffs"):
        yield from ("", *_changes(diffs, 0, colour))
    if "hint" in answer:
        advice = f"This is its own text only. For its subclauses, use --under {summary['id']}"
        yield from ("", Hanging(plain(advice, "dim")))


def listing_lines(answer: Json, colour: bool) -> Lines:
    for group, total in answer["totals"].items():
        if not total:
            continue
        sign, style = _SIGNS[group]
        yield Text(f"{group.title()} ({total:,})", f"bold {style}")
        width = max(len(row["number"]) for row in answer[group])
        for row in answer[group]:
            fate = "" if group == "modified" else _fate(row)
            title = Text.assemble(plain(row["title"]), plain(f"  {row['id']}{fate}", "dim"))
            yield Hanging(title, 0, f"{sign} {row['number']:{width}}  ", style)
            yield from _changes(row.get("diffs", ()), 4, colour)
        if left := total - len(answer[group]):
            yield Text(f"  and {left:,} more", "dim")
        yield ""
    counts = [f"{total:,} {group}" for group, total in answer["totals"].items() if total]
    yield plain(f"{answer['from']} → {answer['to']}: {', '.join(counts) or 'no changes'}")


def _fate(row: Json) -> str:
    if "renamed_from" in row:
        return f", was {row['renamed_from']}"
    return f", merged into {row['merged_into']}" if "merged_into" in row else ""


def _changes(diffs: Iterable[Json], indent: int, colour: bool) -> Lines:
    changes = msgspec.convert(diffs, list[Change])
    places = [_place(change) for change in changes]
    width = max(map(len, places), default=0)
    production = None
    for place, change in zip(places, changes, strict=True):
        if change.production and change.production != production:
            first, *others = change.production.split("\n")
            context = styled(first + (" …" if others else ""), colour)
            context.stylize("dim")
            yield Hanging(context, indent)
        production = change.production
        sign, style = _SIGNS[change.change]
        before, after = (styled(text or "", colour) for text in (change.before, change.after))
        if change.change == "modified":
            text = merged(before, after, colour)
        else:
            text = after or before
            text.stylize(style)
        yield Hanging(text, indent, f"{sign} {place:{width}}  ", style)


def _place(change: Change) -> str:
    """Such as `2.a`, `3→4` or `note`."""
    steps = dict.fromkeys(filter(None, (change.from_step, change.to_step)))
    return "→".join(steps) or _PLACES.get(change.field, change.field)
