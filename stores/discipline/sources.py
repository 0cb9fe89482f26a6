"""The TypeScript files under a policy's roots, and an account of all else that is there."""

import difflib
import posixpath
import re
from collections.abc import Callable, Sequence

from msgspec import Struct

from ..base.text import counted
from .policy import CONFORM_POLICY, folder_of, is_under
from .skipped import Skipped
from .tree import Tree, is_source

_OTHER_CODE = (".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte", ".astro")
_ENDING = re.compile(r"(?:\.test|\.spec)?\.\w+\Z")
_MOST_NAMED = 5
_EXCLUDED = f"excluded by {CONFORM_POLICY}"


class Sources(Struct, frozen=True):
    files: list[str]
    #: The roots, as the policy writes them, under which there is nothing to check.
    empty_roots: list[str]


def find_sources(
    tree: Tree,
    roots: Sequence[str],
    folders: Sequence[str],
    skipped: Skipped,
    excludes: Callable[[str], bool] = lambda _: False,
) -> Sources:
    """`folders` are the roots expanded, and `excludes` is given a folder with a final slash."""
    passed: dict[str, set[str]] = {}

    def is_read(path: str, spelling: str) -> bool:
        cause = skipped.causes.get(path) or (_EXCLUDED if excludes(spelling) else None)
        if cause:
            passed.setdefault(cause, set()).add(path)
        return cause is None

    code = tree.files(
        folders,
        lambda path: (is_source(path) or path.endswith(_OTHER_CODE)) and is_read(path, path),
        lambda folder: is_read(folder, f"{folder}/"),
    )
    files = list(filter(is_source, code))
    for cause, paths in sorted(passed.items()):
        first, more = sorted(paths)[:_MOST_NAMED], len(paths) - _MOST_NAMED
        rest = f" and {more:,} more by the same rules" if more > 0 else ""
        tree.notices.append(f"Skipped as {cause}: {', '.join(first)}{rest}.")
    if others := [path for path in code if not is_source(path)]:
        tree.notices.append(
            f"Only TypeScript is checked, which leaves out {counted(len(others), 'file')}: "
            f"{named_briefly(others)}."
        )
    empty = [root for root in roots if not any(is_under(f, folder_of(root)) for f in files)]
    return Sources(files, empty)


def no_sources(tree: Tree, empty_roots: Sequence[str], key: str, policy: str) -> str | None:
    """Why a gate is red for these roots, if there are any."""
    if not empty_roots:
        return None
    root = folder_of(empty_roots[0])
    parent, name = posixpath.split(root)
    siblings = [] if tree.is_folder(root) else tree.subfolders(parent or ".")
    alike = difflib.get_close_matches(name.lower(), siblings, 1, cutoff=0.65)
    guess = f" Did you mean {posixpath.join(parent, alike[0])}?" if alike else ""
    return (
        f"There is no TypeScript source to check under {', '.join(empty_roots)}. "
        f"Correct `{key}` in {policy}, or add the first source.{guess}"
    )


def named_briefly(paths: Sequence[str]) -> str:
    """Many files are named by the patterns that find them."""
    if len(paths) <= _MOST_NAMED:
        return ", ".join(paths)
    folder = posixpath.commonpath(paths)
    endings = sorted({found[0] for path in paths if (found := _ENDING.search(path))})
    return "among " + ", ".join(posixpath.join(folder, f"**/*{ending}") for ending in endings)
