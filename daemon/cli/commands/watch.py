"""`groundwire watch`: the `changes` feed, live in the terminal."""

import contextlib
import json
import sys
import time
from collections.abc import Iterator, Sequence

import click
import msgspec

from ....stores.base.events import Event
from ....stores.base.refusal import Refusal
from ....stores.base.stamp import Stamp
from ....stores.base.text import neutral
from ..client import Client
from ..via_daemon import daemon_client, root_option

_WAIT_MS = 5000
_PATIENCE = 5
_CHECKS = {"typescript": "tcg_diagnostics", "lint": "spec_lint"}
_RESTARTED = "The daemon restarted, or this view fell behind: events may have been missed."


class _Batch(msgspec.Struct, frozen=True):
    """An answer of `changes`."""

    events: list[Event]
    clock: str
    fresh_instance: bool
    not_covered: dict[str, str]
    freshness: list[Stamp] = []


@click.command()
@click.argument("subjects", nargs=-1)
@root_option
@click.option("--types", is_flag=True, help="Follow type errors too. This runs the compiler.")
@click.option("--lint", is_flag=True, help="Follow ecmarkup's warnings too. This runs ecmarkup.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object per event.")
def watch(
    subjects: tuple[str, ...], root: str | None, types: bool, lint: bool, as_json: bool
) -> None:
    """Show what happens to the specs, the app and the project, as it happens.

    SUBJECTS, such as 262/main, local or taujs, narrow the feed.
    """
    with contextlib.suppress(KeyboardInterrupt), daemon_client(root, progress=False) as client:
        asked = [name for name, is_on in (("typescript", types), ("lint", lint)) if is_on]
        batches = _batches(client, (*subjects, *asked) if subjects else (), asked)
        if as_json:
            for batch in batches:
                for event in batch.events:
                    line = json.dumps(msgspec.to_builtins(event), ensure_ascii=False)
                    click.echo(neutral(line))
        else:
            _show(batches)


def _batches(client: Client, subjects: Sequence[str], checks: Sequence[str]) -> Iterator[_Batch]:
    clock: str | None = None
    loaded: set[str] = set()
    failures = 0
    while True:
        try:
            if clock is None:
                loaded.clear()
                for check in checks:
                    _follow(client, check)
                _load(client, subjects or ["local"], loaded)
            given = {"since": clock, "wait_ms": _WAIT_MS if clock else 0, "subjects": subjects}
            batch = msgspec.convert(client.ask("changes", given), _Batch)
            if batch.fresh_instance:
                restart = Event(subject="groundwire", kind="fresh_instance", summary=_RESTARTED)
                batch.events.append(restart)
            yield batch
            clock, failures = None if batch.fresh_instance else batch.clock, 0
            _load(client, [event.subject for event in batch.events], loaded)
            for check in batch.not_covered.keys() & checks:  # The compiler was idle for long.
                _follow(client, check)
        except Refusal as refusal:
            failures += 1
            if refusal.reason != "protocol_error" or failures > _PATIENCE:
                raise
            time.sleep(0.2 * failures)  # The relay starts a new daemon at the next call.


def _follow(client: Client, subject: str) -> None:
    """One check makes the daemon follow its subject. One that read no source could not start."""
    answer, failed = client.call(_CHECKS[subject])
    if failed and "freshness" not in answer:
        raise Refusal(answer["reason"], answer["message"])


def _load(client: Client, subjects: Sequence[str], loaded: set[str]) -> None:
    """Have the specs among `subjects` parsed, so that their edits are told clause by clause."""
    for subject in set(subjects) - loaded:
        loaded.add(subject)
        spec, _, edition = subject.rpartition("/")
        if spec.isdecimal() or subject == "local" or subject.startswith("proposal-"):
            client.call("clause_list", {"spec": spec or None, "edition": edition, "limit": 1})


def _show(batches: Iterator[_Batch]) -> None:
    from rich.live import Live

    from ....tools.text.form import fresh_notes, stale_notes
    from ..views.feed import sources, timed_lines
    from ..views.marks import terminal
    from ..views.paint import paint

    console = terminal()
    if not sys.stdout.isatty():
        for count, batch in enumerate(batches):
            if not count:
                paint([*stale_notes(batch.freshness), *fresh_notes(batch.freshness)])
            paint(line for event in batch.events for line in timed_lines(event))
        return
    reloads: dict[str, float] = {}
    with Live("starting…", console=console, auto_refresh=False) as footer:
        for batch in batches:
            for event in batch.events:
                paint(timed_lines(event), console)
                if event.reload_ms is not None:
                    reloads[event.subject] = event.reload_ms
            footer.update(sources(batch.freshness, reloads, batch.not_covered), refresh=True)
