"""Running some tests on the host's Node, in a few processes at once."""

import os
from collections import deque
from collections.abc import Sequence

import anyio
from msgspec import Struct

from ..base.worker import Progress
from .engine import Engine, Setup, Thrown, open_engine
from .model import Entry
from .scenarios import Mode, scenarios_of, why_not_runnable

RUN_SECONDS = 600

_MOST_ENGINES = 8
# Starting a process costs about as much as this many tests.
_TESTS_PER_ENGINE = 25


class Failed(Struct, frozen=True):
    thrown: Thrown
    only_in: Mode | None
    """Where it passes in its other mode."""


class Run(Struct):
    """The tests, by their paths. One that is in none of these was not reached in time."""

    version: str = ""
    passed: set[str] = set()
    failed: dict[str, Failed] = {}
    skipped: dict[str, str] = {}
    """With the cause."""

    @property
    def finished(self) -> int:
        return len(self.passed) + len(self.failed) + len(self.skipped)


async def run_tests(tests: Sequence[Entry], setup: Setup, progress: Progress) -> Run:
    run = Run(skipped={test.path: cause for test in tests if (cause := why_not_runnable(test))})
    waiting = deque(test for test in tests if test.path not in run.skipped)

    async def work(engine: Engine) -> None:
        while waiting and not engine.is_spent:
            await _run_one(engine, waiting.popleft(), run)
            progress(f"Running test262, {len(run.failed):,} failed", run.finished, len(tests))

    async def work_in_new_engines() -> None:
        while waiting:
            async with open_engine(setup) as engine:
                await work(engine)

    engines = min(os.cpu_count() or 1, _MOST_ENGINES, 1 + len(waiting) // _TESTS_PER_ENGINE)
    with anyio.move_on_after(RUN_SECONDS):
        async with anyio.create_task_group() as tasks:
            # The others wait until this one has shown that the prelude loads.
            async with open_engine(setup) as first:
                run.version = first.version
                for _ in range(engines - 1):
                    tasks.start_soon(work_in_new_engines)
                await work(first)
            await work_in_new_engines()
    return run


async def _run_one(engine: Engine, test: Entry, run: Run) -> None:
    failures: dict[Mode, Thrown] = {}
    passes = False
    for scenario in scenarios_of(test):
        outcome = await engine.run(scenario)
        if outcome.skipped:
            run.skipped[test.path] = outcome.skipped
            return
        if outcome.failure:
            failures[scenario.mode] = outcome.failure
        else:
            passes = True
        if engine.is_lost:
            break
    if failures:
        mode, thrown = next(iter(failures.items()))
        run.failed[test.path] = Failed(thrown, mode if passes else None)
    else:
        run.passed.add(test.path)
