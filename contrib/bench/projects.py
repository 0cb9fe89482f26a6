"""Scratch copies of a TypeScript project, each on a chosen compiler, and what its `tsc` reports."""

import json
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

TOOLCHAIN = Path(__file__).parents[2] / "tests" / "toolchain" / "node_modules"

Error = tuple[str, int, int, int]
"""File, line, character and code."""

_REPORTED = re.compile(r"^(?:(\S.*?)\((\d+),(\d+)\): )?error TS(\d+): ", re.MULTILINE)


def copy_project(source: Path, root: Path, major: str, options: Mapping[str, object]) -> Path:
    """Packages are linked, not copied. `options` override those of the project's tsconfig."""
    shutil.copytree(source, root, ignore=shutil.ignore_patterns("node_modules", ".git"))
    modules = root / "node_modules"
    modules.mkdir()
    (modules / "typescript").symlink_to((TOOLCHAIN / f"typescript-{major}").resolve(strict=True))
    for package in source.glob("node_modules/*"):
        if package.name != "typescript":
            (modules / package.name).symlink_to(package.resolve())
    (root / "tsconfig.json").rename(root / "tsconfig.given.json")
    configure(root, options)
    return root


def configure(root: Path, options: Mapping[str, object]) -> None:
    config = {"extends": "./tsconfig.given.json", "compilerOptions": options}
    (root / "tsconfig.json").write_text(json.dumps(config))


def tsc_errors(root: Path) -> list[Error]:
    argv = ["node", "node_modules/typescript/bin/tsc", "--noEmit", "--pretty", "false"]
    ran = subprocess.run(argv, cwd=root, capture_output=True, text=True)
    errors = [
        (
            str((root / file).resolve()) if file.startswith("..") else file,
            int(line or 0),
            int(column or 1) - 1,
            int(code),
        )
        for file, line, column, code in _REPORTED.findall(ran.stdout)
    ]
    if bool(errors) != bool(ran.returncode):
        raise RuntimeError(f"tsc failed: {ran.stdout}{ran.stderr}")
    return sorted(errors)
