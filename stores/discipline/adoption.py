"""Taking up the discipline: writing its files, and recording what a project already owes."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from ..base.refusal import Refusal
from ..base.text import counted, quoted
from ..base.toml import Table, append, edited
from .conform.gate import carry_moved_findings, conform_freeze
from .conform.ratchet import DEFAULT_BASELINE, file_of, render_baseline, rule_of, unparsed_entry
from .conform.scope import ConformScope
from .formats import from_json, from_toml, pretty_json
from .moves import Move
from .policy import (
    CONFORM_POLICY,
    DEFAULT_CELLS_DIR,
    NAMESPACE,
    SPECMAP_POLICY,
    ConformPolicy,
    Disposition,
    TypeScriptPolicy,
)
from .project import Project
from .reports import GateReport
from .skipped import Skipped, read_skipped
from .specmap.gate import specmap_write
from .specmap.moved import moved_files
from .testing.gate import DEFAULT_TESTS_BASELINE
from .testing.suite import FoundTests, find_suite, summarise
from .tree import INSTALLED_PACKAGES, Tree
from .tripwire import DEFAULT_DEBT_REGISTRY, Debt, DebtRegistry

_EMPTY_REGISTRY = pretty_json({"schema": 1, "entries": []})
_RECORDS = {
    DEFAULT_BASELINE: render_baseline(()),
    DEFAULT_TESTS_BASELINE: _EMPTY_REGISTRY,
    DEFAULT_DEBT_REGISTRY: _EMPTY_REGISTRY,
    "discipline/registry/intent.json": _EMPTY_REGISTRY,
}
_CONFORM = """\
# What the conform gate checks.
max_file_lines = 600

[typescript]
roots = ["src"]
exclude_substrings = ["/fixtures/"]
seam = "index"
# Each cell is listed once: here, or as [[typescript.exempt]] with a reason. Both are checked.
gated = []
"""
_SPECMAP = """\
# Where the written spec is, and which code must cite it.
namespace = ""
scan_roots = ["src"]
spec_roots = ["spec"]
root_spec_docs = []
exempt = []
dispositioned = []
"""


class InitReport(GateReport, frozen=True, kw_only=True):
    written: list[str]
    kept: list[str]


class AdoptReport(GateReport, frozen=True, kw_only=True):
    #: How many were accepted, by rule. The baseline lists them.
    findings: Mapping[str, int] = {}
    #: How many were accepted. `dispositioned` lists them.
    orphans: int = 0
    #: The files that are now accepted although they do not parse.
    unparsed: tuple[str, ...] = ()
    moved: tuple[Move, ...] = ()
    tests: FoundTests | None = None


class _Package(Struct, frozen=True):
    name: str


class _PackageManifest(Struct, frozen=True):
    package: _Package


class _Dispositions(Struct, frozen=True):
    dispositioned: tuple[Disposition, ...] = ()


class _OtherLanguages(Struct, frozen=True):
    rust: dict[str, Any] | None = None
    go: dict[str, Any] | None = None


K = TypeVar("K", _Dispositions, _OtherLanguages)


async def init(
    project: Project, *, namespace: str | None = None, force: bool = False
) -> InitReport:
    """`force` writes the two policies afresh. It never touches what a project has recorded."""
    if namespace is None:
        namespace = re.sub(r"[\s#]+", "-", project.root.name)
    elif not re.fullmatch(NAMESPACE, namespace):
        message = f"{quoted(namespace)} cannot begin a spec:// URI: leave out spaces and `#`."
        raise Refusal("invalid_argument", message)
    async with project.lock():
        tree = project.tree()
        skipped = await read_skipped(tree, [DEFAULT_CELLS_DIR])
        policies = {
            CONFORM_POLICY: _conform_policy(tree, skipped, project.read(CONFORM_POLICY)),
            SPECMAP_POLICY: _specmap_policy(tree, namespace, project.read(SPECMAP_POLICY)),
        }
        files = policies | _RECORDS
        written = [name for name in files if not tree.exists(name) or (force and name in policies)]
        for name in written:
            project.write(name, files[name])
    return InitReport(
        ok=True,
        message=f"Wrote {counted(len(written), 'file')}. Next: anchor the spec under spec/, make "
        "a cell with codemod_add_cell, and run floor. In a project that has code already, "
        "first call adopt (`groundwire ts adopt`), which accepts what it owes.",
        notices=tuple(tree.notices),
        written=written,
        kept=[name for name in files if name not in written],
    )


async def adopt(project: Project, *, moves_only: bool = False) -> AdoptReport:
    """Accept all that conform and the specmap object to now, so that only what is new fails."""
    # All is read before anything is written, since any policy may be refused.
    conform, specmap = await project.conform(), await project.specmap()
    has_specmap = specmap.checks_orphans
    tests = summarise(await find_suite(project))
    moves = await _carry_moved(project)
    if moves_only:
        if has_specmap and moves:
            await specmap_write(project)
        message = f"Carried over what was accepted of {counted(len(moves), 'moved file')}."
        return AdoptReport(ok=True, message=message, moved=moves)
    orphans: list[str] = []
    unparsed: list[str] = []
    if has_specmap:
        # This goes first, as it refuses to replace an index whose edges would be lost.
        await specmap_write(project)
        async with project.lock():
            # An unparsed file shows its orphans only once it is accepted.
            unparsed = [each.file for each in (await project.specmap()).unparsed]
            _carry_as_debt(project, unparsed, "Files that do not parse")
            orphans = [each.symbol for each in (await project.specmap()).orphans]
            _carry_as_debt(project, orphans, "Exports that cite no spec unit")
    added = (await conform_freeze(project, accept_unparsed=True)).added
    broken = {file_of(entry) for entry in added if entry == unparsed_entry(file_of(entry))}
    findings = [entry for entry in added if entry != unparsed_entry(file_of(entry))]
    return AdoptReport(
        ok=True,
        message=f"Accepted {counted(len(findings), 'finding')} and "
        f"{counted(len(orphans), 'orphan')}. Review the changed files and commit them.",
        notices=(*conform.notices, *filter(None, [conform.no_sources, specmap.no_sources])),
        findings=Counter(map(rule_of, findings)),
        orphans=len(orphans),
        unparsed=tuple(sorted(broken.union(unparsed))),
        moved=moves,
        tests=tests,
    )


async def _carry_moved(project: Project) -> tuple[Move, ...]:
    of_findings = await carry_moved_findings(project)
    async with project.lock():
        of_orphans = moved_files(await project.specmap())
        paths = {move.old: move.new for move in of_orphans}

        def rename(policy: Table) -> None:
            for entry in policy["dispositioned"]:
                file, colons, name = str(entry["symbol"]).partition("::")
                if file in paths:
                    entry["symbol"] = f"{paths[file]}{colons}{name}"

        if paths:
            project.edit(SPECMAP_POLICY, rename)
    return tuple({move.new: move for move in (*of_orphans, *of_findings)}.values())


def _carry_as_debt(project: Project, symbols: list[str], what: str) -> None:
    if not symbols:
        return
    data = project.read(DEFAULT_DEBT_REGISTRY) or _EMPTY_REGISTRY
    taken = {debt.id for debt in from_json(DEFAULT_DEBT_REGISTRY, data, DebtRegistry).entries}
    name = next(name for number in count(1) if (name := f"DBT-{number:04}") not in taken)
    # Decoded again without a type, to keep the keys that no gate reads.
    registry = from_json(DEFAULT_DEBT_REGISTRY, data, dict[str, Any])
    title = f"{what}: see `dispositioned` in {SPECMAP_POLICY}"
    registry["entries"].append(Debt(name, "P3", title, "open", ()))

    def list_symbols(policy: Table) -> None:
        for symbol in symbols:
            append(policy, "dispositioned", {"symbol": symbol, "debt": name})

    project.write(DEFAULT_DEBT_REGISTRY, pretty_json(registry))
    project.edit(SPECMAP_POLICY, list_symbols)


def _conform_policy(tree: Tree, skipped: Skipped, earlier: bytes | None) -> bytes:
    others = _salvaged(CONFORM_POLICY, earlier, _OtherLanguages)

    def fill(policy: Table) -> None:
        if tree.is_folder(DEFAULT_CELLS_DIR):
            policy["typescript"]["cells_dir"] = DEFAULT_CELLS_DIR
        typescript = TypeScriptPolicy(cells_dir=DEFAULT_CELLS_DIR)
        if cells := ConformScope(tree, ConformPolicy(typescript=typescript), skipped).cell_names():
            reason = "written before the project adopted the discipline"
            policy["typescript"]["exempt"] = [{"unit": name, "reason": reason} for name in cells]
        policy.update({name: table for name, table in asdict(others).items() if table})

    return edited(_CONFORM, fill).encode()


def _specmap_policy(tree: Tree, namespace: str, earlier: bytes | None) -> bytes:
    carried = _salvaged(SPECMAP_POLICY, earlier, _Dispositions).dispositioned

    def fill(policy: Table) -> None:
        policy["namespace"] = namespace
        for disposition in carried:
            append(policy, "dispositioned", msgspec.to_builtins(disposition))
        if installed := list(_installed_specs(tree)):
            policy["external_specs"] = installed

    return edited(_SPECMAP, fill).encode()


def _salvaged(name: str, earlier: bytes | None, shape: type[K]) -> K:
    """What outlasts a reset. Replacing a policy that no longer parses is what `force` is for."""
    try:
        return from_toml(name, earlier or b"", shape)
    except Refusal:
        return shape()


def _installed_specs(tree: Tree) -> Iterator[dict[str, str]]:
    slots = (f"{INSTALLED_PACKAGES}/{slot}" for slot in tree.subfolders(INSTALLED_PACKAGES))
    for package in (f"{slot}/{version}" for slot in slots for version in tree.subfolders(slot)):
        name = f"{package}/vibe.toml"
        if not (tree.is_folder(f"{package}/spec") and tree.exists(name)):
            continue
        try:
            manifest = from_toml(name, tree.reader.read(tree.absolute(name)), _PackageManifest)
        except Refusal as refusal:
            tree.notices.append(f"A package's spec was left out. {refusal}")
        else:
            yield {"namespace": manifest.package.name, "root": f"{package}/spec"}
