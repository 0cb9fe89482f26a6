"""`groundwire show`, `search` and `diff`: the specifications, for a person."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import click
import msgspec

from ..client import Json
from ..via_daemon import daemon_client, root_option

if TYPE_CHECKING:
    from rich.console import RenderableType

# Giving a limit asks for the whole answer at once, however long.
_EVERYTHING = 5000

_spec_option = click.option("-s", "--spec", metavar="262|402", help="By default, 262.")
_edition_option = click.option(
    "-e", "--edition", help="esYYYY, latest (the default), main, local, proposal-NAME or a commit."
)


@click.command()
@click.argument("clause", nargs=-1, required=True)
@_spec_option
@_edition_option
@root_option
def show(clause: tuple[str, ...], spec: str | None, edition: str | None, root: str | None) -> None:
    """Read a clause, by its name, id, section number or URL.

    \b
      groundwire show ToNumber
      groundwire show Array.prototype.sort -e es2019
      groundwire show Intl.Collator
    """
    from ..views.clause import ClauseView, Shown

    name = " ".join(clause)
    spec = spec or ("402" if name.startswith("Intl.") else None)
    with daemon_client(root) as client:
        answer = client.ask("clause_get", {"id": name, "spec": spec, "edition": edition})
        if "next_cursor" in answer:
            from ....tools.specs.resources import clause_uri

            # A resource is never cut into pages.
            uri = clause_uri(answer["spec"], answer["edition"], answer["meta"]["id"])
            (whole,) = client.request("resources/read", {"uri": uri})["contents"]
            answer = msgspec.json.decode(whole["text"])
    _print(answer, lambda colour: ClauseView(msgspec.convert(answer, Shown), colour))


@click.command()
@click.argument("words", nargs=-1, required=True)
@click.option("-s", "--spec", metavar="262|402", help="By default, both.")
@_edition_option
@click.option("-n", "--limit", default=8, show_default=True, help="How many clauses to show.")
@click.option("--steps", is_flag=True, help="Put steps that have the words verbatim first.")
@root_option
def search(
    words: tuple[str, ...],
    spec: str | None,
    edition: str | None,
    limit: int,
    steps: bool,
    root: str | None,
) -> None:
    """Find clauses by name, words or a plain question.

    \b
      groundwire search how are object keys ordered
      groundwire search --steps 'Perform ? IteratorClose'
    """
    from ..views.hits import hit_lines

    query = " ".join(words)
    given = {"query": query, "edition": edition, "limit": limit, "search_steps": steps}
    with daemon_client(root) as client:
        if spec:
            answer = client.ask("spec_search", {**given, "spec": spec})
        else:
            answer = client.ask("spec_global_search", given)
    _print(answer, lambda _: hit_lines(answer, query))


@click.command()
@click.argument("clause", required=False)
@_spec_option
@click.option("-f", "--from", "old", help="An edition, a commit or HEAD. By default, latest.")
@click.option("-t", "--to", "new", help="An edition, a commit or local. By default, main.")
@click.option("--under", metavar="CLAUSE", help="List the changes in this section only.")
@root_option
def diff(
    clause: str | None,
    spec: str | None,
    old: str | None,
    new: str | None,
    under: str | None,
    root: str | None,
) -> None:
    """Show how a clause changed, word by word, or list the clauses that did.

    \b
      groundwire diff Array.prototype.sort --from es2018 --to es2019
      groundwire diff --from es2024 --to es2025 --under 'Set Objects'
      groundwire diff --from HEAD --to local
    """
    from ..views.diff import clause_lines, listing_lines

    given = {"id": clause, "spec": spec, "from": old, "to": new, "under": under}
    with daemon_client(root) as client:
        answer = client.ask("spec_diff", {**given, "limit": _EVERYTHING})
    lines = listing_lines if clause is None else clause_lines
    _print(answer, lambda colour: lines(answer, colour))


def _print(answer: Json, render: Callable[[bool], Iterable[RenderableType]]) -> None:
    """`render` is told whether the terminal shows colour."""
    from rich.console import Group

    from ....stores.base.stamp import Stamp
    from ..views.marks import stamp_line, terminal
    from ..views.prose import has_colour

    console = terminal()
    stamps = msgspec.convert(answer["freshness"], list[Stamp])
    console.print(Group(*render(has_colour(console)), *map(stamp_line, stamps)))
