"""Searching every project of a workspace for a symbol's uses, all from one state of the disk."""

import re
from collections.abc import Awaitable, Callable, Hashable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.refusal import Refusal
from ..base.text import counted
from ..base.worker import Progress
from .child import OracleChild
from .foreign import ForeignCode, module_name
from .gaps import Gap, gathered
from .model import NO_TEXT, Definition, Excerpt, Place, References, Use, Uses
from .supervisor import Supervisor

_MEMBERS = {"property", "method", "getter", "setter", "enum member"}


class Found(NamedTuple):
    uses: list[Use]
    gaps: list[Gap]


Remember = Callable[[Hashable, Callable[[], Awaitable[Found | None]]], Awaitable[Found | None]]
"""Does the work unless it was lately done for the key. Each page of an answer asks again."""


async def find_references(
    supervisor: Supervisor,
    root: Path,
    place: Place,
    remember: Remember,
    report: Progress,
    *,
    checked: bool = False,
) -> References:
    """`checked` is as for `OracleChild.ask`."""

    async def attempt(child: OracleChild) -> References | None:
        definition, saved = await child.ask(
            root, "define", {"place": place}, NO_TEXT, Definition, checked=checked
        )
        key = ("references", child.pid, saved, place)
        found = await remember(key, lambda: _search(child, root, definition, saved, report))
        if found is None:
            return None
        if definition.is_local:
            return References(definition, found.uses, gathered(found.gaps))
        foreign = await child.inventory.unsearched(root, _foreign_use(definition, found.uses))
        return References(definition, found.uses, gathered([*found.gaps, *foreign]))

    for _ in range(3):
        if references := await supervisor.call(attempt):
            return references
        checked = False
    message = "Files kept changing while their projects were searched. Ask again."
    raise Refusal("still_changing", message).for_now()


async def _search(
    child: OracleChild, root: Path, definition: Definition, saved: int, report: Progress
) -> Found | None:
    """None where the disk changed on the way."""
    declared = [(d.file, d.line, d.character) for d in definition.definitions]
    sought = {
        "name": _word_for(definition),
        "declared_in": {file for file, _, _ in declared},
        "is_local": definition.is_local,
    }
    uses: dict[tuple[str, int, int], Use] = {}
    gaps = list(definition.gaps)
    state = definition.state
    while state:
        report(f"searching the projects: {counted(len(uses), 'mention')} so far", None, None)
        params, is_first = {"state": state, **sought}, state is definition.state
        found, _ = await child.ask(root, "uses", params, NO_TEXT, Uses, checked=is_first)
        uses |= {(use.file, use.line, use.character): use for use in found.uses}
        gaps += found.gaps
        state = found.state
        if child.saved != saved:
            return None
    return Found([uses[at] for at in sorted(uses.keys() - declared)], gaps)


def _word_for(definition: Definition) -> str:
    """What a use most likely spells: a constructor's class, or the last name of a module."""
    if definition.kind == "constructor":
        return definition.name.removesuffix(".constructor")
    is_file = any(definition.name == each.file for each in definition.definitions)
    return module_name(definition.name) if is_file else definition.name


def _foreign_use(definition: Definition, uses: Sequence[Excerpt]) -> Callable[[ForeignCode], bool]:
    """Whether some code that no compiler reads may use it, by its own name or by another."""
    word = _word_for(definition)
    excerpts = (*definition.definitions, *uses)
    renaming = re.compile(rf"(?<![\w$]){re.escape(word)}\s+as\s+([\w$]+)")
    words = {word, *(other for each in excerpts for other in renaming.findall(each.text))}
    defaults = {module_name(each.file) for each in excerpts if "export default" in each.text}

    def may_use(code: ForeignCode) -> bool:
        if code.unreadable or not defaults.isdisjoint(code.modules):
            return True
        if definition.kind in _MEMBERS and word in code.members:
            return True
        return bool(definition.is_global or code.modules) and not words.isdisjoint(code.words)

    return may_use
