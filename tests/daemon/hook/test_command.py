"""`groundwire hook HOST` as each host runs it, and when things go wrong."""

import json
import os
import re
import signal
import subprocess
import sys

import pytest
from support import write
from support.host import Sandbox
from support.toolchain import installed

SPEC = '<emu-clause id="sec-a">\n<h1>A</h1>\n</emu-clause>\n'
GO_AHEAD = {"permission": "allow"}


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("it's a hook")) as made:
        write(made.project, {"spec.html": SPEC})
        made.attach().ask("clause_list", edition="local")  # A busy machine starts it slowly.
        yield made


def specific(reply):
    return reply["hookSpecificOutput"]["additionalContext"]


def reason(reply):
    assert reply["decision"] == "block"
    return reply["reason"]


PATCH = {"command": "*** Begin Patch\n*** Update File: spec.html\n*** End Patch"}
FILE = {"file_path": "spec.html"}
# The file, three events, a call that edits, and where the two replies hold their text.
HOSTS = {
    "claude-code": (
        ".claude/settings.json",
        ("PreToolUse", "PostToolUse", "Stop"),
        ("Edit", FILE),
        (specific, specific),
    ),
    "codex": (
        ".codex/hooks.json",
        ("PreToolUse", "PostToolUse", "Stop"),
        ("apply_patch", PATCH),
        (specific, reason),
    ),
    "gemini-cli": (
        ".gemini/settings.json",
        ("BeforeTool", "AfterTool", "AfterAgent"),
        ("replace", FILE),
        (specific, reason),
    ),
    "cursor": (
        ".cursor/hooks.json",
        ("preToolUse", "postToolUse", "stop"),
        ("Write", FILE),
        (lambda reply: reply["additional_context"], lambda reply: reply["followup_message"]),
    ),
}


@pytest.mark.parametrize("host", HOSTS)
def test_the_installed_command_speaks_each_hosts_dialect(sandbox, host):
    file, (before, after, end), (tool, arguments), (told, reminded) = HOSTS[host]
    write(sandbox.project, {"spec.html": SPEC})
    assert sandbox.run("install", host).returncode == 0
    hooks = json.loads((sandbox.project / file).read_text())["hooks"]
    place = {"session_id": host, "cwd": str(sandbox.project)}
    if host == "cursor":
        place = {"conversation_id": host, "workspace_roots": [str(sandbox.project)]}

    def fire(event, **fields):
        (entry,) = hooks[event]
        assert not fields or re.search(entry["matcher"], tool)
        ran = subprocess.run(
            ["sh", "-c", entry.get("hooks", [entry])[0]["command"]],
            input=json.dumps({"hook_event_name": event, **place, **fields}, indent=1),
            cwd=sandbox.project,
            env=sandbox.env,
            capture_output=True,
            text=True,
        )
        assert (ran.returncode, ran.stderr) == (0, "")
        return json.loads(ran.stdout or "null")

    call = {"tool_name": tool, "tool_input": arguments}
    assert fire(before, **call) == (GO_AHEAD if host == "cursor" else None)
    write(sandbox.project, {"spec.html": SPEC.replace("</emu-clause>", "")})
    assert "1 new spec parse error" in told(fire(after, **call))
    assert fire(after, **call) is None
    assert "your edits left" in reminded(fire(end))
    assert fire(end) is None


def test_cursor_running_claude_codes_hook_is_let_through_and_told_nothing_twice(sandbox):
    message = {"hook_event_name": "preToolUse", "cursor_version": "3.2.16", "tool_name": "Write"}
    assert (
        json.loads(sandbox.run("hook", "claude-code", stdin=json.dumps(message)).stdout) == GO_AHEAD
    )
    message["hook_event_name"] = "postToolUse"
    assert sandbox.run("hook", "claude-code", stdin=json.dumps(message)).stdout == ""


EDIT = {"hook_event_name": "PostToolUse", "tool_name": "Edit"}


@pytest.mark.parametrize(
    ("host", "message", "complaint"),
    [
        ("codex", "", ""),
        ("codex", "not JSON", "not a host's message"),
        ("codex", "[" * 100_000, "not a host's message"),
        ("codex", '{"hook_event_name": "Later"}', ""),
        ("emacs", json.dumps(EDIT), "no hook for"),
        ("claude-code", json.dumps(EDIT | {"tool_input": {"file_path": "\0\ud800"}}), ""),
        ("claude-code", json.dumps(EDIT | {"cwd": "/no/such\0folder"}), "cannot exist"),
    ],
    ids=range(7),
)
def test_bad_input_never_fails_a_tool(sandbox, host, message, complaint):
    write(sandbox.project, {"spec.html": SPEC})
    ran = sandbox.run("hook", host, stdin=message)
    assert (ran.returncode, ran.stdout) == (0, "")
    assert complaint in ran.stderr
    assert "Traceback" not in ran.stderr + sandbox.run("logs").stdout


def test_a_home_that_cannot_be_made_never_fails_a_tool(sandbox):
    env = {"GROUNDWIRE_HOME": f"{os.devnull}/home"}
    ran = sandbox.run("hook", "codex", stdin=json.dumps(EDIT), env=env)
    assert (ran.returncode, ran.stdout) == (0, "")
    assert "did nothing" in ran.stderr


def test_a_frozen_daemon_is_given_up_on(sandbox):
    script = "from groundwire.daemon.hook import client as c; c._PATIENCE_SECONDS = .3; c.hook(%r)"

    def fire(host, event):
        message = json.dumps({"hook_event_name": event})
        argv = [sys.executable, "-P", "-c", script % host]
        output = subprocess.check_output(argv, input=message, text=True, env=sandbox.env)
        return json.loads(output or "null")

    daemon = sandbox.status()["pid"]
    os.kill(daemon, signal.SIGSTOP)
    try:
        assert fire("cursor", "preToolUse") == GO_AHEAD
        assert fire("codex", "Stop") is None
        for host, (_, (_, after, _), _, (told, _)) in HOSTS.items():
            assert "still running" in told(fire(host, after))
    finally:
        os.kill(daemon, signal.SIGCONT)


def test_the_demo_shows_a_break_and_its_mending(sandbox):
    installed("typescript-7")
    shown = sandbox.run("demo", "hook", env={"COLUMNS": "200"}).stdout
    assert shown.count("src/order.ts:7 TS2554") == 1
    assert "are cleared" in shown
