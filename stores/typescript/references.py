"""Searching every project for a symbol's uses, all from one state of the disk."""

from ..base.refusal import Refusal
from ..base.worker import Progress
from .child import OracleChild
from .gaps import Gap
from .model import NO_TEXT, Definition, Excerpt, Place, References, Uses
from .supervisor import Supervisor


async def find_references(
    supervisor: Supervisor, place: Place, report: Progress | None = None
) -> References:
    for _ in range(3):
        if found := await supervisor.call(lambda child: _search(child, place, report)):
            return found
    message = "Files kept changing while their projects were searched. Ask again."
    raise Refusal("still_changing", message).for_now()


async def _search(child: OracleChild, place: Place, report: Progress | None) -> References | None:
    """None where the disk changed on the way."""
    definition, saved = await child.ask("define", {"place": place}, NO_TEXT, Definition)
    declared = [(d.file, d.line, d.character) for d in definition.definitions]
    uses: dict[tuple[str, int, int], Excerpt] = {}
    gaps: list[Gap] = []
    anchors = dict.fromkeys(definition.anchors)
    configs = list(definition.configs)
    for done, config in enumerate(configs):
        if report:
            report(f"searching {config}", done, len(configs))
        params = {"config": config, "anchors": list(anchors)}
        try:
            found, _ = await child.ask("uses", params, NO_TEXT, Uses)
        except Refusal as refusal:
            if refusal.passing or refusal.reason == "compiler_changed":
                raise
            gaps.append(Gap("project", refusal.message, [config], 1))
        else:
            uses |= {(use.file, use.line, use.character): use for use in found.uses}
            anchors |= dict.fromkeys(found.anchors)
            configs += [other for other in found.references if other not in configs]
        if child.saved != saved:
            return None
    return References(definition, [uses[at] for at in sorted(uses.keys() - declared)], gaps)
