"""The ways of watching that macOS and WSL need, run on whichever system this is."""

import os
import resource
from types import SimpleNamespace

import anyio
import psutil
import pytest
import watchfiles
from groundwire.watchers import platforms
from hypothesis import given
from hypothesis import strategies as st
from support import write
from support.toolchain import link_compiler
from support.typescript import tsconfig


@pytest.fixture
def watchers(monkeypatch):
    """The paths and options of each watcher that is started. No timer makes up for its events."""
    started, real = [], watchfiles.awatch

    def awatch(*paths, **options):
        started.append(SimpleNamespace(paths=set(paths), **options))
        return real(*paths, **options)

    monkeypatch.setattr(watchfiles, "awatch", awatch)
    monkeypatch.setattr("groundwire.watchers.live._PATROL", (600, 1))
    return started


@pytest.fixture
def macos(watchers, monkeypatch):
    monkeypatch.setattr(platforms, "RECURSIVE", True)
    return watchers


async def until(condition):
    with anyio.fail_after(30):
        while not condition():  # noqa: ASYNC110
            await anyio.sleep(0.02)


async def settled(watchers):
    """A source looks again soon after each load. Only a write later than that needs an event."""
    await until(lambda: watchers)
    await anyio.sleep(0.2)


def reading(top):
    """A load of every `a` under a folder, which also looks for a config in each folder above."""

    async def load(reader, _):
        assert not any(reader.kind(above / "absent.json") for above in top.parents)
        folders = [top]
        for folder in folders:
            folders += [folder / e.name for e in reader.listing(folder) if e.kind == "directory"]
        return {reader.read(each / "a") for each in folders if reader.kind(each / "a")}

    return load


async def test_a_root_has_one_watch_that_outlasts_new_folders(inline, macos, tmp_path):
    top = tmp_path.resolve() / "code/app"
    write(top, {f"src/{number}/a": "old" for number in range(300)})
    (tmp_path / "link").symlink_to(top)
    live = inline.runtime.live(reading(tmp_path / "link"))
    await live.current()
    for step in ("src/299/a", "src/new/deep/a", "src/new/deep/a"):
        await settled(macos)
        write(top, {step: (text := os.urandom(4).hex())})
        await until(lambda text=text: text.encode() in live.published.value)
    assert [(each.paths, each.recursive) for each in macos] == [({str(top)}, True)]


async def test_a_typescript_project_is_one_root_and_its_errors_arrive(sandbox, inline, macos):
    files = {f"src/{number}/a.ts": "export const a: number = 1;" for number in range(30)}
    write(sandbox.project, {"tsconfig.json": tsconfig(), **files})
    link_compiler(sandbox.project, "7")
    await inline.ask("tcg_diagnostics")
    await inline.ask("changes")
    await settled(macos)
    feed, project = inline.runtime.feed, sandbox.project.resolve()
    before = feed.position
    write(project, {"src/7/a.ts": "export const a: number = '1';"})
    await until(lambda: any(event.trouble for *_, event in feed.after(before)))
    assert str(project) in macos[-1].paths
    assert len(macos[-1].paths) <= 4, macos[-1].paths


async def test_more_roots_than_fsevents_can_take_are_left_to_the_timer(
    inline, macos, tmp_path, monkeypatch
):
    monkeypatch.setattr(resource, "getrlimit", lambda _: (256, 256))
    write(tmp_path, {f"apart/{number}/a": "old" for number in range(40)})
    lives = [inline.runtime.live(reading(tmp_path / f"apart/{number}")) for number in range(40)]
    for live in lives:
        await live.current()
    await until(lambda: "40 roots" in str(inline.runtime.watches.failures) and macos)
    assert max(len(each.paths) for each in macos) < 256 / 10
    for live in lives[1:]:
        live.close()
    await until(lambda: not inline.runtime.watches.failures)


def test_the_home_directory_and_the_folders_above_a_project_are_no_roots(monkeypatch):
    monkeypatch.setenv("HOME", "/Users/ada")
    occupied = {"/Users/ada", "/Users/ada/code/app", "/Users/ada/code/app/src"}
    looked_in = {"/", "/Users", "/Users/ada/code", "/Users/ada/code/app-2"}
    roots = platforms.covering_roots(occupied | looked_in, occupied)
    assert roots == ["/Users/ada/code/app", "/Users/ada/code/app-2"]


FOLDERS = st.sets(
    st.lists(st.sampled_from(["a", "ab", "a b"]), min_size=1, max_size=4).map("/".join)
)


@given(FOLDERS, FOLDERS)
def test_each_occupied_folder_lies_in_exactly_one_root(occupied, looked_in):
    occupied, looked_in = ({f"/{each}" for each in folders} for folders in (occupied, looked_in))
    roots = platforms.covering_roots(occupied | looked_in, occupied)
    for folder in {*occupied, *roots}:
        assert sum(f"{folder}/".startswith(f"{root}/") for root in roots) == 1


@pytest.mark.parametrize(("drive", "polls"), [("c", True), ("cc", False)])
async def test_wsl_polls_only_on_a_windows_drive(inline, watchers, monkeypatch, drive, polls):
    system = os.uname_result(("Linux", "pc", "6.6.87.2-microsoft-standard-WSL2", "", "x86_64"))
    top = inline.root.resolve()
    mounts = [SimpleNamespace(mountpoint=f"{top}/c", fstype="9p")]
    monkeypatch.setattr(os, "uname", lambda: system)
    monkeypatch.setattr(psutil, "disk_partitions", lambda **_: mounts)
    write(top, {f"{drive}/app/a": ""})
    inline.runtime.watches.want(print, [f"{top}/{drive}/app"])
    await until(lambda: watchers)
    assert watchers[0].force_polling is polls
