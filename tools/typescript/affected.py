"""`tcg_affected`: what imports some files however indirectly, and how to run the tests among it."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Annotated

import msgspec

from ...stores.base.changed_files import changed_files
from ...stores.base.git import try_git
from ...stores.base.page import Page
from ...stores.base.refusal import Refusal
from ...stores.base.text import counted, quoted
from ...stores.discipline.project import Project
from ...stores.discipline.testing.selection import select_tests
from ...stores.typescript.gaps import Gap, gathered
from ...stores.typescript.navigation import Importer
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from ..text.lines import Lines, Styled, line
from .arguments import consulting
from .gaps import GapsByName, by_name, gap_lines
from .paths import path_in_root

_SETS_UP = "the test command loads it for every test; run them all"
_MOST_CHANGED = 10
# A longer line would be cut for its page, where a shell could not follow.
_COMMAND_PIECE = re.compile(r"""(?:(?:'[^']*'|"(?:[^"\\]|\\.)*"|[^ ])+ ?){1,25}""")


class Affect(Arguments, frozen=True, kw_only=True):
    files: Annotated[tuple[str, ...], about("Default: uncommitted changes")] = ()
    limit: Annotated[int, msgspec.Meta(ge=0)] = 1000


class Affected(Answer, frozen=True, kw_only=True):
    changed: list[str]
    modules: Page[Importer]
    """Those that are not tests, nearest first."""
    tests: list[str]
    total: int
    command: str | None
    complete: bool
    not_run: GapsByName | None = None
    not_seen: GapsByName | None = None


def affected_text(answer: Affected, asked: Affect) -> Lines:
    if not answer.changed:
        yield line("no sources there" if asked.files else "no uncommitted changes")
        return
    modules = answer.modules
    tests = counted(len(answer.tests), "test file") if answer.tests else "no test file"
    yield line(f"{counted(modules.total, 'module')} and {tests} affected")
    if not asked.files:
        unnamed = len(answer.changed) - _MOST_CHANGED
        more = f" and {unnamed:,} more" if unnamed > 0 else None
        yield line(Styled("changed: ", "label"), _by_folder(answer.changed[:_MOST_CHANGED]), more)
    for is_direct, group in groupby(modules, lambda each: each.depth == 1):
        label = "directly: " if is_direct else "indirectly: "
        yield line(Styled(label, "label"), _by_folder(each.file for each in group))
    if answer.command:
        *pieces, last = _COMMAND_PIECE.findall(answer.command)
        for at, piece in enumerate([*(f"{each}\\" for each in pieces), last]):
            yield line(None if at else Styled("run: ", "label"), piece, depth=min(at, 1))
    yield from gap_lines("not in the command", answer.not_run)
    yield from gap_lines("beyond imports", answer.not_seen)


def _by_folder(files: Iterable[str]) -> str:
    """`src/{cart.ts, till.ts}, main.ts`."""
    names: dict[str, list[str]] = {}
    for folder, name in sorted(map(posixpath.split, files)):
        names.setdefault(folder and f"{folder}/", []).append(name)
    return ", ".join(
        f"{folder}{{{', '.join(own)}}}" if folder and len(own) > 1 else folder + ", ".join(own)
        for folder, own in names.items()
    )


@tool("Affected tests", text=affected_text, text_defaults={"limit": 30})
async def tcg_affected(call: Call, arguments: Affect) -> Affected:
    """What imports `files`, however indirectly, and the command for just those tests."""
    project = Project(call.runtime, call.session)
    files = [path_in_root(call, file) for file in arguments.files]
    with consulting(call) as oracle:
        top = oracle.supervisor.top
        found = await oracle.navigator.importers(files or await _uncommitted(project, top))
    imported = {each.imports for each in found.modules}
    for file in files:
        if not (project.root / file).exists() and file not in imported:
            raise Refusal("no_such_file", f"There is no {quoted(file)}, and nothing imports it.")
    selection = await select_tests(project, top, [each.file for each in found.modules])
    tests = set(selection.tests)
    modules = [each for each in found.modules if each.depth and each.file not in tests]
    modules.sort(key=lambda each: (each.depth, each.file))
    unseen = gathered([*found.gaps, *_gaps({_SETS_UP: selection.setup})])
    return Affected(
        changed=sorted(each.file for each in found.modules if not each.depth),
        modules=call.page(modules, arguments.limit),
        tests=selection.tests,
        total=len(modules),
        command=selection.command,
        complete=not unseen and not selection.unrun,
        not_run=by_name(list(_gaps(selection.unrun))),
        not_seen=by_name(unseen),
    )


def _gaps(files_by_cause: dict[str, list[str]]) -> Iterator[Gap]:
    return (Gap("file", cause, each, len(each)) for cause, each in files_by_cause.items() if each)


async def _uncommitted(project: Project, top: Path) -> list[str]:
    """Those of the whole workspace, since a package's tests run its siblings' code."""
    env = project.session.env
    if not (await try_git("rev-parse", "--git-dir", cwd=top, env=env)).ok:
        raise Refusal("not_a_repository", f"git knows no repository at {top}. Pass `files`.")
    changed = await changed_files(top, env)
    return [str(top / file) for file in changed if "node_modules" not in file.split("/")]
