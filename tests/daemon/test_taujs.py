"""The taujs toolset through the real relay and daemon."""

import os
import re
import resource
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest
from groundwire.stores.taujs.history.archive import Archive
from support import eventually, write
from support.taujs import DevServer

PROMPTS = ["diagnose_broken_route", "hydration_mismatch", "add_streamed_route"]


@pytest.fixture
def server(sandbox):
    """A dev server that has not booted yet, in a project with no node_modules."""
    write(sandbox.project, {"package.json": '{"dependencies": {"@taujs/server": "*"}}'})
    made = DevServer(sandbox.project)
    yield made
    made.kill()


def on_disk(sandbox):
    """The request ids in the history's file, as another program would find them."""
    try:
        uri = f"{Archive.of(sandbox.home, sandbox.project).database.as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True)) as db:
            return {name for (name,) in db.execute("SELECT name FROM episodes")}
    except sqlite3.OperationalError:
        return set()


def test_recording_needs_no_client_and_survives_kill_9(sandbox, server):
    host = sandbox.attach()
    assert sum(name.startswith("taujs_") for name in host.tools()) == 12
    names = [prompt["name"] for prompt in host.request("prompts/list")["prompts"]]
    for name in (f"taujs_skill_{name}" for name in PROMPTS):
        assert name in names
        text = host.request("prompts/get", name=name)["messages"][0]["content"]["text"]
        assert set(re.findall(r"`(taujs_\w+)`", text)) <= set(host.tools())
    eventually(Archive.of(sandbox.home, sandbox.project).database.exists)
    host.close()

    server.start().fail("unasked", []).flush()
    eventually(lambda: "unasked" in on_disk(sandbox))
    shutil.rmtree(sandbox.project / "node_modules")
    server.start().fail("after-npm-ci", []).flush()
    eventually(lambda: "after-npm-ci" in on_disk(sandbox))

    host, daemon = sandbox.attach(), sandbox.status()["pid"]
    server.fail("shown", []).flush()
    assert host.ask("taujs_get_episode", requestId="shown")["stored"]
    os.kill(daemon, signal.SIGKILL)
    host.close()
    server.episodes.clear()
    server.flush()

    (sandbox.folder / "elsewhere").mkdir()
    sandbox.attach(root=sandbox.folder / "elsewhere")
    server.fail("resumed", []).flush()
    eventually(lambda: on_disk(sandbox) == {"unasked", "after-npm-ci", "shown", "resumed"})


def test_hosts_that_differ_on_history_each_get_their_own(sandbox, server):
    (sandbox.folder / "elsewhere").mkdir()
    sandbox.attach(root=sandbox.folder / "elsewhere")
    private = sandbox.attach(env={"GROUNDWIRE_HISTORY": "0"})
    server.start().fail("first", []).flush()
    assert not private.ask("taujs_get_episode", requestId="first")["stored"]
    assert not (sandbox.home / "history").exists()

    recorded = sandbox.attach()
    assert recorded.ask("taujs_get_episode", requestId="first")["stored"]
    clock = private.ask("changes")["clock"]
    server.fail("second", []).flush()
    assert not private.ask("taujs_get_episode", requestId="second")["stored"]
    eventually(lambda: "second" in on_disk(sandbox))
    events = private.ask("changes", since=clock)["events"]
    assert [event["details"]["requestId"] for event in events] == ["second"]

    recorded.close()
    archive = Archive.of(sandbox.home, sandbox.project)
    eventually(lambda: private.ask("taujs_overview") and archive.paused)
    server.fail("third", []).flush()
    assert private.ask("taujs_get_episode", requestId="third")["ok"]
    assert on_disk(sandbox) == {"first", "second"}


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs prlimit")
def test_a_full_disk_loses_no_answer(sandbox, server):
    host = sandbox.attach()
    server.start().fail("before", []).flush()
    assert host.ask("taujs_get_episode", requestId="before")["stored"]
    daemon = sandbox.status()["pid"]
    limits = resource.prlimit(daemon, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon, resource.RLIMIT_FSIZE, (1, limits[1]))
    for batch in range(2):
        for n in range(150):
            server.request(f"{batch}-{n}")
        server.flush()
        answer = host.ask("taujs_get_recent_episodes")
    assert (answer["episodes"]["total"], answer["history"]["unsaved"]) == (301, 300)
    assert "cannot be written" in answer["history"]["problem"]
    assert host.ask("taujs_get_episode", requestId="before")["stored"]
    assert not host.ask("taujs_get_episode", requestId="0-0")["stored"]
    resource.prlimit(daemon, resource.RLIMIT_FSIZE, limits)
    eventually(lambda: len(on_disk(sandbox)) == 301)


def test_the_demo_finds_the_line(sandbox):
    shown = sandbox.run("demo", "taujs", env={"COLUMNS": "200"})
    assert shown.returncode == 0, shown.stderr
    assert "src/server/seeds.ts:13: return { name, left" in shown.stdout
    assert "+ seed-swap:/print/:name" in shown.stdout
    assert "this URL has worked" in shown.stdout
