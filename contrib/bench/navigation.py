"""Symbol search, references and edits in honojs/hono, beside an editor's language servers."""

import random
import re
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from groundwire.daemon.cli.client import Client

from .editing import our_rename, patch_times, their_rename
from .harness import Bench, Row, timed
from .language_servers import LspServer, Spot, lsp_server
from .projects import copy_with_compiler

TITLE = "Finding, following and changing names"
METHOD = """
    The names are drawn, with a fixed seed, from the functions and classes that honojs/hono exports
    under a name of their own. Both sides first answer for 10 of them. Each figure is the median
    over 30 others, each asked once, so that no answer comes from a memory of the same question.
    The language server is given the declaration's position in an open file. groundwire is given
    only the name, and checks the disk before each answer. A rename is a dry run, over 10 names
    after 10. Most need no check of types, and the language server never makes one; the slowest is
    shown too. The patch changes a function's signature and one of its callers.
"""
OPTIONS = {
    "hono": "A clone of honojs/hono, with its packages installed. It is copied.",
    "typescript-language-server": "That package's `lib/cli.mjs`.",
}

_WARM, _TIMED, _RENAMED = 10, 30, 20
_EXPORTED = re.compile(r"^export (?:const|class|(?:async )?function) (\w{6,})\b", re.MULTILINE)


class Name(NamedTuple):
    text: str
    spot: Spot


def measure(bench: Bench) -> Iterator[Row]:
    if not (hono := bench.options["hono"]):
        return
    peers = [("7", "7.1", "`tsc --lsp`", None, 1 / 1.5)]
    if program := bench.options["typescript-language-server"]:
        peers.insert(0, ("5", "5.9", "typescript-language-server", Path(program), 1))
    for major, version, against, script, target in peers:
        root = copy_with_compiler(Path(hono), bench.scratch / f"hono-{major}", major)
        with bench.ours(root, "--format=text") as client, lsp_server(root, script) as server:
            # A first call starts a check in the background, which is no part of a warm answer.
            client.read("tcg_diagnostics", {})
            names = unique_names(root)
            for file in sorted({name.spot.file for name in names}):
                server.open(Path(file))
            times = _compare(client, server, names[:-_RENAMED])
            times["A rename"], slowest = _renames(client, server, names[-_RENAMED:])
            for work, (ours, other) in times.items():
                title = f"{work}, on {version}"
                yield Row(work=title, ours=ours, other=other, against=against, target=target)
            yield Row(work=f"The slowest rename, with its check, on {version}", ours=slowest)
            ours, other = patch_times(client, root)
            title = f"Checking a patch of two files, on {version}"
            yield Row(work=title, ours=ours, other=other, against="saving, and `tsc`", target=5)
        bench.run("stop")


def unique_names(root: Path) -> list[Name]:
    """Exports of `src` whose name is declared once, in a seeded order."""
    texts = {path: path.read_text("utf-8") for path in sorted(root.glob("**/*.*ts*"))}
    declaring = re.compile(
        r"\b(?:const|class|function|type|interface|as) (\w+)|^\s+(\w+)\??[(:<]", re.M
    )
    counts = Counter(a or b for text in texts.values() for a, b in declaring.findall(text))
    names = [
        Name(found[1], Spot(str(path), text.count("\n", 0, found.start()) + 1, column))
        for path, text in texts.items()
        if path.is_relative_to(root / "src") and ".test." not in path.name
        for found in _EXPORTED.finditer(text)
        if counts[found[1]] == 1 and (column := found.start(1) - found.start())
    ]
    return random.Random(1).sample(names, _WARM + _TIMED + _RENAMED)


def _compare(client: Client, server: LspServer, names: Sequence[Name]) -> dict[str, list[float]]:
    def ours(tool: str, argument: str) -> Callable[[Name], bool]:
        def ask(name: Name) -> bool:
            text, failed = client.read(tool, {argument: name.text})
            return not failed and f"{Path(name.spot.file).name}:{name.spot.line}" in text

        return ask

    references = _medians(
        names, ours("tcg_references", "symbol"), lambda it: it.spot in server.references(it.spot)
    )
    search = _medians(
        names, ours("tcg_find", "name"), lambda it: it.text in server.symbols(it.text)
    )
    return {"A symbol search": search, "A name's references": references}


def _renames(client: Client, server: LspServer, names: Sequence[Name]) -> tuple[list[float], float]:
    """Both sides' medians, and our slowest."""
    times: list[float] = []

    def ours(name: Name) -> bool:
        renamed: list[bool] = []
        times.append(timed(lambda: renamed.append(our_rename(client, name.text))))
        return all(renamed)

    return _medians(names, ours, lambda it: their_rename(server, it.text, it.spot)), max(times)


def _medians(names: Sequence[Name], *sides: Callable[[Name], bool]) -> list[float]:
    """The sides take turns of several names, as in `race`. Each must find the declaration."""

    def once(side: Callable[[Name], bool], name: Name) -> float:
        found: list[bool] = []
        took = timed(lambda: found.append(side(name)))
        if not all(found):
            raise RuntimeError(f"side {sides.index(side) + 1} did not find {name}")
        return took

    times: list[list[float]] = [[] for _ in sides]
    for start in range(0, len(names), _WARM):
        for side, column in zip(sides, times, strict=True):
            column += (once(side, name) for name in names[start : start + _WARM])
    return [statistics.median(column[_WARM:]) for column in times]
