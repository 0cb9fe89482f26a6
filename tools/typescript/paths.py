"""A caller's paths, held to the root."""

import os
from pathlib import Path

from ...stores.base.files import inside
from ...stores.base.refusal import Refusal
from ...stores.base.text import quoted
from ...watchers.footprint import MAX_FILE_BYTES, signature
from ..call import Call


def path_in_root(call: Call, given: str) -> str:
    """A path from the root. Links inside the root are kept, as the compiler keeps them."""
    root = call.session.project()
    return _from_root(root, given, inside(root, given))


def file_in_root(call: Call, given: str) -> str:
    """The same, of what may be a source file."""
    root = call.session.project()
    real = inside(root, given)
    if (seen := signature(real)) and seen[2] > MAX_FILE_BYTES:
        message = f"{quoted(given)} is over the limit of 64 MB for a source file."
        raise Refusal("file_too_large", message)
    if real.is_dir():
        raise Refusal("no_such_file", f"{quoted(given)} is a folder. Name a file.")
    return _from_root(root, given, real)


def _from_root(root: Path, given: str, real: Path) -> str:
    written = Path(os.path.normpath(root / given))
    keeps_meaning = written != real and written.is_relative_to(root) and written.resolve() == real
    return (written if keeps_meaning else real).relative_to(root).as_posix()
