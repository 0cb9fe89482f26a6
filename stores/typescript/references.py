"""Searching every project of a workspace for a symbol's uses, all from one state of the disk."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from ..base.refusal import Refusal
from ..base.text import counted
from ..base.worker import Progress
from .child import OracleChild
from .foreign import ForeignCode, module_name
from .gaps import gathered
from .model import NO_TEXT, Definition, Excerpt, Place, References, Uses
from .supervisor import Supervisor


async def find_references(
    supervisor: Supervisor, root: Path, place: Place, report: Progress | None = None
) -> References:
    for _ in range(3):
        if found := await supervisor.call(lambda child: _search(child, root, place, report)):
            return found
    message = "Files kept changing while their projects were searched. Ask again."
    raise Refusal("still_changing", message).for_now()


async def _search(
    child: OracleChild, root: Path, place: Place, report: Progress | None
) -> References | None:
    """None where the disk changed on the way."""
    definition, saved = await child.ask(root, "define", {"place": place}, NO_TEXT, Definition)
    declared = [(d.file, d.line, d.character) for d in definition.definitions]
    sought = {"name": _word_for(definition), "declared_in": {file for file, _, _ in declared}}
    uses: dict[tuple[str, int, int], Excerpt] = {}
    gaps = list(definition.gaps)
    state = definition.state
    while state:
        if report:
            report(f"searching the projects: {counted(len(uses), 'mention')} so far", None, None)
        found, _ = await child.ask(root, "uses", {"state": state, **sought}, NO_TEXT, Uses)
        uses |= {(use.file, use.line, use.character): use for use in found.uses}
        gaps += found.gaps
        state = found.state
        if child.saved != saved:
            return None
    ordered = [uses[at] for at in sorted(uses.keys() - declared)]
    gaps += await child.inventory.unsearched(root, _foreign_use(definition, ordered))
    return References(definition, ordered, gathered(gaps))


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
        return bool(definition.is_global or code.modules) and not words.isdisjoint(code.words)

    return may_use
