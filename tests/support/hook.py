"""An agent in Claude Code, as the daemon's end of the hook meets it, in the test's own process."""

import contextlib
import json
import time
import uuid

from groundwire.daemon.hook.service import answer_hook

from .discipline import write_files


class Conversation:
    """Each method gives the text that reached the model, or None."""

    def __init__(self, inline, host="claude-code"):
        self.inline = inline
        self.host = host
        self.cwd = inline.root
        self.patience = 120
        self.fields = {"session_id": str(uuid.uuid4())}

    async def send(self, event, **fields):
        message = {"hook_event_name": event, "cwd": str(self.cwd), **self.fields, **fields}
        flags = [f"host={self.host}", f"gone_at={time.time() + self.patience}"]
        env = map("=".join, self.inline.sandbox.env.items())
        hello = "\0".join([str(self.inline.root), "2", *flags, *env]).encode().hex().encode()
        reply = await answer_hook(self.inline.runtime, hello, json.dumps(message).encode())
        assert len(reply) < 1500
        return json.loads(reply) if reply else None

    async def tool(self, name, arguments, effect=lambda: None):
        assert await self.send("PreToolUse", tool_name=name, tool_input=arguments) is None
        effect()
        reply = await self.send("PostToolUse", tool_name=name, tool_input=arguments)
        return reply and reply["hookSpecificOutput"]["additionalContext"]

    async def edit(self, file, text):
        path = self.cwd / file
        arguments = {"file_path": str(path)}
        return await self.tool("Write", arguments, lambda: write_files(self.cwd, {file: text}))

    async def shell(self, effect=lambda: None, command="make"):
        return await self.tool("Bash", {"command": command}, effect)

    async def prompt(self):
        return await self.send("UserPromptSubmit", prompt="go on")

    async def stop(self, **fields):
        reply = await self.send("Stop", **fields)
        return reply and reply["hookSpecificOutput"]["additionalContext"]

    @contextlib.contextmanager
    def in_a_hurry(self):
        patience, self.patience = self.patience, 0.5
        yield
        self.patience = patience
