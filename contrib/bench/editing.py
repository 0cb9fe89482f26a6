"""The rows of the `navigation` area that change code: a rename, and a patch of two files."""

import itertools
import subprocess
from pathlib import Path

from groundwire.daemon.cli.client import Client

from .harness import race
from .language_servers import LspServer, Spot

_PATCH = (
    ("src/utils/color.ts", "function getColorEnabled()", "function getColorEnabled(_?: {})"),
    ("src/helper/dev/index.ts", "?? getColorEnabled()", "?? getColorEnabled({})"),
)


def our_rename(client: Client, name: str) -> bool:
    """A dry run. Whether it would change the project."""
    asked = {"action": "rename", "symbol": name, "to": f"{name}Renamed"}
    text, failed = client.read("tcg_refactor", asked)
    return not failed and text.startswith("would rename")


def their_rename(server: LspServer, name: str, spot: Spot) -> bool:
    asked = {
        "textDocument": {"uri": Path(spot.file).as_uri()},
        "position": {"line": spot.line - 1, "character": spot.character},
        "newName": f"{name}Renamed",
    }
    edit = server.request("textDocument/rename", asked)
    return bool(edit.get("changes") or edit.get("documentChanges"))


def patch_times(client: Client, root: Path) -> list[float]:
    """Ours, then that of saving it and running the `tsc` of hono's own `test` script.

    Each patch is a new one, so that no verdict is remembered.
    """
    numbers = itertools.count()

    def edits() -> list[dict[str, str]]:
        number = next(numbers)
        return [{"file": file, "old": old, "new": new.format(number)} for file, old, new in _PATCH]

    def ours() -> None:
        text, _ = client.read("tcg_diagnostics", {"edits": edits()})
        if not text.startswith("no new errors"):
            raise RuntimeError(text)

    def saved_and_checked() -> None:
        texts = {root / file: (root / file).read_text("utf-8") for file, _, _ in _PATCH}
        for edit, (path, text) in zip(edits(), texts.items(), strict=True):
            path.write_text(text.replace(edit["old"], edit["new"]), "utf-8")
        tsc = ["node", "node_modules/typescript/bin/tsc", "-p", "tsconfig.spec.json"]
        subprocess.run(tsc, cwd=root, capture_output=True)
        for path, text in texts.items():
            path.write_text(text, "utf-8")

    # Ours goes first, since each save starts a check in the background.
    return [*race(ours, rounds=3, warm=1), *race(saved_and_checked, rounds=1, warm=0)]
