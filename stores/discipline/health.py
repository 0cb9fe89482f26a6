"""The health report: sizes and backlogs that are watched over time and gate nothing."""

import anyio.to_thread
from msgspec import Struct

from ..base.files import inside
from ..base.text import counted
from ..typescript.facts import FileFacts
from .extraction import unparsed_in
from .formats import pretty_json
from .policy import folder_of, is_test_file
from .project import Project, check_replaceable
from .reports import GateReport, Unparsed, not_checked
from .sources import find_sources

DEFAULT_HEALTH_REPORT = "discipline/health/latest-typescript.json"


class FileLength(Struct, frozen=True):
    file: str
    lines: int


class Lengths(Struct, frozen=True):
    budget: int
    danger_floor: int
    over_budget: list[FileLength]
    danger_band: list[FileLength]


class Census(Struct, frozen=True):
    reasoned: int
    unreasoned: int


class Examples(Struct, frozen=True):
    exports: int
    with_examples: int


class Health(Struct, frozen=True, omit_defaults=True):
    schema: int
    #: Names the format, so that a series of reports stays one series.
    collector: str
    files_in_scope: int
    file_length: Lengths
    unsafe_census: Census
    export_doc_examples: Examples
    orphan_backlog: list[str]
    unparsed: tuple[Unparsed, ...] = ()


class HealthReport(GateReport, frozen=True, kw_only=True):
    out: str
    health: Health


async def health(project: Project, *, out: str = DEFAULT_HEALTH_REPORT) -> HealthReport:
    check_replaceable(inside(project.root, out), "collector")
    scope = await project.scope()
    tree, policy = scope.tree, scope.policy
    orphans: list[str] = []
    if tree.specmap_policy():
        survey = await project.specmap()
        backlog = sorted(survey.orphans + survey.dispositioned, key=lambda o: (o.file, o.line))
        orphans = [f"{orphan.symbol} ({orphan.file}:{orphan.line})" for orphan in backlog]
    # `skip_dirs` does not narrow the report, as it does not in typescript-ai-native.
    roots, excludes = policy.typescript.roots, policy.typescript.excludes
    sources = await anyio.to_thread.run_sync(
        find_sources, tree, roots, list(map(folder_of, roots)), scope.skipped, excludes
    )
    tree.notices += filter(None, [scope.fault_of(sources.empty_roots)])
    facts = await project.store.extractor.of_files(tree, sources.files)
    measured = _measure(facts, policy.max_file_lines, orphans)
    async with project.lock():
        project.write(out, pretty_json(measured))

    lengths, census, examples = (
        measured.file_length,
        measured.unsafe_census,
        measured.export_doc_examples,
    )
    return HealthReport(
        ok=True,
        message=f"{counted(len(facts), 'file')}: {len(lengths.over_budget)} over the line budget "
        f"and {len(lengths.danger_band)} near it; {counted(census.unreasoned, 'type escape')} "
        f"without a reason and {census.reasoned} with one; {examples.with_examples} of "
        f"{counted(examples.exports, 'export')} with an example; "
        f"{counted(len(orphans), 'orphan')}.",
        notices=(*tree.notices, *filter(None, [not_checked(list(measured.unparsed))])),
        out=project.relative(out),
        health=measured,
    )


def _measure(facts: dict[str, FileFacts], budget: int, orphans: list[str]) -> Health:
    floor = budget * 9 // 10
    lengths = (FileLength(path, each.lines) for path, each in facts.items() if each.lines >= floor)
    long = sorted(lengths, key=lambda each: -each.lines)
    escapes = [escape for each in facts.values() for escape in each.escapes]
    reasoned = sum(escape.reason is not None for escape in escapes)
    items = (item for path, each in facts.items() if not is_test_file(path) for item in each.items)
    exports = [item for item in items if item.is_exported]
    return Health(
        schema=1,
        collector="typescript-ai-native health",
        files_in_scope=len(facts),
        file_length=Lengths(
            budget,
            floor,
            [each for each in long if each.lines > budget],
            [each for each in long if each.lines <= budget],
        ),
        unsafe_census=Census(reasoned, len(escapes) - reasoned),
        export_doc_examples=Examples(len(exports), sum(item.has_doc_example for item in exports)),
        orphan_backlog=orphans,
        unparsed=tuple(unparsed_in(facts)),
    )
