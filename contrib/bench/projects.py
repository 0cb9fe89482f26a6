"""Scratch copies of a TypeScript project, each on a chosen compiler, and what its `tsc` reports."""

import json
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

TOOLCHAIN = Path(__file__).parents[2] / "tests" / "toolchain" / "node_modules"
COMPILERS = ("5", "6", "7.0", "7")
"""The toolchain's, each at its newest: "7" is 7.1."""

Error = tuple[str, int, int, int]
"""File, line, character and code."""

_REPORTED = re.compile(r"^(?:(\S.*?)\((\d+),(\d+)\): )?error TS(\d+): ", re.MULTILINE)


def copy_with_compiler(source: Path, root: Path, major: str) -> Path:
    """Packages are linked, not copied. Links to a workspace's own packages lead into the copy."""
    source = source.resolve()
    compiler = (TOOLCHAIN / f"typescript-{major}").resolve(strict=True)
    left_out = shutil.ignore_patterns("node_modules", ".git")
    shutil.copytree(source, root, symlinks=True, ignore=left_out)
    for folder in [root, *(path.parent for path in root.glob("*/**/package.json"))]:
        modules = source / folder.relative_to(root) / "node_modules"
        for package in [*modules.glob("[!@]*"), *modules.glob("@*/*")]:
            target = package.resolve()
            if (
                target.is_relative_to(source)
                and "node_modules" not in target.relative_to(source).parts
            ):
                target = root / target.relative_to(source)
            if package != modules / "typescript":
                _link(root / package.relative_to(source), target)
    _link(root / "node_modules" / "typescript", compiler)
    return root


def _link(link: Path, target: Path) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(target)


def copy_project(source: Path, root: Path, major: str, options: Mapping[str, object]) -> Path:
    """A copy whose tsconfig extends the project's own. `options` override those of that one."""
    copy_with_compiler(source, root, major)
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
