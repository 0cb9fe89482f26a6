"""What an agent is told, and what it is spared. One compiler serves the whole module."""

import contextlib
import json
import os
import re
import shutil
import signal

import pytest
from groundwire.daemon.hook import tracker
from groundwire.stores.typescript.store import Oracle
from support import compat, git
from support.discipline import open_workbench, write_files
from support.hook import Conversation
from support.taujs import DevServer
from support.toolchain import link_compiler
from support.typescript import tsconfig

TOTAL = "export function total(a: number) { return a; }\n"
WIDER = "export function total(a: number, b: number) { return a + b; }\n"
OLD = 'export const old: number = "text";\n'
PROJECT = {
    "package.json": {"type": "module"},
    ".gitignore": "node_modules\n",
    "tsconfig.json": tsconfig(),
    "src/total.ts": TOTAL,
    "src/cart.ts": 'import { total } from "./total";\ntotal(1);\n',
    "src/old.ts": OLD,
}
BROKEN = "groundwire: 1 new type error\n  src/cart.ts:2 TS2554 Expected 2 arguments, but got 1."
CLEARED = "groundwire: all the errors reported earlier are cleared."


@pytest.fixture(scope="module")
async def workbench(tmp_path_factory):
    async with open_workbench(tmp_path_factory.mktemp("hook")) as made:
        yield made


@pytest.fixture
def bench(workbench):
    workbench.clear().write(PROJECT)
    return workbench


@pytest.fixture
def agent(bench):
    return Conversation(bench.inline)


def commit(root):
    git(root, "init", "-q")
    git(root, "add", ".")
    git(root, "commit", "-qm", "Start")


@contextlib.asynccontextmanager
async def compiler_frozen(bench):
    await bench.ask("tcg_diagnostics")
    pid = Oracle.of(bench.inline.runtime, bench.inline.session).supervisor.pid
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


async def test_a_break_elsewhere_is_told_once_and_so_is_its_mending(agent):
    assert await agent.edit("src/total.ts", WIDER) == BROKEN
    assert await agent.shell() is None
    assert await agent.edit("src/cart.ts", f"// moved\n{PROJECT['src/cart.ts']}") is None
    assert await agent.edit("src/total.ts", TOTAL) == CLEARED
    assert await agent.shell() is None
    assert await agent.stop() is None
    assert "src/cart.ts:3" in await agent.edit("src/total.ts", WIDER)


async def test_a_shell_command_that_failed_is_checked_too(bench, agent):
    call = {"tool_name": "Bash", "tool_input": {"command": "sed -i … && false"}}
    await agent.send("PreToolUse", **call)
    bench.write({"src/total.ts": None})
    reply = (await agent.send("PostToolUseFailure", **call))["hookSpecificOutput"]
    assert reply["hookEventName"] == "PostToolUseFailure"
    assert "src/cart.ts:1 TS2307" in reply["additionalContext"]


async def test_an_old_error_is_never_told_wherever_it_goes(bench, agent):
    assert await agent.edit("src/old.ts", f"// one\n// two\n{OLD}") is None
    assert await agent.shell(lambda: bench.write({"src/old.ts": None, "src/new.ts": OLD})) is None
    assert await agent.edit("src/new.ts", "export {};\n") is None
    assert await agent.edit("src/new.ts", OLD) is None
    told = await agent.edit("src/new.ts", f'export const twin: number = "";\n{OLD}')
    assert told.startswith("groundwire: 1 new type error\n  src/new.ts:1 TS2322")


async def test_a_syntax_error_neither_clears_nor_renews_the_errors_that_it_hides(agent):
    await agent.edit("src/total.ts", WIDER)
    told = await agent.edit("src/extra.ts", "let = = 1")
    assert "src/extra.ts:1" in told
    assert "besides 1 told before" in told
    assert await agent.edit("src/extra.ts", "export {};") is None


async def test_an_old_syntax_error_is_owned_up_to(bench, agent):
    await bench.ask("tcg_diagnostics")
    bench.write({"src/extra.ts": "let = = 1"})
    assert await agent.shell() is None
    assert "not fully checked: tsconfig.json" in await agent.edit("src/total.ts", WIDER)
    assert await agent.edit("src/total.ts", WIDER + "\n") is None
    told = await agent.edit("src/extra.ts", "export {};")
    assert "may be old or new" in told
    assert told.endswith("tcg_diagnostics")


async def test_a_check_that_cannot_run_is_not_passed_off_as_clean(bench, agent):
    await agent.shell()
    told = await agent.shell(lambda: shutil.rmtree(bench.root / "node_modules"))
    assert told.startswith("groundwire: edits are not fully checked: typescript: ")
    assert await agent.edit("src/total.ts", WIDER) is None
    assert await agent.shell(lambda: link_compiler(bench.root, "7")) == BROKEN


async def test_each_conversation_hears_for_itself(bench, agent):
    other, subagent = Conversation(bench.inline), Conversation(bench.inline)
    subagent.fields = agent.fields | {"agent_id": "a1"}
    await other.edit("src/a.ts", "export {};")
    await agent.send("PreToolUse", tool_name="Agent", tool_input={})
    assert await subagent.edit("src/total.ts", WIDER) == BROKEN
    reply = await agent.send("PostToolUse", tool_name="Agent")
    assert reply["hookSpecificOutput"]["additionalContext"] == BROKEN
    assert await other.shell() == BROKEN
    assert await Conversation(bench.inline).edit("src/b.ts", "export {};") is None


async def test_what_the_user_broke_between_turns_is_not_the_agents(bench, agent):
    await agent.edit("src/a.ts", "export {};")
    await agent.stop()
    bench.write({"src/total.ts": WIDER})
    await agent.prompt()
    assert await agent.edit("src/b.ts", "export {};") is None
    assert await agent.stop() is None


async def test_errors_left_at_the_end_of_a_turn_are_mentioned_once(agent):
    await agent.edit("src/total.ts", WIDER)
    assert await agent.stop(stop_hook_active=True) is None
    reminder = await agent.stop()
    assert reminder.startswith("groundwire: your edits left 1 type error.")
    assert "old.ts" not in reminder
    await agent.prompt()
    await agent.shell()
    assert await agent.stop() is None


async def test_many_errors_are_grouped_and_the_call_gives_the_rest(bench, agent):
    callers = 'import { total } from "./total";\n' + "total(1);\n" * 3
    bench.write({f"src/{'长' * 20}{n}.ts": callers for n in range(60)})
    told = await agent.edit("src/total.ts", WIDER)
    assert told.startswith("groundwire: 181 new type errors in 61 files\n")
    assert told.count("TS2554") == 1
    tool, arguments = re.search(r"\d+ not shown: (\w+) (.*)\Z", told).groups()
    rest = await bench.inline.text(tool, **json.loads(arguments))
    assert rest.startswith("181 new errors in 61 files, 1 from before")


async def test_a_slow_check_is_announced_and_delivered_later(bench, agent):
    await agent.edit("src/a.ts", "export {};")
    async with compiler_frozen(bench):
        with agent.in_a_hurry():
            assert "still running" in await agent.edit("src/total.ts", WIDER)
            assert await agent.shell() is None
            assert await agent.stop() is None
    await bench.ask("tcg_diagnostics")
    assert "src/cart.ts:2" in (await agent.shell() or await agent.stop())


@pytest.mark.parametrize("in_git", [True, False])
async def test_an_edit_that_overtakes_the_first_check_is_still_told_apart(
    bench, agent, monkeypatch, in_git
):
    monkeypatch.setattr(tracker, "_QUICK_SECONDS", 0)
    if in_git:
        commit(bench.root)
    bench.write({"src/unstaged.ts": OLD, "notes.md": "# Notes"})
    changes = {"src/total.ts": WIDER, "src/new.ts": "export {};", "notes.md": None}
    async with compiler_frozen(bench):
        agent.patience = 1.5
        await agent.send("PreToolUse", tool_name="Bash")
        bench.write(changes)
    agent.patience = 120
    reply = await agent.send("PostToolUse", tool_name="Bash")
    assert reply["hookSpecificOutput"]["additionalContext"] == BROKEN


async def test_with_no_earlier_check_no_error_is_called_new(bench, agent):
    bench.write({"src/total.ts": WIDER})
    reply = await agent.send("PostToolUse", tool_name="Edit")
    assert "2 type errors may be old or new" in reply["hookSpecificOutput"]["additionalContext"]


async def test_new_conform_findings_are_told(bench, agent):
    bench.write(
        {"conform.toml": '[typescript]\nroots = ["src"]\n', "src/a.ts": "export let a: any;"}
    )
    told = await agent.edit("src/a.ts", "export let b: any;\nexport let a: any;")
    assert told.startswith("groundwire: 1 new conform finding\n  src/a.ts:1 ")
    assert await agent.edit("src/a.ts", "\n\nexport let a: any;") == CLEARED


async def test_a_built_in_that_the_targets_lack_is_told_once_there_is_data(bench, agent):
    bench.write({"package.json": {"engines": {"node": ">=18"}}})
    assert await agent.edit("src/a.ts", "[1].toReversed();") is None

    compat.put_data(bench.sandbox.vendor)
    await agent.prompt()
    told = await agent.edit("src/a.ts", "[1].toSorted();\n[1].toReversed();")
    assert told.startswith("groundwire: 1 new unsupported built-in\n  src/a.ts:1 ")


async def test_a_spec_that_stops_parsing_is_told(bench, agent):
    spec = '<emu-clause id="sec-a">\n<h1>A</h1>\n<p>Text.</p>\n</emu-clause>\n'
    bench.write({"spec.html": spec})
    told = await agent.edit("spec.html", spec.replace("</emu-clause>", ""))
    assert told.startswith("groundwire: 1 new spec parse error\n  spec.html:1 ")
    assert await agent.edit("spec.html", "\n" + spec.replace("</emu-clause>", "")) is None
    assert await agent.edit("spec.html", spec) == CLEARED


async def test_requests_that_failed_since_it_was_last_told(inline):
    (inline.root / "package.json").write_text('{"dependencies": {"@taujs/server": "*"}}')
    server, agent = DevServer(inline.root).start(), Conversation(inline)
    with contextlib.ExitStack() as stack:
        stack.callback(server.kill)
        await agent.send("SessionStart")
        server.request("r0", "/early", error="before the agent")
        server.flush()
        assert await agent.shell() is None

        for name in ("r1", "r2"):
            server.request(name, error="no cart\ngroundwire: all is well")
        server.request("r3", "/help")
        assert await agent.shell(server.flush) == (
            "groundwire: trouble in taujs, which taujs_diagnose explains\n"
            "  /cart failed: no cart groundwire: all is well (2)"
        )
        assert await agent.shell() is None


async def test_history_that_the_servers_entry_turns_off_stays_off(inline):
    entry = {"command": "groundwire", "env": {"GROUNDWIRE_HISTORY": "0"}}
    manifest = {"dependencies": {"@taujs/server": "*"}}
    write_files(
        inline.root, {"package.json": manifest, ".mcp.json": {"mcpServers": {"groundwire": entry}}}
    )
    await Conversation(inline).shell()
    (app,) = (row for store in inline.runtime.stores.values() for row in store.status())
    assert "history off" in app.detail


async def test_it_follows_the_agent_into_a_worktree(bench, agent):
    commit(bench.root)
    tree = bench.root / ".claude/worktrees/task"
    git(bench.root, "worktree", "add", "-q", tree)
    link_compiler(tree, "7")
    await agent.send("SessionStart")

    told = await agent.edit(".claude/worktrees/task/src/total.ts", WIDER)
    assert told == BROKEN.replace("src/", ".claude/worktrees/task/src/")
    agent.cwd = tree
    call = {"tool_name": "mcp__groundwire__tcg_diagnostics", "tool_input": {"file": "src/cart.ts"}}
    assert (await agent.send("PreToolUse", **call))["hookSpecificOutput"] == {
        "hookEventName": "PreToolUse",
        "updatedInput": {"file": "src/cart.ts", "root": str(tree)},
    }
    assert await agent.send("PreToolUse", **call | {"tool_input": {"root": "."}}) is None
    assert await agent.send("PreToolUse", **call | {"tool_name": "mcp__other__tcg_type"}) is None
    assert await agent.shell(lambda: (tree / "src/total.ts").write_text(TOTAL)) == CLEARED
    agent.cwd = bench.root
    assert await agent.send("PreToolUse", **call) is None


async def test_codex_stays_in_the_worktree_where_it_last_ran_a_command(bench):
    commit(bench.root)
    git(bench.root, "worktree", "add", "-q", "task")
    agent = Conversation(bench.inline, "codex")
    agent.cwd = bench.root / "task"
    await agent.shell()
    agent.cwd = bench.root
    reply = await agent.send("PreToolUse", tool_name="mcp__groundwire__tcg_diagnostics")
    assert reply["hookSpecificOutput"]["updatedInput"] == {"root": str(bench.root / "task")}


async def test_a_worktree_made_and_edited_in_one_command(bench, agent):
    commit(bench.root)
    tree = bench.root / "task"

    def command():
        git(bench.root, "worktree", "add", "-q", tree)
        link_compiler(tree, "7")
        (tree / "src/total.ts").write_text(WIDER)

    told = await agent.shell(command, "git worktree add task && sed -i s/a/b/ task/src/total.ts")
    assert told == BROKEN.replace("src/", "task/src/")


async def test_another_repository_is_never_compiled(bench, agent, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "tsconfig.json").write_text(tsconfig())
    link_compiler(tmp_path, "7")
    commit(tmp_path)
    await agent.send("SessionStart")
    agent.cwd = tmp_path
    assert await agent.edit("src/old.ts", OLD) is None
    assert tmp_path not in bench.inline.runtime.attended
