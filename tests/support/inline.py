"""Calling tools through the boundary in the test's own process: no daemon, so it is quick."""

import json
from contextlib import asynccontextmanager

from groundwire.daemon.settings import open_session
from groundwire.stores.base.limits import MAX_TEXT_BYTES
from groundwire.stores.base.runtime import open_runtime
from groundwire.tools.boundary import invoke
from groundwire.tools.call import Call
from groundwire.tools.declaration import Red
from groundwire.tools.registry import find_tool
from msgspec.structs import replace


class Inline:
    """`ask` expects a success and `refused` a failure; `call` gives either.

    The session is built from `sandbox.env` and `root` at each call, so tests may change both.
    """

    def __init__(self, runtime, sandbox):
        self.runtime = runtime
        self.sandbox = sandbox
        self.root = sandbox.project

    @property
    def session(self):
        return open_session(self.sandbox.env, str(self.root), str(self.root))

    async def outcome(self, tool, arguments):
        tool = find_tool(tool) if isinstance(tool, str) else tool
        outcome = await invoke(_also_rendered(tool), Call(self.runtime, self.session), arguments)
        answer = json.loads(outcome.text)
        assert answer.get("reason") != "internal_error", answer
        return answer, outcome.failed

    async def text(self, tool, /, **arguments):
        """The text form, of a success or a failure."""
        tool = find_tool(tool) if isinstance(tool, str) else tool
        call = Call(self.runtime, replace(self.session, form="text"))
        text = (await invoke(tool, call, arguments)).text
        assert "groundwire failed in" not in text, text
        assert len(text.encode()) <= MAX_TEXT_BYTES
        return text

    async def call(self, tool, /, **arguments):
        return (await self.outcome(tool, arguments))[0]

    async def ask(self, tool, /, **arguments):
        answer, failed = await self.outcome(tool, arguments)
        assert not failed, answer
        return answer

    async def refused(self, tool, /, **arguments):
        answer, failed = await self.outcome(tool, arguments)
        assert failed, answer
        return answer


def _also_rendered(tool):
    """Every answer that a test asks for as JSON must have a text too, or the call fails."""

    async def handler(call, arguments):
        answer = await tool.handler(call, arguments)
        is_red = isinstance(answer, Red)
        lines = [line.plain for line in tool.text(answer.answer if is_red else answer, arguments)]
        assert is_red or any(lines), f"{tool.name} has no text"
        return answer

    return replace(tool, handler=handler)


@asynccontextmanager
async def open_inline(sandbox, *, watching=True):
    settings = open_session(sandbox.env, str(sandbox.project)).settings
    async with open_runtime(settings, watching=watching) as runtime:
        yield Inline(runtime, sandbox)
