"""The files that a change has touched, as git has them."""

from collections.abc import Mapping
from pathlib import Path

from .git import git, try_git
from .text import decode

# With renames detected, a file that was moved would be listed only by its new name.
_DIFF = ("diff", "--name-only", "--no-renames", "--relative", "-z")


async def changed_files(root: Path, env: Mapping[str, str], base: str | None = None) -> list[str]:
    """Those below `root` that are new, edited or deleted: uncommitted, or since leaving `base`."""
    questions = [
        ("ls-files", "--others", "--exclude-standard", "-z"),
        (*_DIFF, f"{base}...HEAD", "--") if base else (*_DIFF, "--cached"),
    ]
    if (await try_git("rev-parse", "--verify", "HEAD", cwd=root, env=env)).ok:
        questions.append((*_DIFF, "HEAD", "--"))
    listings = [await git(*question, cwd=root, env=env) for question in questions]
    return sorted({path for listing in listings for path in decode(listing).split("\0") if path})
