"""A clause's changes: what was added or removed whole, and of the rest only the changed words."""

import re
from collections.abc import Iterable

from ....stores.specs.diff.align import Change, How
from ...text.lines import Lines, Style, Styled, line, nested
from ...text.words import changed_words
from .content import over
from .notation import bare, bare_with_tags

_SIGNS: dict[How, str] = {"added": "+", "removed": "-", "modified": "~", "moved": "moved"}
_COLOURS: dict[How, Style] = {"added": "good", "removed": "error", "moved": "place"}
_PLACES = {
    "signatureRaw": "signature",
    "early_errors": "early error",
    "tables": "table",
    "notes": "note",
}
_SPACE = re.compile(r"\s+")


def change_lines(changes: Iterable[Change]) -> Lines:
    production = None
    for change in changes:
        if change.production and change.production != production:
            yield from over(change.production)
        production = change.production
        yield from nested(_change(change)) if production else _change(change)


def _change(change: Change) -> Lines:
    steps = dict.fromkeys(filter(None, (change.from_step, change.to_step)))
    where = "→".join(steps) or _PLACES.get(change.field, change.field)
    label = f"{_SIGNS[change.change]} {where}: "
    if change.field == "id" and change.after is None:
        yield line(Styled(label, "label"), change.detail)
        return
    if change.before is None or change.after is None:
        style = _COLOURS[change.change]
        first, *others = (change.after or change.before or "").split("\n")
        yield line(Styled(label, "label"), Styled(bare(first), style))
        yield from (line(Styled(bare(other), style), depth=1) for other in others)
        return
    before, after = _SPACE.sub(" ", change.before), _SPACE.sub(" ", change.after)
    # Where only the notation changed, it is the change.
    if bare_with_tags(before) != bare_with_tags(after):
        before, after = bare_with_tags(before), bare_with_tags(after)
    yield line(Styled(label, "label"), *changed_words(before, after))
