"""`test262_run` beside test262-harness, on a seeded sample of the suite."""

import json
import os
import random
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import click
from groundwire.stores.test262.model import is_test, parse_entry

from .harness import Bench, Row

TITLE = "Running test262"
METHOD = """
    Both run the same 2,000 tests, drawn with seed 0, on the same Node and on every core. A test
    passes if it passes in each of its modes. test262-harness gives Node each test as a script in a
    `vm` context, where it cannot load a module, start an agent or, on Node 20, detach a buffer.
    Tests that do so are counted apart. It also fails a test that leaves a promise rejected, or that
    needs an ordinary global object. The command prints every test on which the two differ.
"""
OPTIONS = {
    "test262": "A git checkout of tc39/test262. It is cloned, and not changed.",
    "test262-harness": "The `test262-harness` command",
}

_SAMPLE = 2000


def measure(bench: Bench) -> Iterator[Row]:
    test262, command = (bench.options[flag] for flag in OPTIONS)
    if not test262 or not command:
        return
    suite = bench.scratch / "home/vendor/test262"
    tests = _sample(Path(test262), suite)
    with bench.ours() as client:
        client.ask("test262_search", {"path": "test", "limit": 0})
        began = time.perf_counter()
        answer, _ = client.call("test262_run", {"path": "test"})
        seconds = time.perf_counter() - began
        failures, skips = list(answer["failures"]), list(answer["skips"])
        while cursor := answer.get("next_cursor"):
            answer, _ = client.call("test262_run", {"cursor": cursor})
            failures += answer.get("failures", [])
            skips += answer.get("skips", [])
    ours = {failure["path"]: failure["message"] for failure in failures}
    skipped = {path for skip in skips for path in skip["paths"]}

    began = time.perf_counter()
    theirs = _failures_of_harness(bench, command, suite)
    other = time.perf_counter() - began
    against = "test262-harness"
    yield Row(work="Running them", ours=seconds, other=other, unit="s", against=against, target=5)

    differing = sorted((ours.keys() ^ theirs.keys()) - skipped)
    for path in differing:
        click.echo(f"{path}\n  ours: {ours.get(path)}\n  theirs: {theirs.get(path)}", err=True)
    apart = {path for path in tests if _is_beyond_the_harness(suite / path)}
    for work, count, bound in (
        ("Tests that fail here and pass there", len(ours.keys() - theirs.keys()), 0),
        (
            "Tests that it can run, and that pass only here",
            len(set(differing) - ours.keys() - apart),
            None,
        ),
        (f"The same, of {len(apart)} that it cannot", len(apart & set(differing)), None),
        ("Tests that fail in both", len(ours.keys() & theirs.keys()), None),
        ("Tests that are skipped here", len(skipped), None),
    ):
        yield Row(work=work, ours=count, unit="", bound=bound)


def _sample(checkout: Path, suite: Path) -> list[str]:
    """Make a checkout that lacks the other tests."""
    subprocess.run(["git", "clone", "-q", "--shared", checkout, suite], check=True)
    files = (file.relative_to(suite).as_posix() for file in suite.glob("test/**/*.js"))
    every = sorted(filter(is_test, files))
    sample = random.Random(0).sample(every, _SAMPLE)
    for path in set(every) - set(sample):
        (suite / path).unlink()
    shutil.rmtree(suite / ".git")
    return sample


def _is_beyond_the_harness(test: Path) -> bool:
    source = test.read_text("utf-8")
    entry = parse_entry(test.name, source)
    needs = {*entry.flags, *entry.features, *entry.includes}
    return "$262.agent" in source or bool(
        needs & {"module", "dynamic-import", "detachArrayBuffer.js"}
    )


def _failures_of_harness(bench: Bench, command: str, suite: Path) -> dict[str, str]:
    argv = [
        command,
        "--host-type=node",
        f"--host-path={shutil.which('node')}",
        f"--threads={os.cpu_count()}",
        "--reporter=json",
        "--reporter-keys=file,result",
        "test/**/*.js",
    ]
    done = subprocess.run(argv, cwd=suite, env=bench.env, capture_output=True, check=True)
    failed = (each for each in json.loads(done.stdout) if not each["result"]["pass"])
    return {each["file"]: each["result"].get("message", "") for each in failed}
