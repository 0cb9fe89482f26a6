"""A history that the first release wrote opens whole, and without its secrets."""

import contextlib
import itertools
import json
import os
import sqlite3
import zlib

import pytest
from groundwire.stores.taujs.app import resume
from groundwire.stores.taujs.history import schema, upgrade
from groundwire.stores.taujs.history.archive import Archive
from support.inline import open_inline
from support.schema_1 import MARK, ORDINARY, place_history
from support.taujs import replace_file, stored_bytes


@pytest.fixture
def archive(sandbox):
    return Archive.of(sandbox.home, sandbox.project)


@pytest.fixture
def old(sandbox, archive):
    """The server's last files, and what each boot served."""
    (sandbox.project / "package.json").write_text('{"dependencies": {"@taujs/server": "*"}}')
    placed = place_history(archive, sandbox.project)
    for name in ("history.sqlite3", "history.sqlite3-wal"):
        assert MARK.encode() in (archive.folder / name).read_bytes()
    return placed


def rows(path, query):
    with contextlib.closing(sqlite3.connect(path)) as db:
        return db.execute(query).fetchall()


def assert_clean(sandbox, path):
    assert MARK.encode() not in stored_bytes(sandbox.home)
    for (body,) in rows(path, "SELECT body FROM documents"):
        assert MARK.encode() not in zlib.decompress(body)


def assert_whole(path, boots):
    for table in ("episodes", "logs"):
        served = [(boot, r["requestId"], r["at"]) for boot in boots for r in boots[boot][table]]
        assert sorted(rows(path, f"SELECT boot, name, at FROM {table}")) == sorted(served)


async def test_every_boot_request_and_line_is_served(sandbox, archive, old):
    files, boots = old
    for name, data in files.items():  # What is still in the server's files is not filed twice.
        replace_file(sandbox.project / "node_modules/.taujs" / name, data.decode())
    async with open_inline(sandbox, watching=False) as inline:
        for boot, served in boots.items():
            recent = await inline.ask("taujs_get_recent_episodes", boot=boot, limit=100)
            names = [row["requestId"] for row in reversed(recent["episodes"]["items"])]
            assert names == [episode["requestId"] for episode in served["episodes"]]
            assert recent["history"] == {"state": "recording"}
            answers = [recent, await inline.ask("taujs_list_routes", boot=boot)]
            assert answers[1]["routes"]["total"] == 6
            for name in ("verify", "bare", "path", "shapes", "orphan", "ok-7"):
                answers.append(
                    await inline.ask("taujs_get_episode_logs", requestId=name, boot=boot)
                )
            (line,) = answers[-1]["logs"]
            assert (line["msg"], line["meta"]) == ("served 7", {"shelf": "poetry"})
            assert MARK not in json.dumps(answers)
        assert_clean(sandbox, archive.database)
    assert_whole(archive.database, boots)
    assert rows(archive.database, "SELECT DISTINCT method, slow FROM episodes") == [("GET", 0)]
    assert rows(archive.database, "SELECT name FROM logs WHERE status = 500") == [("orphan",)] * 2
    assert all(path.stat().st_mode & 0o077 == 0 for path in archive.folder.iterdir())


async def test_a_history_that_nobody_opens_is_upgraded_when_a_daemon_starts(sandbox, archive, old):
    archive.pause()
    async with open_inline(sandbox, watching=False) as inline:
        await resume(inline.runtime)
    assert_clean(sandbox, archive.database)
    assert_whole(archive.database, old[1])


def upgrade_until(archive, step):
    """Upgrade in a child that dies, with no cleaning up, at a step. Says whether it finished."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, 9)
        return status == 0
    steps = iter(range(step))

    def mortal(work, every=1):
        calls = itertools.count()

        def run(*arguments, **more):
            if next(calls) % every == 0 and next(steps, None) is None:
                os._exit(9)
            return work(*arguments, **more)

        return run

    try:
        for name in ("rename", "replace", "unlink"):
            setattr(os, name, mortal(getattr(os, name)))
        schema.episode_fields = mortal(schema.episode_fields, every=ORDINARY)
        upgrade.upgrade(archive)
        os._exit(0)
    finally:
        os._exit(1)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("is_set_aside", [False, True])
def test_an_upgrade_may_be_killed_at_any_step(sandbox, archive, is_set_aside):
    for step in itertools.count():
        _, boots = place_history(archive, sandbox.project)
        path = archive.set_aside() if is_set_aside else archive.database
        finished = upgrade_until(archive, step)
        upgrade.upgrade(archive)
        assert_clean(sandbox, path)
        assert_whole(path, boots)
        archive.erase()
        if finished:
            break
    assert step > 6


@pytest.mark.parametrize("was_set_aside", [False, True])
@pytest.mark.parametrize(("start", "length"), [(0, 100), (0, 4096), (4096, 8192)])
async def test_a_damaged_history_keeps_what_can_be_read(
    sandbox, archive, old, was_set_aside, start, length
):
    rows(archive.database, "PRAGMA wal_checkpoint(TRUNCATE)")
    with archive.database.open("r+b") as file:
        file.seek(start)
        file.write(b"\xa5" * length)
    if was_set_aside:
        archive.set_aside()
    async with open_inline(sandbox, watching=False) as inline:
        await inline.call("taujs_overview")
    (aside,) = archive.damaged
    assert_clean(sandbox, aside)
    assert_whole(aside, old[1])


def test_an_older_daemon_that_has_the_file_open_cannot_harm_the_new_one(sandbox, archive, old):
    with contextlib.closing(sqlite3.connect(archive.database, isolation_level=None)) as older:
        older.execute("SELECT count(*) FROM logs").fetchall()
        upgrade.upgrade(archive)
        with contextlib.suppress(sqlite3.OperationalError):
            older.execute(f"UPDATE logs SET body = '{MARK}'")
    assert_clean(sandbox, archive.database)
    assert_whole(archive.database, old[1])


async def test_a_history_that_cannot_be_upgraded_is_kept_and_not_served(sandbox, archive, old):
    (archive.folder / "upgrade.partial").mkdir()
    boot = next(iter(old[1]))
    async with open_inline(sandbox, watching=False) as inline:
        refusal = await inline.refused("taujs_get_recent_episodes", boot=boot)
    assert (refusal["reason"], archive.damaged) == ("unknown_boot", [])
    (archive.folder / "upgrade.partial").rmdir()
    upgrade.upgrade(archive)
    assert_whole(archive.database, old[1])
