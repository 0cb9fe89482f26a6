"""What a scene plays on: a scratch copy of the example workspace, and a way to tell the story."""

import contextlib
import importlib
import os
import shutil
import tempfile
import time
from collections.abc import Generator
from pathlib import Path

import msgspec
from rich.console import Console
from rich.text import Text

from ....stores.base.refusal import Refusal
from ....stores.base.settings import Form
from ....stores.base.text import clip
from ....tools.text.lines import nested
from .. import control
from ..client import RELAY, Client, attached
from ..views.marks import plain
from ..views.paint import fetch_lines, paint


class Stage:
    def __init__(self, scratch: Path, console: Console) -> None:
        self.workspace = scratch / "workspace"
        self.env = {
            **{k: v for k, v in os.environ.items() if not k.startswith("GROUNDWIRE_")},
            "GROUNDWIRE_HOME": str(scratch / "home"),
            "GROUNDWIRE_OFFLINE": "1",
        }
        self._console = console

    def attach(self, folder: str, form: Form = "json") -> contextlib.AbstractContextManager[Client]:
        """A host on one folder of the workspace, through the real relay and daemon."""
        argv = [*RELAY, "--root", str(self.workspace / folder), "--format", form]
        return attached(argv, env=self.env)

    def title(self, words: str) -> None:
        self._console.print()
        self._console.rule(Text(words, "bold"), align="left", style="dim")

    def say(self, words: str) -> None:
        self._console.print(plain(f"\n{words}"))

    def call(self, client: Client, tool: str, /, **arguments: object) -> bool:
        """Show a call and its text answer, from a client of the `lines` form. False if it fails."""
        began = time.perf_counter()
        lines, failed = fetch_lines(client, tool, arguments)
        took = f"  {(time.perf_counter() - began) * 1000:,.0f} ms"
        short = {k: clip(v, 40) if isinstance(v, str) else v for k, v in arguments.items()}
        given = f" {msgspec.json.encode(short).decode()}" if short else ""
        self._console.print(Text.assemble("  > ", (tool, "bold cyan"), given, (took, "dim")))
        paint(nested(nested(lines)), self._console)
        return not failed

    def show(self, *lines: str, style: str = "") -> None:
        for line in lines:
            self._console.print(plain(f"    {line}", style))

    def edit(self, file: str, old: str, new: str) -> None:
        """Change a file of the workspace, as an editor's save would, and show the change."""
        path = self.workspace / file
        text = path.read_text("utf-8")
        if old not in text:
            raise Refusal("demo_failed", f"The example's {file} lacks {old!r}.")
        path.write_text(text.replace(old, new, 1), "utf-8")
        self._console.print(Text.assemble("  saved ", (file, "bold")))
        self.show(*(f"- {line.strip()}" for line in old.splitlines()), style="red")
        self.show(*(f"+ {line.strip()}" for line in new.splitlines()), style="green")


@contextlib.contextmanager
def staged(console: Console) -> Generator[Stage]:
    """Afterwards the daemon is stopped, and the scratch folder is gone."""
    example = next(iter(importlib.import_module("groundwire.example").__path__))
    with tempfile.TemporaryDirectory(prefix="groundwire-demo-") as scratch:
        stage = Stage(Path(scratch).resolve(), console)
        shutil.copytree(example, stage.workspace, copy_function=shutil.copyfile)
        try:
            yield stage
        finally:
            for daemon in control.running(stage.env["GROUNDWIRE_HOME"]):
                control.stop(daemon)
