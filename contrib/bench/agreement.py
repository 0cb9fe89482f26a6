"""`python -m contrib.bench.agreement`: do `tcg_diagnostics` and `tsc` agree after random edits?"""

import json
import os
import random
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

import click
from groundwire.daemon.cli.client import Client

from .harness import Bench, stopping
from .projects import COMPILERS, Error, configure, copy_project, tsc_errors

# What to look for in a source file, and what to write in its place.
REWRITES = {
    "change a type": (r"(?<=: )(string|number|boolean)\b", "symbol"),
    "widen a type": (r"(?<=: )(string|number|boolean)\b(?!\[)", r"\1 | undefined"),
    "drop an export": (r"^export (?!default|\{|\*|type \{)", ""),
    "rename an export": (r"^(export (?:const|function|class|interface|type) \w+)", r"\1Renamed"),
    "change a result": (r"\breturn [\w.]+;$", "return [Symbol()];"),
    "add a sound statement": (r"^( +)(?=return\b|const\b)", r"\1void 0;\n\1"),
    "add a wrong statement": (r"^( +)(?=return\b|const\b)", r"\1void (1).nope;\n\1"),
    "move every line": (r"\A", "\n\n"),
    "drop an import": (r"^import .*;$", ""),
    "use a global": (r"\Z", "\nvoid (addedGlobal satisfies number);\n"),
}
TOGGLES = ("noUnusedLocals", "noImplicitReturns", "noImplicitOverride")


class Editor:
    """Makes one random change at a time. Each method returns what it did."""

    def __init__(self, root: Path, options: dict[str, object], seed: int) -> None:
        self.root = root
        self.options = dict(options)
        self.random = random.Random(seed)
        self.originals = {path: path.read_bytes() for path in sorted(root.glob("src/**/*.ts"))}
        self.unparsable: tuple[Path, bytes] | None = None

    def edit(self) -> str:
        if self.unparsable:
            # A syntax error hides all other errors, and so would hide a disagreement.
            (path, content), self.unparsable = self.unparsable, None
            path.write_bytes(content)
            return f"mend {path.name}"
        weights: dict[Callable[[], str], int] = {
            self.rewrite: 14,
            self.restore: 4,
            self.add: 1,
            self.move: 1,
            self.delete: 1,
            self.declare: 1,
            self.toggle: 1,
            self.garble: 1,
        }
        return self.random.choices(list(weights), list(weights.values()))[0]()

    def source(self) -> Path:
        return self.random.choice([path for path in self.originals if path.exists()])

    def rewritten(self) -> tuple[str, Path, str]:
        while True:
            path, name = self.source(), self.random.choice(list(REWRITES))
            pattern, replacement = REWRITES[name]
            text = path.read_text("utf-8")
            if matches := list(re.finditer(pattern, text, re.MULTILINE)):
                at = self.random.choice(matches)
                return name, path, text[: at.start()] + at.expand(replacement) + text[at.end() :]

    def rewrite(self) -> str:
        name, path, text = self.rewritten()
        before = path.stat()
        path.write_text(text, "utf-8")
        if self.random.random() < 0.3:
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        return f"{name} in {path.name}"

    def restore(self) -> str:
        changed = [
            p for p, was in self.originals.items() if not p.exists() or p.read_bytes() != was
        ]
        path = self.random.choice(changed or list(self.originals))
        path.write_bytes(self.originals[path])
        return f"restore {path.name}"

    def add(self) -> str:
        target = self.source()
        path = self._in_new_folder(target)
        path.write_text(f'import * as all from "../../{target.stem}.js";\nvoid all.nope;\n')
        return f"add a user of {target.name}"

    def move(self) -> str:
        old = self.source()
        new = self._in_new_folder(old)
        new.write_text(re.sub(r"""(from ["'])\.""", r"\1../../.", old.read_text("utf-8")), "utf-8")
        old.write_text(f'export * from "./{new.relative_to(old.parent).with_suffix(".js")}";\n')
        return f"move {old.name}"

    def delete(self) -> str:
        path = self.source()
        if sum(other.exists() for other in self.originals) < 3:
            return self.restore()
        path.unlink()
        return f"delete {path.name}"

    def declare(self) -> str:
        kind = self.random.choice(["number", "string"])
        (self.root / "src/added.d.ts").write_text(f"declare const addedGlobal: {kind};\n")
        return f"declare a global {kind}"

    def toggle(self) -> str:
        option = self.random.choice(TOGGLES)
        self.options[option] = not self.options.get(option)
        configure(self.root, self.options)
        return f"toggle {option}"

    def garble(self) -> str:
        path = self.source()
        self.unparsable = (path, path.read_bytes())
        path.write_bytes(path.read_bytes() + b"\nconst = ;\n")
        return f"garble {path.name}"

    def _in_new_folder(self, beside: Path) -> Path:
        folder = beside.parent / f"new{self.random.getrandbits(32):x}" / "nested"
        folder.mkdir(parents=True)
        return folder / beside.name


def our_errors(client: Client) -> list[Error]:
    pages = [client.ask("tcg_diagnostics")]
    while cursor := pages[-1].get("next_cursor"):
        pages.append(client.ask("tcg_diagnostics", {"cursor": cursor}))
    found = [error for page in pages for error in page["diagnostics"]]
    return sorted((e.get("file", ""), e["line"], e["character"], e["code"]) for e in found)


@click.command()
@click.argument("project", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--compiler", type=click.Choice(COMPILERS), required=True)
@click.option("--edits", default=100, show_default=True)
@click.option("--seed", default=1, show_default=True)
@click.option("--options", default="{}", help="Compiler options to override, as JSON.")
def main(project: Path, compiler: str, edits: int, seed: int, options: str) -> None:
    """Edit a copy of PROJECT, whose sources are in src/, and compare after each edit."""
    disagreements, verdicts = 0, set[tuple[Error, ...]]()
    with (
        tempfile.TemporaryDirectory(prefix="groundwire-agreement-") as scratch,
        stopping(Bench(Path(scratch).resolve(), {})) as bench,
    ):
        root = copy_project(project, bench.scratch / "project", compiler, json.loads(options))
        editor = Editor(root, json.loads(options), seed)
        with bench.ours(root) as client:
            our_errors(client)
            for number in range(1, edits + 1):
                if number % 5 == 0:
                    # Unsaved text that left any trace would show in the next comparison.
                    _, path, text = editor.rewritten()
                    client.call("tcg_validate", {"file": str(path), "content": text})
                done = editor.edit()
                ours, theirs = our_errors(client), tsc_errors(root)
                click.echo(f"{number:4} {done}: {len(theirs)} errors")
                verdicts.add(tuple(theirs))
                if ours != theirs:
                    disagreements += 1
                    click.echo(f"     only ours: {sorted(set(ours) - set(theirs))}")
                    click.echo(f"     only tsc's: {sorted(set(theirs) - set(ours))}")
    click.echo(f"{edits - disagreements} of {edits} agree")
    if len(verdicts) <= edits // 10:
        raise click.ClickException(
            "tsc noticed too few edits. If it rejects an option, use --options."
        )
    raise SystemExit(1 if disagreements else 0)


if __name__ == "__main__":
    main()
