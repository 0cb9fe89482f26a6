"""A history follows its app to a new folder, and no other app takes it."""

import shutil

import pytest
from support import write
from support.inline import open_inline
from support.taujs import stored_bytes


@pytest.fixture
async def recorded(sandbox, boot):
    """A boot that has ended, whose first request is only in the history."""
    write(sandbox.project, {"package.json": '{"name": "shop"}'})
    server = boot().fail("early-request", []).flush()
    await requests(sandbox, sandbox.project, server)
    server.episodes.clear()
    server.logs.clear()
    server.fail("late-request", []).flush().kill()
    return server


async def requests(sandbox, app, server, inline=None):
    if inline is None:
        async with open_inline(sandbox, watching=False) as inline:
            return await requests(sandbox, app, server, inline)
    inline.root = app
    answer = await inline.call("taujs_get_recent_episodes", boot=server.id)
    return [row["requestId"] for row in answer["episodes"]["items"]] if answer["ok"] else []


BOTH = ["late-request", "early-request"]


async def test_by_the_files_of_a_boot(sandbox, recorded):
    moved = shutil.copytree(sandbox.project, sandbox.folder / "moved")
    assert await requests(sandbox, moved, recorded) == ["late-request"]  # A copy is another app.
    shutil.rmtree(sandbox.project)
    assert await requests(sandbox, moved, recorded) == BOTH
    (listed,) = sandbox.run("history", "list", cwd=moved).stdout.splitlines()
    assert listed.startswith(f"{moved}  2 requests")


async def test_by_its_directory_once_the_files_are_another_boots(sandbox, recorded, boot):
    moved = sandbox.project.rename(sandbox.folder / "moved")
    boot(project=moved)
    assert await requests(sandbox, moved, recorded) == ["early-request"]


async def test_there_and_back_under_one_daemon(sandbox, recorded):
    async with open_inline(sandbox) as inline:
        assert await requests(sandbox, sandbox.project, recorded, inline) == BOTH
        moved = sandbox.project.rename(sandbox.folder / "moved")
        assert await requests(sandbox, moved, recorded, inline) == BOTH
        moved.rename(sandbox.project)
        assert await requests(sandbox, sandbox.project, recorded, inline) == BOTH


async def test_another_app_does_not_take_it_and_the_list_says_where_it_is(sandbox, recorded, boot):
    other = sandbox.project.rename(sandbox.folder / "other")
    write(other, {"package.json": '{"name": "blog"}'})
    boot(project=other)
    assert await requests(sandbox, other, recorded) == []
    listed = sandbox.run("history", "list", cwd=other).stdout
    (stranded,) = (line for line in listed.splitlines() if "its folder is gone" in line)
    assert stranded.startswith(f"{sandbox.project}  1 request,")


async def test_erasing_in_the_new_folder_erases_it(sandbox, recorded):
    moved = sandbox.project.rename(sandbox.folder / "moved")
    assert "Erased" in sandbox.run("history", "erase", cwd=moved).stdout
    await requests(sandbox, moved, recorded)
    assert b"-request" not in stored_bytes(sandbox.home)
