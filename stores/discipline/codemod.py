"""Adding a cell that passes the gates: its seam, its test, and its place in policy and index."""

import json
import re
import shutil
from collections import Counter
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..base.files import inside
from ..base.refusal import Refusal
from ..base.text import quoted
from ..base.toml import Table, append
from ..base.workspace import manifest
from ..typescript.model import Diagnostic
from ..typescript.timeline import headline
from .conform.scope import ConformScope
from .policy import CONFORM_POLICY, DEFAULT_CELLS_DIR
from .project import Project
from .reports import GateReport, ProgramOutput
from .specmap.citations import URI_FORM, parse_uri
from .specmap.drift import Drift
from .specmap.gate import specmap_write
from .testing.fastloop import DEFAULT_BUDGET_SECONDS, CellRun, no_cells_dir, run_cell
from .testing.runners import NODE, RunnerName
from .testing.suite import Suite, find_suite
from .tree import is_source, joined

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

{imports}import * as cell from {seam};

test("{cell} answers through its seam", () => {{
  {assertion};
}});
"""
_USUALLY_IGNORED = ("node_modules", "dist", "build", "coverage", "target", "vibedeps")
_COMMONJS = 'its files are ES modules. Set `"type": "module"` in package.json.'
_TS_IMPORTS = (
    "Node runs the test's `.ts` import as it is written. Set `allowImportingTsExtensions` or "
    "`rewriteRelativeImportExtensions` in tsconfig.json, or use Vitest."
)
_TS_IMPORT_FORBIDDEN = 5097


class _TestStyle(Struct, frozen=True):
    imports: str
    assertion: str
    #: The endings to try for the import of the seam.
    endings: tuple[str, ...]


_STYLES: dict[RunnerName, _TestStyle] = {
    "node:test": _TestStyle(
        'import { equal } from "node:assert/strict";\nimport { test } from "node:test";',
        'equal(typeof cell.{function}(), "string")',
        (".ts", ".js"),
    ),
    "Vitest": _TestStyle(
        'import { expect, test } from "vitest";',
        'expect(cell.{function}()).toBeTypeOf("string")',
        (".ts", ".js"),
    ),
    "Jest": _TestStyle(
        'import { expect, test } from "@jest/globals";',
        'expect(typeof cell.{function}()).toBe("string")',
        ("", ".js"),
    ),
}


class _MadeCell(Struct, frozen=True):
    files: list[str]
    run: CellRun
    notices: list[str]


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
        scope = await project.scope()
        cells_dir = _cells_dir(scope)
        folder = joined(cells_dir, cell)
        _check_name(cell, folder, scope)
        style = _style(await find_suite(project), scope)
        path = inside(project.root, folder)
        parents = list(takewhile(lambda parent: not parent.exists(), path.parents))
        try:
            made = await _make(project, scope, style, folder, spec_uri)
            # The policy is read again, since someone may have edited it while the test ran.
            latest = await project.scope()
            project.edit(CONFORM_POLICY, lambda table: _gate(table, cell, cells_dir, latest))
        except BaseException:
            _remove(path, parents)
            raise

    written, notices = [*made.files, CONFORM_POLICY], made.notices
    drift: list[Drift] = []
    try:
        if scope.tree.specmap_policy():
            index = await specmap_write(project)
            written, drift = [*written, "specmap.json"], index.drift
            notices += (each.message for each in index.warnings if each.file == written[0])
    except Refusal as refusal:
        notices.append(f"The cell was not indexed. {refusal}")
    return CellReport(
        ok=True,
        message=f"Added cell {cell}, and its test passes.",
        notices=tuple(notices),
        cell=cell,
        written=written,
        drift=drift,
        output=made.run.output,
    )


def _cells_dir(scope: ConformScope) -> str:
    """A project with no code yet has no layout to guess wrong, and gets the usual one."""
    if (named := scope.typescript.cells_dir) is not None:
        return named
    if scope.typescript.roots != ("src",) or scope.tree.files(["src"], is_source):
        raise no_cells_dir()
    return DEFAULT_CELLS_DIR


def _check_name(cell: str, folder: str, scope: ConformScope) -> None:
    unscanned = {*_USUALLY_IGNORED, *scope.typescript.skip_dirs}
    faults = {
        "takes lower-case letters, digits, `_` and `-`, and no digit first": not re.fullmatch(
            r"[a-z_-][a-z0-9_-]{0,99}", cell
        ),
        "cannot be a reserved word, as it names a function too": cell in _RESERVED,
        "cannot be one that the gates skip, or that projects ignore": cell in unscanned
        or scope.typescript.excludes(f"{folder}/"),
    }
    for rule, broken in faults.items():
        if broken:
            raise Refusal("invalid_argument", f"A cell's name {rule}: {quoted(cell)}.")
    if scope.tree.exists(folder):
        raise Refusal("cell_exists", f"{folder} exists already. Choose another name.")


def _style(suite: Suite, scope: ConformScope) -> _TestStyle:
    """That of the runner which the project's command calls, or else which most tests use."""
    called = Counter(call.runner for call in suite.calls)
    used = called or Counter(filter(None, map(suite.runner_of, suite.files)))
    runner = used.most_common(1)[0][0] if used else suite.usual_runner or NODE
    has_globals = manifest(scope.tree.reader, scope.tree.root).depends_on("@types/jest")
    style = _STYLES[runner.name]
    return replace(style, imports="") if runner.name == "Jest" and has_globals else style


async def _make(
    project: Project, scope: ConformScope, style: _TestStyle, folder: str, uri: str
) -> _MadeCell:
    """Write the cell with the first spelling of its import that both compiles and runs."""
    refusals: list[Refusal] = []
    for ending in style.endings:
        files = _scaffold(scope.typescript.seam, style, ending, folder, uri)
        for name, text in files.items():
            project.write(name, text.encode())
        if prettier := project.find_program("prettier"):
            await project.run([prettier, "--write", f"./{folder}"], 60)
        errors, notices = await _type_errors(project, list(files))
        if errors:
            refusals.append(_does_not_compile(errors))
            continue
        seconds = DEFAULT_BUDGET_SECONDS
        run = await run_cell(project, folder, seconds, seconds, logs=False)
        if run.ok:
            return _MadeCell(list(files), run, notices)
        failure = next(iter(run.failures or ()), None)
        is_commonjs = style is _STYLES["node:test"] and _is_commonjs(scope)
        cause = _COMMONJS if is_commonjs else run.fault or (failure and failure.error)
        message = f"The new cell's test failed, so the cell was removed: {cause}"
        refusals.append(Refusal("rolled_back", message, output=run.output))
    raise refusals[0]


def _does_not_compile(errors: list[Diagnostic]) -> Refusal:
    others = [each for each in errors if each.code != _TS_IMPORT_FORBIDDEN]
    cause = f"{headline(others[0])} Correct the project's settings." if others else _TS_IMPORTS
    message = f"The new cell does not compile, so it was removed: {cause}"
    return Refusal("rolled_back", message, errors=[headline(each) for each in errors])


def _scaffold(seam: str, style: _TestStyle, ending: str, folder: str, uri: str) -> dict[str, str]:
    cell = folder.rpartition("/")[2]
    names = {"uri": uri, "cell": cell, "function": cell.replace("-", "_")}
    test = _TEST.format(
        imports=f"{style.imports}\n\n" if style.imports else "",
        assertion=style.assertion.format(**names),
        seam=json.dumps(f"./{seam}{ending}"),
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


def _remove(cell: Path, parents: list[Path]) -> None:
    """The folders made on the way to the cell go too, unless something else has arrived in them."""
    shutil.rmtree(cell, ignore_errors=True)
    with suppress(OSError):
        for folder in parents:
            folder.rmdir()


async def _type_errors(project: Project, files: list[str]) -> tuple[list[Diagnostic], list[str]]:
    """The errors, and a notice for each file that no tsconfig has, which `tsc` cannot fail on."""
    errors: list[Diagnostic] = []
    notices: list[str] = []
    for file in files:
        try:
            diagnostics = (await project.oracle.queries.validate(file)).diagnostics
        except Refusal as refusal:
            notices.append(f"{file} was not type-checked. {refusal}")
        else:
            errors += (replace(each, file=file) for each in diagnostics if each.category == "error")
    return errors, notices
