"""All that findings depend on besides a file's own facts: policy, cells and linter reports."""

from collections import defaultdict
from pathlib import PurePosixPath

from msgspec import Struct

from ...base.refusal import Refusal
from ...typescript.facts import FileFacts
from ..policy import ConformPolicy
from ..tree import Tree, joined
from ..tsconfig import aliases_declared_in, aliases_of_package
from .cells import Alias, Cells
from .rules import ISOLATION, SUPPRESSIONS, CheckedFile, Finding, Suppression, findings_in
from .sarif import REPORT, parse_suppressions
from .scope import ConformScope

_NO_FACTS = FileFacts(0)


class RuleContext(Struct, frozen=True):
    policy: ConformPolicy
    cells: Cells | None
    suppressions: dict[str, tuple[Suppression, ...]]
    #: The rules that may have missed findings, because a file that they need could not be read.
    hampered: frozenset[str]

    def findings(self, path: str, facts: FileFacts | None) -> list[Finding]:
        """`facts` is None for a file that is out of scope, which a linter may still report."""
        suppressions = self.suppressions.get(path, ())
        return findings_in(
            CheckedFile(path, facts or _NO_FACTS, suppressions, self.policy, self.cells)
        )


def read_context(scope: ConformScope) -> RuleContext:
    reading = _Reading(scope)
    cells, suppressions = reading.cells(), reading.suppressions()
    return RuleContext(scope.policy, cells, suppressions, frozenset(reading.hampered))


class _Reading:
    def __init__(self, scope: ConformScope) -> None:
        self.hampered: set[str] = set()
        self._tree = scope.tree
        self._policy = scope.policy

    def cells(self) -> Cells | None:
        if (folder := self._policy.typescript.cells_dir) is None:
            return None
        paths = {name: joined(folder, name) for name in self._tree.subfolders(folder)}
        packages = [path for path in paths.values() if _is_package(self._tree, path)]
        above = dict.fromkeys((folder, *map(str, PurePosixPath(folder).parents)))
        shared = (
            *(alias for each in above for alias in self._aliases(each)),
            *(alias for each in packages for alias in aliases_of_package(self._tree, each)),
        )
        own = {path: self._aliases(path) for path in packages}
        aliases = {name: own.get(path, ()) + shared for name, path in paths.items()}
        return Cells(folder, self._policy.typescript.seam, {"": shared, **aliases})

    def suppressions(self) -> dict[str, tuple[Suppression, ...]]:
        by_file: defaultdict[str, list[Suppression]] = defaultdict(list)
        for report in self._reports():
            try:
                found = self._tree.parsed(report, _SarifReader(report, str(self._tree.root)))
            except (Refusal, OSError) as error:
                self._hamper(SUPPRESSIONS, f"A SARIF report was skipped. {error}")
                continue
            if found is None:
                self._hamper(SUPPRESSIONS, f"The SARIF report {report} does not exist.")
            for file, suppression in found or ():
                by_file[file].append(suppression)
        return {
            file: tuple(sorted(each, key=lambda s: (s.line, s.rule, s.tool)))
            for file, each in by_file.items()
        }

    def _aliases(self, folder: str) -> tuple[Alias, ...]:
        try:
            return aliases_declared_in(self._tree, folder)
        except Refusal as refusal:
            self._hamper(ISOLATION, f"Imports through an alias went unchecked. {refusal}")
            return ()

    def _reports(self) -> list[str]:
        found: list[str] = []
        for entry in self._policy.sarif_reports:
            if not self._tree.is_folder(entry):
                found.append(entry)
            elif files := self._tree.files([entry], _is_report):
                found += files
            else:
                self._hamper(SUPPRESSIONS, f"{entry} holds no SARIF report.")
        return [report for report in dict.fromkeys(found) if report != REPORT]

    def _hamper(self, rule: str, notice: str) -> None:
        self.hampered.add(rule)
        self._tree.notices.append(notice)


class _SarifReader(Struct, frozen=True):
    name: str
    root: str

    def __call__(self, data: bytes) -> list[tuple[str, Suppression]]:
        return parse_suppressions(self.name, data, self.root)


def _is_package(tree: Tree, folder: str) -> bool:
    entries = tree.reader.listing(tree.absolute(folder))
    return any(entry.name in ("tsconfig.json", "package.json") for entry in entries)


def _is_report(path: str) -> bool:
    # Reading our own report would make each run report the last one's acknowledgements.
    return path.lower().endswith((".sarif", ".json")) and path != REPORT
