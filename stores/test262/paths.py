"""Which files of a checkout may be read, and how people name them."""

import os
import posixpath
import re
from pathlib import Path
from urllib.parse import quote, unquote

from ..base.files import inside
from ..base.refusal import Refusal
from ..base.text import nearest, quoted
from .model import TESTS_FOLDER

# The tests, what they include, what generates them, and what explains their front matter.
SERVED = (TESTS_FOLDER, "harness", "src", "features.txt", "INTERPRETING.md")

_BLOB = "https://github.com/tc39/test262/blob"
_URL = re.compile(r"https://github\.com/tc39/test262/(?:blob|tree)/[^/]+/([^#?]*).*")
_MOST_LISTED = 20


def url_of(commit: str, path: str) -> str:
    return f"{_BLOB}/{commit}/{quote(path)}"


def as_meant(given: str) -> str:
    """A path from the checkout's root, given as one, as its URL, or with Windows' separators."""
    given = given.strip().replace("\\", "/")
    path = unquote(found[1]) if (found := _URL.fullmatch(given)) else given
    return posixpath.normpath(path) if path else ""


def find_file(checkout: Path, given: str) -> tuple[Path, str]:
    """The file that `given` names, and its path from the checkout's root."""
    root = Path(os.path.realpath(checkout))
    path = as_meant(given)
    if posixpath.isabs(path) or path.partition("/")[0] == "..":
        message = f"{quoted(given)} leads outside test262. Give a path such as test/built-ins/…"
        raise Refusal("outside_root", message)
    # An `includes` entry is relative to harness/, and many runners print paths below test/.
    candidates = (path, f"{TESTS_FOLDER}/{path}", f"harness/{path}")
    file = inside(root, next((c for c in candidates if os.path.exists(f"{root}/{c}")), path))
    parts = file.relative_to(root).parts
    hidden = any(part.startswith(".") for part in parts)
    if hidden or (os.path.exists(file) and not (parts and parts[0] in SERVED)):
        message = f"{quoted(given)} is not part of the suite. Give a path in: {', '.join(SERVED)}."
        raise Refusal("not_a_test", message)
    if os.path.isdir(file):
        raise Refusal(
            "not_a_file",
            f"{quoted(given)} is a folder. Pass it to test262_search as `path` to list its tests.",
            suggestions=_names_in(root, file)[:_MOST_LISTED],
        )
    if not os.path.exists(file):
        raise Refusal(
            "no_such_test",
            f"test262 has no file {quoted(given)}. Find its path with test262_search.",
            suggestions=nearest_paths(root, path),
        )
    return file, "/".join(parts)


def nearest_paths(checkout: Path, path: str) -> list[str]:
    """Follow `path` down the checkout, taking the likeliest name wherever it has no such one."""
    parts = path.split("/")
    folder = checkout if parts[0] in SERVED else checkout / TESTS_FOLDER
    likely: list[str] = []
    for part in parts:
        names = {posixpath.basename(found): found for found in _names_in(checkout, folder)}
        best = [names[name] for name in ([part] if part in names else nearest(part, names))]
        if not best:
            break
        likely, folder = best, checkout / best[0]
    return likely


def _names_in(checkout: Path, folder: Path) -> list[str]:
    if not folder.is_dir() or (folder != checkout and folder.is_symlink()):
        return []
    visible = (path for path in sorted(folder.iterdir()) if not path.name.startswith("."))
    return [path.relative_to(checkout).as_posix() for path in visible]
