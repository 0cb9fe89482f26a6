"""Every finding in the tree, before any baseline is applied."""

import anyio.to_thread

from ...typescript.facts import FileFacts
from ..extraction import Extractor, Survey
from ..sources import Sources
from ..tree import Tree
from .cells import check_roster
from .context import RuleContext, read_context
from .ratchet import file_of, rule_of
from .rules import Finding
from .scope import ConformScope, read_scope


class ConformSurvey(Survey, frozen=True, kw_only=True):
    context: RuleContext
    by_file: dict[str, list[Finding]]
    findings: list[Finding]

    def disproves(self, entry: str) -> bool:
        """Whether an entry of the baseline that matches nothing is known to be mended."""
        facts = self.facts.get(file_of(entry))
        if facts is None and self.no_sources:
            return False  # It may lie under the root that was meant.
        return not (facts and facts.syntax_fault) and rule_of(entry) not in self.context.hampered


async def survey_conform(
    tree: Tree, extractor: Extractor, previous: ConformSurvey | None
) -> ConformSurvey:
    compiler = await extractor.oracle.queries.version()
    scope = await read_scope(tree)
    context, sources = await anyio.to_thread.run_sync(_read, scope)
    facts = await extractor.of_files(tree, sources.files)
    by_file, findings = await anyio.to_thread.run_sync(_apply_rules, context, facts, previous)
    return ConformSurvey(
        compiler=compiler,
        facts=facts,
        notices=tuple(tree.notices),
        no_sources=scope.fault_of(sources.empty_roots),
        without_git=scope.skipped.without_git,
        context=context,
        by_file=by_file,
        findings=findings,
    )


def _read(scope: ConformScope) -> tuple[RuleContext, Sources]:
    tree, typescript, names = scope.tree, scope.typescript, scope.cell_names()
    folder = typescript.cells_dir
    check_roster(typescript, names, tree.subfolders(folder) if folder else [])
    if folder and not names:
        tree.notices.append(f"{folder} holds no cell, so the isolation rule has nothing to check.")
    if not scope.roots():
        raise scope.no_sources()
    sources = scope.sources()
    return read_context(scope), sources


def _apply_rules(
    context: RuleContext, facts: dict[str, FileFacts], previous: ConformSurvey | None
) -> tuple[dict[str, list[Finding]], list[Finding]]:
    if previous and previous.context != context:
        previous = None
    by_file = {
        path: previous.by_file[path]
        if previous and previous.facts.get(path) is facts.get(path)
        else context.findings(path, facts.get(path))
        for path in (*facts, *context.suppressions)
    }
    return by_file, sorted(finding for found in by_file.values() for finding in found)
