"""One Node process that runs scenarios, each in a fresh realm. `runner/` is its program."""

import contextlib
from collections.abc import AsyncGenerator, Mapping
from pathlib import Path

import anyio
import msgspec

from ..base.json_lines import Crashed, JsonLines, open_json_lines
from ..base.node import find_node
from ..base.refusal import Refusal
from .scenarios import Scenario

TEST_SECONDS = 10

_MAIN = Path(__file__).with_name("runner") / "main.mjs"
_FLAGS = ("--experimental-vm-modules", "--expose-gc", "--no-warnings")
# Node frees few of the realms that have loaded a module.
_MOST_SCENARIOS = 1000


class Setup(msgspec.Struct, frozen=True):
    suite: Path
    prelude: Path | None
    env: Mapping[str, str]


class Thrown(msgspec.Struct, frozen=True):
    message: str
    line: int | None = None
    thrown_at: str | None = None


class Outcome(msgspec.Struct, frozen=True):
    """With no failure and no cause for skipping, it passed."""

    failure: Thrown | None = None
    skipped: str | None = None
    version: str | None = None
    """Node's, in the answer to the first request."""


class Engine:
    def __init__(self, process: JsonLines) -> None:
        self.version = ""
        self.is_lost = False
        """Whether a scenario hung or crashed it."""
        self._process = process
        self._asked = 0

    @property
    def is_spent(self) -> bool:
        return self.is_lost or self._asked >= _MOST_SCENARIOS

    async def run(self, scenario: Scenario | None) -> Outcome:
        """With no scenario, it only loads the prelude. That comes first."""
        self._asked += 1
        message = f"It did not finish in {TEST_SECONDS} s"
        with anyio.move_on_after(TEST_SECONDS):
            try:
                return await self._process.ask(scenario, Outcome)
            except Crashed as crash:
                message = f"Node crashed: {crash}"
        self.is_lost = True
        return Outcome(Thrown(message))


@contextlib.asynccontextmanager
async def open_engine(setup: Setup) -> AsyncGenerator[Engine]:
    argv = [find_node(setup.env), *_FLAGS, _MAIN, setup.suite, *filter(None, [setup.prelude])]
    async with open_json_lines(argv, cwd=setup.suite, env=setup.env) as process:
        engine = Engine(process)
        loaded = await engine.run(None)
        if thrown := loaded.failure:
            what = "The prelude does not load" if setup.prelude else "Node did not start"
            place = f" at {thrown.thrown_at}" if thrown.thrown_at else ""
            raise Refusal("run_failed", f"{what}{place}. {thrown.message}")
        engine.version = loaded.version or ""
        yield engine
