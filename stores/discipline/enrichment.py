"""What the discipline adds to the oracle's answers about one file.

The findings come from the gate's own extractor, rules, scope and ratchet, so the two agree.
"""

from msgspec import Struct
from msgspec.structs import replace

from ..base.refusal import Refusal
from ..base.text import counted, decode
from ..typescript.facts import Escape, FileFacts, Import, Item, Marker
from .conform.cells import Cells
from .conform.ratchet import judge
from .conform.rules import RULES
from .extraction import Extractor
from .policy import CONFORM_POLICY
from .project import Project
from .tree import TYPESCRIPT_SUFFIXES


class FileMetrics(Struct, frozen=True, tag_field="fact", tag="file_metrics"):
    lines: int


Fact = FileMetrics | Escape | Import | Item


class ReviewedFinding(Struct, frozen=True, omit_defaults=True):
    rule: str
    message: str
    line: int
    baselined: bool
    #: It carries its reason in the source, so it needs no baseline.
    acknowledged: bool = False


class Review(Struct, frozen=True):
    #: Why the gate would be red for this text, if it would.
    objection: str | None
    conform_findings: list[ReviewedFinding]
    advice: list[str]
    degraded: bool
    markers: tuple[Marker, ...]
    facts: list[Fact]


class Brand(Struct, frozen=True):
    name: str
    seam: str
    heuristic: bool


class Placement(Struct, frozen=True):
    cell: str | None
    seam_file: str | None
    branded: list[Brand]


async def review(workspace: Project, file: str, text: str | None) -> Review | None:
    """Of `text`, or else of the saved file. None where the discipline has nothing to say."""
    if not (file.endswith(TYPESCRIPT_SUFFIXES) and (governed := workspace.governing(file))):
        return None
    if text is None:
        text = workspace.oracle.queries.unsaved.get(file)
    project, file = governed
    if text is None:
        text = decode(project.read(file) or b"")
    facts = await project.store.extractor.of_text(file, text)
    try:
        rulebook = await project.store.rulebook()
    except Refusal as refusal:
        # The compiler's answer is still worth having.
        return _review(facts, f"The conform rules could not run. {refusal}", [], [])
    covered = rulebook.scope.covers(file)
    findings = rulebook.context.findings(file, facts if covered else None)
    judged = judge(findings, rulebook.accepted.get(file, frozenset()))
    baselined = set(judged.baselined)
    reviewed = [
        ReviewedFinding(f.rule, f.message, f.line, f in baselined, f.justification is not None)
        for f in sorted(findings)
    ]
    broken = {finding.rule for finding in judged.new}
    advice = [f"{rule.id}: {rule.purpose}" for rule in RULES if rule.id in broken]
    objection = None
    if not covered:
        advice.append(f"{CONFORM_POLICY} leaves this file out, so the gate does not check it.")
    if judged.new:
        objection = f"conform_check would be red: {counted(len(judged.new), 'new finding')}."
    elif covered and facts.syntax_fault:
        objection = "conform_check would be red: the text does not parse."
    return _review(facts, objection, reviewed, advice)


async def placement(workspace: Project, file: str) -> Placement | None:
    """None where the discipline has not been adopted. Paths are the workspace's."""
    if (governed := workspace.governing(file)) is None:
        return None
    project, _ = governed
    cells = (await project.store.rulebook()).context.cells
    if cells and project.root != workspace.root:
        cells = replace(cells, folder=workspace.relative(str(project.root / cells.folder)))
    return await placement_among(cells, workspace, file, project.store.extractor)


async def placement_among(
    cells: Cells | None, project: Project, file: str, extractor: Extractor
) -> Placement:
    if cells is None:
        return Placement(None, None, [])
    tree = project.tree()
    seams = [path for name in cells.names if tree.exists(path := cells.seam_file(name))]
    facts = await extractor.of_files(tree, seams)
    branded = [Brand(name, seam, heuristic=True) for seam in seams for name in facts[seam].brands]
    cell = cells.cell_of(project.relative(file))
    return Placement(cell, cell and cells.seam_file(cell), branded)


def _review(
    facts: FileFacts, objection: str | None, findings: list[ReviewedFinding], advice: list[str]
) -> Review:
    listed = [FileMetrics(facts.lines), *facts.escapes, *facts.imports, *facts.items]
    return Review(objection, findings, advice, bool(facts.syntax_fault), facts.markers, listed)
