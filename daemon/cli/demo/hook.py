"""The scene of the hook: an agent is told what its edit broke, without asking."""

import json
import shutil
import subprocess

from ..client import RELAY
from .compiler import lend_compiler
from .stage import Stage

_HOOK = (*RELAY[:-1], "hook", "claude-code")


def play(stage: Stage) -> None:
    stage.title("The hook: what an edit broke, unasked")
    root = stage.workspace / "hooked"
    shutil.copytree(
        stage.workspace / "project", root, ignore=shutil.ignore_patterns("node_modules")
    )
    if not lend_compiler(stage, root.name):
        return

    def fire(event: str) -> str | None:
        message = json.dumps({"hook_event_name": event, "session_id": "demo", "tool_name": "Edit"})
        env = stage.env | {"CLAUDE_PROJECT_DIR": str(root)}
        reply = subprocess.check_output(_HOOK, input=message.encode(), cwd=root, env=env)
        return json.loads(reply)["hookSpecificOutput"]["additionalContext"] if reply else None

    def edit(file: str, old: str, new: str) -> None:
        fire("PreToolUse")
        stage.edit(f"{root.name}/{file}", old, new)
        told = fire("PostToolUse")
        stage.show(*(told or "(silence)").splitlines(), style="bold" if told else "dim")

    stage.say("A host runs `groundwire hook` around each edit, and hands the model what it says.")
    with stage.attach(root.name) as client:
        client.call("tcg_diagnostics", {})
    edit("src/menu.ts", "find(name: string)", "find(name: string, day: number)")

    stage.say("It says each thing once.")
    edit("src/menu.ts", "cents: 280", "cents: 290")

    stage.say("One line says when all is well again.")
    edit("src/order.ts", "find(name)", "find(name, 0)")
