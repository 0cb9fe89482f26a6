"""Every finding in the tree, before any baseline is applied."""

import anyio.to_thread
from msgspec import Struct

from ...typescript.facts import FileFacts
from ..extraction import Extractor, Survey
from ..policy import ConformPolicy
from ..tree import Tree
from .cells import Cells, check_roster
from .rules import Finding, Subject, Suppression, findings_in
from .scope import Scope

_NO_FACTS = FileFacts(0)


class Context(Struct, frozen=True):
    """All that findings depend on besides a file's own facts."""

    policy: ConformPolicy
    cells: Cells | None
    suppressions: dict[str, tuple[Suppression, ...]]

    def findings(self, path: str, facts: FileFacts | None) -> list[Finding]:
        """`facts` is None for a file that is out of scope, which a linter may still report."""
        if facts is None:
            facts = _NO_FACTS
        elif facts.syntax_fault:
            facts = FileFacts(facts.lines)
        suppressions = self.suppressions.get(path, ())
        return findings_in(Subject(path, facts, suppressions, self.policy, self.cells))


def context_of(scope: Scope) -> Context:
    return Context(scope.policy, scope.cells(), scope.suppressions())


class ConformSurvey(Survey, frozen=True, kw_only=True):
    context: Context
    by_file: dict[str, list[Finding]]
    findings: list[Finding]


async def survey_conform(
    tree: Tree, extractor: Extractor, previous: ConformSurvey | None
) -> ConformSurvey:
    compiler = await extractor.oracle.version()
    context, paths = await anyio.to_thread.run_sync(_read, tree)
    facts = await extractor.of_files(tree, paths)
    by_file = await anyio.to_thread.run_sync(_apply_rules, context, facts, previous)
    return ConformSurvey(
        compiler=compiler,
        facts=facts,
        notices=tuple(tree.notices),
        context=context,
        by_file=by_file,
        findings=sorted(finding for found in by_file.values() for finding in found),
    )


def _read(tree: Tree) -> tuple[Context, list[str]]:
    scope = Scope(tree, tree.conform_policy())
    typescript, names = scope.typescript, scope.cell_names()
    folder = typescript.cells_dir
    check_roster(typescript, names, tree.subfolders(folder) if folder else [])
    if folder and not names:
        tree.notices.append(f"{folder} holds no cell, so the isolation rule has nothing to check.")
    paths = scope.files()
    if not paths:
        if not scope.roots():
            raise scope.no_sources()
        tree.notices.append(f"There is no TypeScript file under {', '.join(typescript.roots)}.")
    return context_of(scope), paths


def _apply_rules(
    context: Context, facts: dict[str, FileFacts], previous: ConformSurvey | None
) -> dict[str, list[Finding]]:
    if previous and previous.context != context:
        previous = None
    return {
        path: previous.by_file[path]
        if previous and previous.facts.get(path) is facts.get(path)
        else context.findings(path, facts.get(path))
        for path in (*facts, *context.suppressions)
    }
