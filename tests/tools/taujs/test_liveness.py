"""Which boots are live, and which files may be read."""

import os
import shutil
import time

import pytest
from support import write
from support.taujs import LONGEST_TEST, route

LONG_AGO = "2020-01-01T00:00:00.000Z"


def ids(answer):
    return [row["requestId"] for row in answer["episodes"]["items"]]


def remark(**changes):
    return lambda server: server.write("dev.json", server.marker | changes)


def reuse_pid(server):
    """The marker of a server that ended long before this process began."""
    remark(startedAt=LONG_AGO)(server)
    server.touch(ago=3600)


def leave_zombie(server):
    server.process.kill()
    os.waitid(os.P_PID, server.process.pid, os.WEXITED | os.WNOWAIT)


ENDINGS = [
    ("B", lambda server: server.kill(), "dead_pid"),
    ("E", lambda server: server.kill(), "dead_pid"),
    pytest.param(
        "B",
        leave_zombie,
        "dead_pid",
        marks=pytest.mark.skipif(not hasattr(os, "waitid"), reason="no waitid"),
    ),
    ("B", lambda server: server.close(), "no_dev_json"),
    ("E", lambda server: server.close(), "closed"),
    ("C", lambda server: server.touch(ago=11), "heartbeat_expired"),
    ("E", lambda server: server.touch(ago=11), "heartbeat_expired"),
    ("B", reuse_pid, "pid_reused"),
    ("B", remark(pid=0), "dev_json_invalid"),
    ("B", remark(pid=-1), "dev_json_invalid"),
    ("B", remark(pid="12"), "dev_json_invalid"),
    ("B", remark(pid=2**70), "dev_json_invalid"),
    ("B", remark(bootId=""), "dev_json_invalid"),
    ("E", remark(state="paused"), "dev_json_invalid"),
    ("E", remark(state=None), "dev_json_invalid"),
    ("B", lambda server: server.write("dev.json", {"pid": os.getpid()}), "dev_json_invalid"),
    ("B", lambda server: server.write("dev.json", '{"bootId": "x'), "dev_json_invalid"),
]


@pytest.mark.parametrize(("generation", "end", "reason"), ENDINGS)
async def test_a_boot_that_is_not_live_is_stale_at_once(inline, boot, generation, end, reason):
    server = boot(generation).fail("r1", []).flush()
    assert ids(await inline.ask("taujs_get_recent_episodes")) == ["r1"]
    end(server)
    refusal = await inline.refused("taujs_get_recent_episodes")
    assert (refusal["reason"], refusal["staleReason"]) == ("no_active_dev_boot", reason)
    assert 'boot: "previous"' in refusal["message"]
    report = await inline.ask("taujs_doctor")
    assert (report["mode"], report["staleReason"]) == ("stale", reason)
    assert report["warnings"]["totals"] == {"warn": 1}
    assert "items" not in report["failedEpisodes"]
    past = await inline.ask("taujs_get_recent_episodes", boot="previous")
    assert (ids(past), past["freshness"][0]["state"]) == (["r1"], "stale")
    assert server.id in past["staleness"]


async def test_a_server_with_no_heartbeat_is_live_by_its_start_time(inline, boot):
    boot("B").touch(ago=3600)
    assert (await inline.ask("taujs_overview"))["mode"] == "active"


async def test_a_heartbeat_expires_with_no_file_changing(inline, boot, monkeypatch):
    server = boot("E")
    assert (await inline.ask("taujs_overview"))["mode"] == "active"
    later = time.time() + LONGEST_TEST + 11
    monkeypatch.setattr(time, "time", lambda: later)
    assert (await inline.ask("taujs_overview"))["mode"] == "stale"
    server.touch()
    assert (await inline.ask("taujs_overview"))["mode"] == "active"


async def test_boot_chooses_among_several_live_servers(inline, boot):
    one, two = (boot("E", [route(f"/{name}")]).fail(name, []).flush() for name in ("one", "two"))
    for tool in ("taujs_overview", "taujs_doctor", "taujs_get_recent_episodes", "taujs_diagnose"):
        refusal = await inline.refused(tool)
        assert refusal["reason"] == "multiple_active_boots"
        assert {row["pid"] for row in refusal["boots"]} == {one.process.pid, two.process.pid}
    chosen = await inline.ask("taujs_get_recent_episodes", boot=one.id[:8])
    assert (ids(chosen), chosen["freshness"][0]["state"]) == (["one"], "live")
    assert (await inline.ask("taujs_get_route", path="/two", boot=two.id))["routes"]
    assert (await inline.refused("taujs_overview", boot="nope"))["reason"] == "unknown_boot"
    two.close()
    assert (await inline.ask("taujs_overview"))["bootId"] == one.id


async def test_a_displaced_server_gets_its_ring_back_with_history_off(inline, boot):
    inline.sandbox.env["GROUNDWIRE_HISTORY"] = "0"
    first = boot().fail("a1", []).flush()
    await inline.ask("taujs_overview")
    boot()
    await inline.ask("taujs_overview")
    first.fail("a2", []).flush()
    assert ids(await inline.ask("taujs_get_recent_episodes", boot=first.id)) == ["a2", "a1"]


async def test_two_servers_in_the_root_layout_keep_their_own_requests(inline, boot):
    first = boot(routes=[route("/first")]).fail("a1", []).flush()
    await inline.ask("taujs_overview")
    second = boot(routes=[route("/second")]).fail("b1", []).flush()
    await inline.ask("taujs_overview")
    first.fail("a2", []).flush()
    marked = await inline.ask("taujs_get_recent_episodes")
    assert (ids(marked), marked["otherLiveBoots"]) == (["b1"], [first.id])
    assert ids(await inline.ask("taujs_get_recent_episodes", boot=first.id)) == ["a2", "a1"]
    assert (await inline.ask("taujs_get_route", path="/first", boot=first.id))["routes"]
    first.close()  # This removes the second server's marker.
    first.kill()
    left = await inline.ask("taujs_get_recent_episodes")
    assert (ids(left), left["bootId"]) == (["b1"], second.id)


@pytest.mark.parametrize("generation", ["B", "E"])
async def test_a_server_that_writes_on_after_npm_ci_is_live_again(inline, boot, generation):
    server = boot(generation).fail("r1", []).flush()
    await inline.ask("taujs_overview")
    shutil.rmtree(inline.root / "node_modules")
    assert (await inline.refused("taujs_get_recent_episodes"))["staleReason"] == "no_dev_json"
    server.fail("r2", []).flush()
    assert ids(await inline.ask("taujs_get_recent_episodes")) == ["r2", "r1"]
    assert (await inline.ask("taujs_overview"))["routeCount"] == 5
    server.kill()
    await inline.refused("taujs_get_recent_episodes")


async def test_the_last_lines_of_a_closing_server_do_not_revive_it(inline, boot):
    server = boot()
    await inline.ask("taujs_overview")
    server.fail("last", []).flush().close()
    assert (await inline.ask("taujs_overview"))["mode"] == "stale"


async def test_root_files_are_ignored_beside_a_boots_folder(inline, boot):
    boot("D", [route("/root")])
    boot("E", [route("/folder")]).kill()
    answer = await inline.ask("taujs_list_routes")
    assert [row["path"] for row in answer["routes"]["items"]] == ["/folder"]


async def test_inconsistent_folders_are_refused_or_skipped(inline, boot):
    moved = boot("E")
    moved.folder.rename(moved.folder.with_name("other"))
    refusal = await inline.refused("taujs_overview")
    assert refusal["reason"] == "substrate_inconsistent"
    assert refusal["folders"] == [{"folder": "other", "devBootId": moved.id}]
    sound = boot("E")
    assert (await inline.ask("taujs_overview"))["bootId"] == sound.id
    for change in ({"bootId": moved.id}, {"source": "build"}):
        sound.write("graph.json", sound.graph | change)
        assert (await inline.refused("taujs_overview"))["reason"] == "substrate_inconsistent"


async def test_the_paths_in_the_marker_are_never_followed(inline, boot, sandbox):
    server = boot().fail("ours", []).flush()
    elsewhere = boot(project=sandbox.folder / "elsewhere").fail("theirs", []).flush()
    remark(episodes=str(elsewhere.episodes_file), graph="/gone/node_modules/.taujs/graph.json")(
        server
    )
    assert ids(await inline.ask("taujs_get_recent_episodes")) == ["ours"]


@pytest.mark.parametrize("kind", ["link", "pipe", "directory"])
async def test_only_a_regular_file_in_the_folder_is_read(inline, boot, sandbox, kind):
    server = boot().fail("r1", []).flush()
    write(sandbox.folder, {"outside.ndjson": server.episodes_file.read_text()})
    server.episodes_file.unlink()
    make = {
        "link": lambda path: path.symlink_to(sandbox.folder / "outside.ndjson"),
        "pipe": os.mkfifo,
        "directory": os.mkdir,
    }
    make[kind](server.episodes_file)
    assert (await inline.refused("taujs_get_recent_episodes"))["reason"] == "substrate_unreadable"
    if kind == "link":
        server.flush()
        assert ids(await inline.ask("taujs_get_recent_episodes")) == ["r1"]


async def test_previous_is_the_last_boot_that_has_ended(inline, boot):
    assert (await inline.refused("taujs_doctor", boot="previous"))["reason"] == "unknown_boot"
    for name in ("first", "second", "third"):
        server = boot().fail(name, []).flush()
        await inline.ask("taujs_overview")
        if name != "third":
            server.kill()
    assert ids(await inline.ask("taujs_get_recent_episodes", boot="previous")) == ["second"]
    elsewhere = await inline.refused("taujs_get_episode", requestId="first", boot="previous")
    assert "Another boot has one" in elsewhere["message"]
