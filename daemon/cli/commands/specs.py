"""`groundwire show`, `search` and `diff`: the specifications, for a person."""

import sys
from collections.abc import Mapping

import click

from ..via_daemon import daemon_client, root_option

_EVERY_CLAUSE = 5000

_spec_option = click.option("-s", "--spec", metavar="262|402", help="By default, 262.")
_edition_option = click.option(
    "-e", "--edition", help="esYYYY, latest (the default), main, local, proposal-NAME or a commit."
)


@click.command()
@click.argument("clause", nargs=-1, required=True)
@_spec_option
@_edition_option
@click.option("--steps", metavar="2-3", help="Show only these steps.")
@click.option("--production", metavar="SYMBOLS", help="Show only the algorithm for this syntax.")
@click.option("--depth", type=int, help="Add the operations that it calls, so many levels deep.")
@root_option
def show(clause: tuple[str, ...], spec: str | None, root: str | None, **given: object) -> None:
    """Read clauses, by name, id, section number or URL. Put commas between several.

    \b
      groundwire show ToNumber
      groundwire show Array.prototype.sort -e es2019
      groundwire show Intl.Collator
      groundwire show Relational Operators --production '>='
    """
    _print(root, "clause_get", {"id": " ".join(clause), "spec": spec, **given})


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
    given = {"query": " ".join(words), "edition": edition, "limit": limit, "search_steps": steps}
    if spec:
        _print(root, "spec_search", {**given, "spec": spec})
    else:
        _print(root, "spec_global_search", given)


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
    given = {"id": clause, "spec": spec, "from": old, "to": new, "under": under}
    _print(root, "spec_diff", {**given, "limit": _EVERY_CLAUSE})


def _print(root: str | None, tool: str, arguments: Mapping[str, object]) -> None:
    from ..views.paint import fetch_lines, paint

    with daemon_client(root, "lines") as client:
        lines, failed = fetch_lines(client, tool, arguments)
    paint(lines, err=failed)
    sys.exit(1 if failed else 0)
