"""What is kept of an app's requests, and what happens when it cannot be."""

import os
import shutil
import sqlite3
import time

import pytest
from groundwire.stores.taujs.app import resume
from groundwire.stores.taujs.history import database as history
from groundwire.stores.taujs.history import retention
from groundwire.stores.taujs.history.archive import Archive
from support.inline import open_inline
from support.taujs import stored_bytes


@pytest.fixture
def archive(sandbox):
    return Archive.of(sandbox.home, sandbox.project)


async def serve(inline, server, names, **more):
    """Requests in batches that the server's ring can hold, each of which is looked at."""
    names = list(map(str, names))
    for start in range(0, len(names), 150):
        for name in names[start : start + 150]:
            server.request(name, **more)
            server.log(name, f"served {name}", level="warn")
        server.flush()
        await inline.call("taujs_overview")


async def recent(inline, **arguments):
    answer = await inline.ask("taujs_get_recent_episodes", **arguments)
    return answer["episodes"]["total"], answer["history"]


async def ask_anew(sandbox, tool="taujs_get_recent_episodes", **arguments):
    """One call in a runtime of its own, as after a restart."""
    async with open_inline(sandbox, watching=False) as inline:
        return await inline.call(tool, **arguments)


async def test_requests_outlive_the_ring_the_boot_and_the_process(sandbox, boot, archive):
    server = boot()
    async with open_inline(sandbox) as inline:
        await serve(inline, server, range(450))
        assert await recent(inline) == (450, {"state": "recording"})
        first = await inline.ask("taujs_get_episode", requestId="0")
        assert (first["membership"], first["stored"]) == ("not_in_episode_ring", True)
        assert [stamp["source"] for stamp in first["freshness"]] == ["boot", "history"]
        explained = await inline.ask("taujs_explain_route", path="/cart")
        assert [stamp["source"] for stamp in explained["freshness"]] == ["boot", "history"]
        server.kill()
        await inline.ask("taujs_overview")
        for path in (archive.folder, *archive.folder.iterdir()):
            assert path.stat().st_mode & 0o077 == 0, path
    shutil.rmtree(sandbox.project / "node_modules")
    logs = await ask_anew(sandbox, "taujs_get_episode_logs", requestId="0", boot="previous")
    assert [line["msg"] for line in logs["logs"]] == ["served 0"]
    assert (await ask_anew(sandbox, boot="previous"))["history"] == {"state": "recording"}
    assert (await ask_anew(sandbox, "taujs_overview"))["routeCount"] == 5


async def test_a_restart_files_nothing_twice(sandbox, boot):
    boot().fail("r1", []).flush()
    for _ in range(2):
        assert (await ask_anew(sandbox, "taujs_get_episode_logs", requestId="r1"))["logsTotal"] == 1
        assert (await ask_anew(sandbox))["episodes"]["total"] == 1


async def test_two_processes_share_one_history(sandbox, boot):
    server = boot()
    async with open_inline(sandbox) as one, open_inline(sandbox) as two:
        for batch in range(4):
            await serve((one, two)[batch % 2], server, range(batch * 100, batch * 100 + 100))
        assert await recent(one) == await recent(two) == (400, {"state": "recording"})


async def test_a_ring_that_turned_over_unseen_is_a_gap(inline, boot):
    server = boot()
    await serve(inline, server, ["seen"])
    for n in range(250):
        server.request(str(n))
    server.flush()
    total, recording = await recent(inline)
    after, before = server.episodes[0]["at"], server.episodes[51]["at"]
    assert total == 201
    assert recording["gaps"]["items"] == [
        {"of": "episodes", "after": after, "before": before, "cause": "not_seen"}
    ]


async def test_a_bad_line_does_not_hide_that_the_ring_turned_over(inline, boot):
    server = boot()
    await serve(inline, server, ["seen"])
    for n in range(250):
        server.request(str(n))
    server.episodes[-1] = None
    server.flush()
    assert (await recent(inline))[1]["gaps"]["items"][0]["cause"] == "not_seen"


async def test_a_boot_that_ended_unwatched_has_an_open_gap(sandbox, boot):
    server = boot().fail("seen", []).flush()
    await ask_anew(sandbox)
    server.fail("unseen", []).flush().kill()
    boot()
    (gap,) = (await ask_anew(sandbox, boot="previous"))["history"]["gaps"]["items"]
    assert gap == {"of": "episodes", "after": server.episodes[0]["at"], "cause": "not_seen"}


async def test_size_is_bounded_and_the_loss_is_stated(inline, boot, monkeypatch):
    monkeypatch.setattr(retention, "MAX_BYTES", 1_300_000)
    old = boot()
    await serve(inline, old, range(50))
    old.kill()
    await serve(inline, boot(), range(1500))
    total, recording = await recent(inline)
    assert 200 <= total < 1500
    assert recording["gaps"]["items"][0]["cause"] == "retention"
    assert (await inline.refused("taujs_doctor", boot=old.id))["reason"] == "unknown_boot"


async def test_age_is_bounded(sandbox, boot, monkeypatch):
    old = boot().fail("ancient-request", []).flush()
    await ask_anew(sandbox)
    old.kill()
    boot()
    assert (await ask_anew(sandbox, boot=old.id))["ok"]
    later = time.time() + 15 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    assert (await ask_anew(sandbox, boot=old.id))["reason"] == "unknown_boot"
    assert b"ancient-request" not in stored_bytes(sandbox.home)


async def test_a_dormant_history_expires_when_a_daemon_starts(sandbox, boot, archive):
    boot().fail("r1", []).flush()
    await ask_anew(sandbox)
    os.utime(archive.folder / "project", (1, 1))
    async with open_inline(sandbox) as inline:
        await resume(inline.runtime)
        assert not inline.runtime.stores
    assert not archive.database.exists()


async def test_with_history_off_only_the_files_answer(inline, boot, sandbox):
    sandbox.env["GROUNDWIRE_HISTORY"] = "0"
    server = boot()
    await serve(inline, server, range(300))
    total, recording = await recent(inline)
    assert (total, recording["state"]) == (200, "off")
    assert (await inline.ask("taujs_get_episode", requestId="299"))["stored"] is False
    server.kill()
    assert (await recent(inline, boot="previous"))[0] == 200
    boot()
    assert (await inline.refused("taujs_get_recent_episodes", boot="previous"))[
        "reason"
    ] == "history_off"
    assert not (sandbox.home / "history").exists()


async def test_turning_it_off_stops_a_recording_and_its_resumption(inline, boot, sandbox):
    server = boot()
    await serve(inline, server, ["before-off"])
    sandbox.env["GROUNDWIRE_HISTORY"] = "off"
    await inline.ask("taujs_overview")
    await serve(inline, server, ["after-off"])
    assert b"before-off" in stored_bytes(sandbox.home)
    assert b"after-off" not in stored_bytes(sandbox.home)
    del sandbox.env["GROUNDWIRE_HISTORY"]
    async with open_inline(sandbox) as restarted:
        await resume(restarted.runtime)
        assert not restarted.runtime.stores


async def test_erasing_under_a_running_daemon(inline, boot, sandbox):
    server = boot()
    await serve(inline, server, (f"early-{n}" for n in range(300)))
    (sandbox.project / "package.json").write_text("{}")
    assert f"{sandbox.project}  300 requests" in sandbox.run("history", "list").stdout
    assert sandbox.run("history", "erase").stdout == f"Erased the history of {sandbox.project}.\n"
    total, recording = await recent(inline)
    assert (total, recording["unsaved"]) == (200, 200)
    assert "erased" in [gap["cause"] for gap in recording["gaps"]["items"]]
    await serve(inline, server, ["afterwards"])
    assert (await inline.ask("taujs_get_episode", requestId="afterwards"))["stored"]
    assert b"early-" not in stored_bytes(sandbox.home)


async def test_erase_takes_one_project_or_all(sandbox, boot):
    other = sandbox.folder / "other"
    async with open_inline(sandbox, watching=False) as inline:
        for inline.root in (sandbox.project, other):
            await serve(inline, boot(project=inline.root), [f"in-{inline.root.name}"])
    shutil.rmtree(other)
    assert sandbox.run("history", "erase", "--root", other).returncode == 0
    assert b"in-other" not in stored_bytes(sandbox.home)
    assert b"in-project" in stored_bytes(sandbox.home)
    sandbox.run("history", "erase", "--all")
    assert stored_bytes(sandbox.home) == b""


def overwrite(path, start, length):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(b"\xa5" * length)


def strange_tables(path):
    with sqlite3.connect(path) as db:
        db.execute("ALTER TABLE episodes DROP COLUMN services")
    db.close()


HARMS = {
    "header": lambda path: overwrite(path, 0, 100),
    "pages": lambda path: overwrite(path, 8192, path.stat().st_size - 8192),
    "cut": lambda path: os.truncate(path, path.stat().st_size // 2),
    "tables": strange_tables,
}


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("checked_whole", [True, False])
async def test_a_damaged_file_is_set_aside_whole(
    sandbox, boot, archive, monkeypatch, harm, checked_whole
):
    if not checked_whole:
        monkeypatch.setattr(history, "_CHECKED_WHOLE_BYTES", 0)
    boot().fail("r1", []).flush()
    await ask_anew(sandbox)
    HARMS[harm](archive.database)
    damaged = archive.database.read_bytes()
    answer = await ask_anew(sandbox)
    assert (answer["episodes"]["total"], answer["history"]["state"]) == (1, "recording")
    (aside,) = archive.damaged
    assert aside.read_bytes() == damaged
    assert str(aside) in answer["history"]["problem"]


async def test_a_later_versions_file_is_left_alone(sandbox, boot, archive):
    boot().fail("r1", []).flush()
    await ask_anew(sandbox)
    with sqlite3.connect(archive.database) as db:
        db.execute("PRAGMA user_version = 99")
    db.close()
    before = archive.database.read_bytes()
    answer = await ask_anew(sandbox)
    assert (answer["episodes"]["total"], answer["history"]["state"]) == (1, "failing")
    assert "Upgrade groundwire" in answer["history"]["problem"]
    assert (archive.database.read_bytes(), archive.damaged) == (before, [])


async def test_a_home_that_cannot_be_written_loses_no_answer(inline, boot, sandbox, monkeypatch):
    monkeypatch.setattr(history, "_RETRY_SECONDS", 0)
    sandbox.home.mkdir()
    (sandbox.home / "history").write_text("in the way")
    await serve(inline, boot(), range(300))
    total, recording = await recent(inline)
    assert (total, recording["state"], recording["unsaved"]) == (300, "failing", 300)
    (sandbox.home / "history").unlink()
    assert await recent(inline) == (300, {"state": "recording"})
