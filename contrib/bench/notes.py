"""The meeting notes and the changelog: how long they take, and how often a question is answered."""

import functools
import subprocess
from collections.abc import Iterator
from pathlib import Path

from groundwire.daemon.cli.client import Client

from . import specs
from .harness import Bench, Row, empty_call, megabytes, race, timed

TITLE = "Meeting notes and the changelog"
METHOD = (
    "Warm calls are medians over stdio. The questions are model-written and model-labelled: one is "
    "answered if the title of an item on the subject, of the right year, is among the hits."
)
OPTIONS = {
    "notes": "A git checkout of tc39/notes. It is cloned, and not changed.",
    "upstream": specs.OPTIONS["upstream"],
}

# Each question, with the start of the date and a part of the title of an item that answers it.
QUESTIONS = (
    ("Why was `groupBy` renamed?", "2022", "grouping"),
    ("Why was Array.prototype.flatten renamed to flat?", "2018", "flatten"),
    ("Why is it called globalThis and not global?", "2019", "globalthis"),
    ("Why was Records and Tuples withdrawn?", "2025", "withdrawing records"),
    ("Why did import assertions change from assert to with?", "2023", "import assertions"),
    ("Why was Array.prototype.item renamed to at?", "2020", "item()"),
    ("Why was Object.observe withdrawn?", "2015", "object.observe"),
    ("Why was contains renamed to includes?", "2014", "contains"),
    ("Why do private fields use the # sigil?", "2016", "sigil"),
    ("Why were Hack pipes chosen over F# pipes?", "2021", "pipeline"),
    ("Why was SIMD.js dropped?", "2017", "simd"),
    ("Why was Math.sum renamed sumPrecise?", "2024", "math.sum"),
    ("Why were custom calendars removed from Temporal?", "2024", "scope reduction"),
    ("Why does `??` need parentheses when mixed with `||`?", "2019", "nullish"),
    ("Why was cleanupSome removed from FinalizationRegistry?", "2023", "cleanupsome"),
    ("Why is the constructor property of Iterator.prototype an accessor?", "2023", "iterator help"),
    ("What happened to cancelable promises?", "2016", "cancelable"),
    ("Why does unary minus before ** throw a syntax error?", "2015", "exponentiation"),
    ("Why was stage 2.7 added?", "2023", "new stage"),
    ("Why does RegExp.escape escape the first character?", "2024", "regexp.escape"),
    ("Why can't registered symbols be WeakMap keys?", "2022", "weakmap keys"),
)
CHANGELOG = {"from": "es2023", "to": "es2025", "tag": "Normative"}


def measure(bench: Bench) -> Iterator[Row]:
    notes, upstream = (bench.options[flag] for flag in OPTIONS)
    if not (notes and upstream):
        return
    checkout = bench.scratch / "home/vendor/notes"
    _git(bench.scratch, "clone", "-q", "--shared", "--no-checkout", Path(notes).resolve(), checkout)
    _git(checkout, "sparse-checkout", "set", "--no-cone", "/meetings/**/*.md")
    _git(checkout, "checkout", "-q", "--detach", "HEAD~20")
    bench.online(upstream)
    bench.run("fetch", "262", "--edition=es2023", "--edition=es2025", "--history")
    bench.run("fetch", "proposals")
    with bench.ours() as ours:
        search = functools.partial(ours.ask, "notes_search", {"query": "decimal"})
        ours.ask("proposal_list", {"limit": 0})
        before = megabytes([bench.daemon()])
        yield Row(
            work="First search: building the index", ours=timed(search) / 1000, unit="s", bound=15
        )
        _git(checkout, "checkout", "-q", "origin/HEAD")
        yield Row(work="The search after a pull of 20 commits", ours=timed(search) / 1000, unit="s")
        yield from _questions(ours)
        yield Row(
            work="Memory that the notes add", ours=megabytes([bench.daemon()]) - before, unit="MB"
        )
        first = timed(lambda: ours.ask("spec_history", CHANGELOG))
        yield Row(work="First changelog, es2023 to es2025", ours=first / 1000, unit="s")
        yield from _lookups(ours)


def _git(folder: Path, *arguments: str | Path) -> None:
    subprocess.run(["git", "-C", folder, *arguments], check=True)


def _questions(ours: Client) -> Iterator[Row]:
    asks = [functools.partial(ours.ask, "notes_search", {"query": q}) for q, _, _ in QUESTIONS]
    answered = [
        [
            item["date"].startswith(year) and title in item["title"].lower()
            for item in ask()["items"]
        ]
        for ask, (_, year, title) in zip(asks, QUESTIONS, strict=True)
    ]
    for hits, most in (("the first hit", 1), ("the first five", 5)):
        missed = sum(not any(each[:most]) for each in answered)
        yield Row(work=f"Of {len(asks)} questions, not answered by {hits}", ours=missed, unit="")
    times = sorted(race(*asks, rounds=15, warm=2))
    yield Row(work="A question: median", ours=times[len(times) // 2], bound=10)
    yield Row(work="A question: the slowest", ours=times[-1], bound=10)


def _lookups(ours: Client) -> Iterator[Row]:
    item = ours.ask("notes_search", {"query": QUESTIONS[0][0]})["items"][0]["id"]
    for work, tool, arguments in (
        ("A proposal's items", "notes_search", {"proposal": "temporal"}),
        ("An item's discussion", "notes_search", {"id": item}),
        ("proposal_get, with conclusions", "proposal_get", {"name": "temporal"}),
        ("The changelog", "spec_history", CHANGELOG),
        ("A history with callees", "spec_history", {"id": "Promise.try", "depth": 2}),
    ):
        ask = functools.partial(ours.ask, tool, arguments)
        mine, floor = race(ask, empty_call(ours), rounds=40, warm=3)
        yield Row(work=work, ours=mine, floor=floor, bound=10)
