"""Adding a cell that passes the gates: its seam, its test, and its place in policy and index."""

import json
import re
import shutil
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from msgspec.structs import replace

from ..base.files import inside
from ..base.refusal import Refusal
from ..base.text import quoted
from ..base.toml import Table, append
from ..base.workspace import manifest
from ..typescript.timeline import headline
from .conform.scope import ConformScope
from .policy import CONFORM_POLICY, DEFAULT_CELLS_DIR
from .project import Project
from .reports import GateReport, ProgramOutput
from .specmap.citations import URI_FORM, parse_uri
from .specmap.drift import Drift
from .specmap.gate import specmap_write
from .testing.fastloop import DEFAULT_BUDGET_SECONDS, no_cells_dir, run_cell
from .testing.runner import find_suite
from .tree import GENERATED, INSTALLED_PACKAGES, joined

_RESERVED = frozenset(
    """arguments await break case catch class const continue debugger default delete do else enum
    eval export exports extends false finally for function if implements import in instanceof
    interface let new null package private protected public require return static super switch
    this throw true try typeof undefined var void while with yield""".split()  # noqa: SIM905
)
_SEAM = """\
/** @scope {uri} */

export function {function}(): string {{
  return "{cell}";
}}
"""
_TEST = """\
/** @verifies {uri} */

{imports}

import * as cell from {seam};

test("{cell} answers through its seam", () => {{
  {assertion};
}});
"""
_NODE_TEST = {
    "imports": 'import { equal } from "node:assert/strict";\nimport { test } from "node:test";',
    "assertion": 'equal(typeof cell.{function}(), "string")',
}
_VITEST = {
    "imports": 'import { expect, test } from "vitest";',
    "assertion": 'expect(cell.{function}()).toBeTypeOf("string")',
}
_COMMONJS = 'its files are ES modules. Set `"type": "module"` in package.json.'


class CellReport(GateReport, frozen=True, kw_only=True):
    cell: str
    written: list[str]
    #: What changed in the index, which may be more than the new cell.
    drift: list[Drift]
    output: tuple[ProgramOutput, ...]


async def add_cell(project: Project, *, cell: str, spec_uri: str) -> CellReport:
    if parse_uri(spec_uri) is None or "*/" in spec_uri or not spec_uri.isprintable():
        raise Refusal("invalid_argument", f"{quoted(spec_uri)} is not of the form {URI_FORM}.")
    async with project.lock():
        scope = project.scope()
        cells_dir = _cells_dir(scope)
        folder = joined(cells_dir, cell)
        _check_name(cell, folder, scope)
        files = _scaffold(scope, folder, cell, spec_uri)
        path = inside(project.root, folder)
        made = list(takewhile(lambda parent: not parent.exists(), path.parents))
        try:
            for name, text in files.items():
                project.write(name, text.encode())
            if prettier := project.find_program("prettier"):
                await project.run([prettier, "--write", f"./{folder}"], 60)
            run = await run_cell(project, folder, DEFAULT_BUDGET_SECONDS, DEFAULT_BUDGET_SECONDS)
            if not run.ok:
                cause = _COMMONJS if _is_commonjs(scope) else run.fault or run.failures[0].error
                message = f"The new cell's test failed, so the cell was removed: {cause}"
                raise Refusal("rolled_back", message, output=run.output)
            # The policy is read again, since someone may have edited it while the test ran.
            latest = project.scope()
            project.edit(CONFORM_POLICY, lambda table: _gate(table, cell, cells_dir, latest))
        except BaseException:
            _remove(path, made)
            raise

    written, notices = [*files, CONFORM_POLICY], list[str]()
    drift: list[Drift] = []
    try:
        if scope.tree.specmap_policy():
            index = await specmap_write(project)
            written, drift = [*written, "specmap.json"], index.drift
            notices += (each.message for each in index.warnings if each.file == written[0])
        notices += await _type_errors(project, list(files))
    except Refusal as refusal:
        notices.append(f"The cell was not indexed and type-checked. {refusal}")
    return CellReport(
        ok=True,
        message=f"Added cell {cell}, and its test passes.",
        notices=tuple(notices),
        cell=cell,
        written=written,
        drift=drift,
        output=run.output,
    )


def _cells_dir(scope: ConformScope) -> str:
    """A project with no code yet has no layout to guess wrong, and gets the usual one."""
    if (named := scope.typescript.cells_dir) is not None:
        return named
    if scope.typescript.roots != ("src",) or scope.tree.sources(["src"]):
        raise no_cells_dir()
    return DEFAULT_CELLS_DIR


def _check_name(cell: str, folder: str, scope: ConformScope) -> None:
    unscanned = {*GENERATED, INSTALLED_PACKAGES, *scope.typescript.skip_dirs}
    faults = {
        "takes lower-case letters, digits, `_` and `-`, and no digit first": not re.fullmatch(
            r"[a-z_-][a-z0-9_-]{0,99}", cell
        ),
        "cannot be a reserved word, as it names a function too": cell in _RESERVED,
        "cannot be one that the gates skip": cell in unscanned
        or scope.typescript.excludes(f"{folder}/"),
    }
    for rule, broken in faults.items():
        if broken:
            raise Refusal("invalid_argument", f"A cell's name {rule}: {quoted(cell)}.")
    if scope.tree.exists(folder):
        raise Refusal("cell_exists", f"{folder} exists already. Choose another name.")


def _scaffold(scope: ConformScope, folder: str, cell: str, uri: str) -> dict[str, str]:
    seam = scope.typescript.seam
    names = {"uri": uri, "cell": cell, "function": cell.replace("-", "_")}
    runner = _VITEST if find_suite(scope.tree, scope.roots()).prefers_vitest else _NODE_TEST
    test = _TEST.format(
        imports=runner["imports"],
        assertion=runner["assertion"].format(**names),
        seam=json.dumps(f"./{seam}.ts"),
        **names,
    )
    return {f"{folder}/{seam}.ts": _SEAM.format(**names), f"{folder}/{seam}.test.ts": test}


def _gate(policy: Table, cell: str, cells_dir: str, scope: ConformScope) -> None:
    typescript = policy.setdefault("typescript", {})
    typescript.setdefault("cells_dir", cells_dir)
    if cell not in scope.typescript.listed:
        append(typescript, "gated", cell)


def _is_commonjs(scope: ConformScope) -> bool:
    return manifest(scope.tree.reader, scope.tree.root).type == "commonjs"


def _remove(cell: Path, made: list[Path]) -> None:
    """The folders made on the way to the cell go too, unless something else has arrived in them."""
    shutil.rmtree(cell, ignore_errors=True)
    with suppress(OSError):
        for folder in made:
            folder.rmdir()


async def _type_errors(project: Project, files: list[str]) -> list[str]:
    """These come from the project's settings, such as a missing `allowImportingTsExtensions`."""
    return [
        headline(replace(each, file=file))
        for file in files
        for each in (await project.oracle.queries.validate(file)).diagnostics
        if each.category == "error"
    ]
