"""What a model is really sent in each host. `make hosts` runs this. No daemon runs at the start."""

import os
import shutil
from pathlib import Path

import psutil
import pytest
from support import CHECKOUT, git
from support.real_hosts import ClaudeCode, Codex, CodexInCodeMode, GeminiCli
from support.toolchain import link_compiler, modern_path

MODULES = os.environ.get("HOSTS_MODULES")
pytestmark = [
    pytest.mark.skipif(not MODULES, reason="`make hosts` runs the real hosts"),
    pytest.mark.timeout(1200),
]

OLD, NEW = "  total(): number {", "  total(discount: number): number {"
BROKEN = "src/receipt.ts:5 TS2554 Expected 1 arguments, but got 0."


def name_of(kind):
    return kind.__name__


@pytest.fixture(params=[ClaudeCode, Codex, CodexInCodeMode, GeminiCli], ids=name_of)
def host(request, sandbox):
    """In the example project, which has one error from before."""
    reachable = {name for name, state in psutil.net_if_stats().items() if state.isup}
    assert reachable == {"lo"}, "hosts are run only where loopback is the whole network"
    project = sandbox.project
    shutil.copytree(CHECKOUT / "contrib/example/project", project, dirs_exist_ok=True)
    (project / "src/old.ts").write_text('export const old: number = "";\n')
    git(project, "init", "-q")
    git(project, "add", ".")
    git(project, "commit", "-qm", "Start")
    link_compiler(project, "7")
    Path(sandbox.env["HOME"]).mkdir()
    sandbox.env["PATH"] = modern_path()
    return request.param(Path(MODULES), sandbox)


def install(host, *options):
    assert host.sandbox.run("install", host.name, *options).returncode == 0


def test_tools_at_once_an_answer_in_text_and_a_break_told_unasked(host):
    install(host)
    order = host.sandbox.project / "src/order.ts"
    first, answered, *_, edited, mended, broken_again, reminded = host.play(
        host.ask("tcg_type", file="src/receipt.ts", symbol="order.total"),
        *host.edit(order, OLD, NEW),
        host.shell("sed -i 's/order.total()/order.total(0)/' src/receipt.ts"),
        host.shell("sed -i 's/order.total(0)/order.total()/' src/receipt.ts && false"),
    )
    assert "tcg_diagnostics" in first
    assert "The price of the order, in cents." in answered
    assert "[typescript 7" in answered
    assert f"groundwire: 1 new type error\n  {BROKEN}" in edited
    assert "all the errors reported earlier are cleared" in mended
    assert broken_again.count(BROKEN) == 2
    assert "your edits left 1 type error" in reminded
    assert "old.ts:1" not in reminded


def test_the_hook_and_the_tools_follow_the_agent_into_a_worktree(host):
    install(host)
    tree = host.sandbox.project / "trees/task"
    git(host.sandbox.project, "worktree", "add", "-q", tree)
    link_compiler(tree, "7")
    *_, edited, answered, _ = host.play(
        *host.edit(tree / "src/order.ts", OLD, NEW),
        host.ask("tcg_type", file="src/menu.ts", symbol="find"),
        host.ask("tcg_diagnostics"),
    )
    assert f"trees/task/{BROKEN}" in edited
    assert "2 errors in 2 files" in answered


@pytest.mark.parametrize("host", [ClaudeCode, Codex], indirect=True, ids=name_of)
def test_filling_in_the_root_skips_no_approval(host):
    """Headless, Gemini CLI does not offer a tool that it would ask about."""
    install(host)
    host.asks_before_our_tools = True
    tree = host.sandbox.project / "trees/task"
    git(host.sandbox.project, "worktree", "add", "-q", tree)
    link_compiler(tree, "7")
    *_, edited, refused, _ = host.play(
        *host.edit(tree / "src/order.ts", OLD, NEW), host.ask("tcg_diagnostics")
    )
    assert BROKEN in edited
    assert "haven't granted" in refused or "approval is unavailable" in refused
    assert "[typescript" not in refused


def test_a_missing_groundwire_stops_neither_the_host_nor_an_edit(host):
    install(host, "--command", host.sandbox.folder / "gone/groundwire")
    order = host.sandbox.project / "src/order.ts"
    host.play(*host.edit(order, OLD, NEW))
    assert NEW in order.read_text()


@pytest.mark.parametrize("host", [Codex], indirect=True, ids=name_of)
def test_the_tools_are_there_on_the_first_turn_20_times_of_20(host):
    """With no hook, whose wait would hide a slow handshake, and nothing that Codex has kept."""
    install(host, "--no-hook")
    listed = []
    for _ in range(20):
        listed.append("tcg_diagnostics" in host.play()[0])
        host.sandbox.run("stop")
        shutil.rmtree(host.home)
        shutil.rmtree(host.sandbox.home, ignore_errors=True)
    assert listed == [True] * 20
