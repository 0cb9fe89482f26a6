"""The frameworks' own checkers: installing them in a project, and the errors that each reports."""

import json
import os
import re
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path

from .projects import TOOLCHAIN, Error

FRAMEWORKS = TOOLCHAIN.with_name("frameworks") / "node_modules"

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_VUE = re.compile(r"^(\S.*?)\((\d+),(\d+)\): error TS(\d+): ", re.MULTILINE)
_ASTRO = re.compile(r"^(\S.*?):(\d+):(\d+) - error (?:ts\((\d+)\))?", re.MULTILINE)


def link_frameworks(root: Path, *packages: str) -> None:
    """As pnpm does, this links only these. What they depend on lies beside their real folders."""
    for package in packages:
        link = root / "node_modules" / package
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to((FRAMEWORKS / package).resolve(strict=True))


def run_package(root: Path, program: str, *flags: str) -> "subprocess.CompletedProcess[str]":
    """A program in the project's node_modules, on a Node that every framework supports."""
    node = (TOOLCHAIN / "node" / "bin" / "node").resolve(strict=True)
    env = {**os.environ, "ASTRO_TELEMETRY_DISABLED": "1"}
    argv = [node, f"node_modules/{program}", *flags]
    return subprocess.run(argv, cwd=root, env=env, capture_output=True, text=True, timeout=900)


def checker_errors(root: Path, checker: str, config: str = "tsconfig.json") -> list[Error]:
    """An error that is not TypeScript's has the code 0."""
    command, parse = _CHECKERS[checker]
    ran = run_package(root, *command.split(), config)
    errors = parse(_COLOUR.sub("", ran.stdout))
    if bool(errors) != bool(ran.returncode):
        raise RuntimeError(f"{checker} failed: {ran.stdout}{ran.stderr}")
    return sorted(set(errors))


def _printed(pattern: re.Pattern[str]) -> Callable[[str], list[Error]]:
    return lambda output: [
        (file, int(line), int(column) - 1, int(code or 0))
        for file, line, column, code in pattern.findall(output)
    ]


def _svelte(output: str) -> list[Error]:
    rows = [json.loads(row) for row in re.findall(r"^\d+ (\{.*)", output, re.MULTILINE)]
    return [
        (row["filename"], row["start"]["line"] + 1, row["start"]["character"], _number(row))
        for row in rows
        if row["type"] == "ERROR"
    ]


def _number(row: Mapping[str, object]) -> int:
    code = row.get("code")
    return max(code, 0) if isinstance(code, int) else 0


_CHECKERS = {
    "vue-tsc": ("vue-tsc/bin/vue-tsc.js --noEmit --pretty false --project", _printed(_VUE)),
    "svelte-check": ("svelte-check/bin/svelte-check --output machine-verbose --tsconfig", _svelte),
    "@astrojs/check": ("@astrojs/check/bin/astro-check.js --tsconfig", _printed(_ASTRO)),
}
