"""A TypeScript project under a host, and what its own `tsc` says of it."""

import json
import re
import shutil
import subprocess

from . import write
from .toolchain import link_compiler

# A small library keeps each cold start short.
OPTIONS = {
    "strict": True,
    "target": "es2022",
    "module": "preserve",
    "lib": ["es2023"],
    "types": [],
    "skipLibCheck": True,
}

_REPORTED = re.compile(r"^(?:(\S.*?)\((\d+),(\d+)\): )?error TS(\d+): ", re.MULTILINE)


def tsconfig(options=None, **fields):
    options = {**OPTIONS, **(options or {})}
    return json.dumps({"compilerOptions": options, "include": ["src"], **fields}, indent=2)


def tsc_errors(root, *flags):
    """Each error that the project's compiler prints, as (file, line, character, code)."""
    argv = [
        "node",
        "node_modules/typescript/bin/tsc",
        *(flags or ["--noEmit"]),
        "--pretty",
        "false",
    ]
    ran = subprocess.run(argv, cwd=root, capture_output=True, text=True, timeout=600)
    found = [
        (file, int(line or 0), int(column or 1) - 1, int(code))
        for file, line, column, code in _REPORTED.findall(ran.stdout)
    ]
    assert bool(found) == bool(ran.returncode), ran.stdout + ran.stderr
    return sorted(found)


def places(diagnostics):
    return sorted((d.get("file", ""), d["line"], d["character"], d["code"]) for d in diagnostics)


def codes(answer):
    return [diagnostic["code"] for diagnostic in answer["diagnostics"]]


class Project:
    """A root with a compiler and an attached host. `ask`, `refused` and `call` are the host's."""

    def __init__(self, sandbox, root, major):
        self.root = root
        self.major = major
        link_compiler(root, major)
        self.host = sandbox.attach("--tools", "typescript,changes", root=root)
        self.ask, self.refused, self.call = self.host.ask, self.host.refused, self.host.call

    def write(self, files):
        """Write files; a content of None deletes one."""
        for name in [name for name, content in files.items() if content is None]:
            (self.root / name).unlink()
        write(self.root, {name: text for name, text in files.items() if text is not None})

    def become(self, files):
        """Replace all but the compiler, under the same warm oracle. A tsconfig is supplied."""
        kept = {self.root / "node_modules", self.root / "node_modules/typescript"}
        for path in {*self.root.iterdir(), *(self.root / "node_modules").iterdir()} - kept:
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        files = {"tsconfig.json": tsconfig(), **files}
        write(self.root, {name: text for name, text in files.items() if text is not None})

    def errors(self, **arguments):
        """The whole project's errors, in the form of `tsc_errors`."""
        pages = [self.ask("tcg_diagnostics", **arguments)]
        while cursor := pages[-1].get("next_cursor"):
            pages.append(self.ask("tcg_diagnostics", **arguments, cursor=cursor))
        return places(error for page in pages for error in page["diagnostics"])

    def broken(self, **arguments):
        """The whole project's errors, as (file, code)."""
        return [(file, code) for file, _, _, code in self.errors(**arguments)]
