"""A TypeScript for the examples, which come with none. It is borrowed, never fetched."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from .stage import Stage

_TOOLCHAIN = Path(__file__).resolve().parents[3] / "tests/toolchain/node_modules"


def lend_compiler(stage: Stage, folder: str) -> bool:
    """Link a TypeScript of this machine into a folder of the workspace, or say how to get one."""
    found = next((home for home in _homes() if (home / "package.json").is_file()), None)
    if found is None or shutil.which("node") is None:
        stage.say(
            "This scene needs Node 20 or later, and a TypeScript to borrow. Run the demo in a "
            "project that has one, or after `npm install --global typescript`. In a checkout of "
            "groundwire, `make demo` installs one."
        )
        return False
    link = stage.workspace / folder / "node_modules/typescript"
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(found.resolve())
    return True


def _homes() -> Iterator[Path]:
    yield _TOOLCHAIN / "typescript-7"
    for folder in (Path.cwd(), *Path.cwd().parents):
        yield folder / "node_modules/typescript"
    if tsc := shutil.which("tsc"):
        yield Path(tsc).resolve().parents[1]
