"""After `sync`, a tree's listener has heard of every write that finished before it."""

import contextlib
import os
import random
import shutil
import sys
from pathlib import Path

import anyio
import pytest
from groundwire.watchers import tree
from groundwire.watchers.watches import Watches
from support import write

only_linux = pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")


class Copy:
    """A tree's files, kept up to date by reading only what the watch names."""

    def __init__(self, root):
        self.root, self.files, self.doubts = root, {}, 0

    def on_disk(self, top):
        found = [top] if top.is_file() else top.rglob("*")
        return {path: path.read_text() for path in found if path.is_file()}

    def hear(self, paths):
        self.doubts += paths is None
        for top in [self.root] if paths is None else map(Path, paths):
            kept = {path: text for path, text in self.files.items() if not path.is_relative_to(top)}
            self.files = kept | self.on_disk(top)


@contextlib.asynccontextmanager
async def watching(kind, root):
    write(root, {"a/one": "1"})
    copy = Copy(root.resolve())
    watch = kind(Watches(), str(copy.root), copy.hear)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(watch.run)
        assert await watch.sync() is None
        yield watch, copy
        tasks.cancel_scope.cancel()


def meddle(root, chance, step):
    folders = [root, *sorted(path for path in root.rglob("*") if path.is_dir())]
    folder, files = chance.choice(folders), sorted(p for p in root.rglob("*") if p.is_file())
    move = chance.choice(["create", "nest", "edit", "edit", "rename", "remove", "leave", "enter"])
    if move == "nest":
        write(folder, {f"{step}/deep/er": "new"})
    elif move == "edit" and files:
        chance.choice(files).write_text(step)
    elif move == "enter":
        write(root.parent, {f"{step}/in/side": "new"})
        (root.parent / step).rename(folder / step)
    elif move == "create" or folder == root:
        write(folder, {step: "new"})
    elif move == "remove":
        shutil.rmtree(folder)
    else:
        folder.rename((root if move == "rename" else root.parent) / step)


@only_linux
@pytest.mark.parametrize("seed", range(4))
async def test_any_run_of_changes_is_heard_whole(tmp_path, seed):
    chance = random.Random(seed)
    async with watching(tree.InotifyWatch, tmp_path / "root") as (watch, copy):
        for step in range(60):
            for part in range(chance.randint(1, 4)):
                meddle(copy.root, chance, f"{step}-{part}")
            assert await watch.sync() is None
            assert copy.files == copy.on_disk(copy.root)
        assert copy.doubts == 1


@only_linux
async def test_a_replaced_root_and_a_full_queue_are_noticed(tmp_path):
    async with watching(tree.InotifyWatch, tmp_path / "root") as (watch, copy):
        shutil.rmtree(copy.root)
        await watch.sync()
        for text in ("again", "and again"):
            write(copy.root, {"b/two": text, "b/three": ""})
            await watch.sync()
            assert copy.files == copy.on_disk(copy.root) != {}

        room = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
        if room > 100_000:
            pytest.skip("the queue is too long to fill")
        for count in range(room + 1):
            os.utime(copy.root / "b" / ("two", "three")[count % 2])
        write(copy.root, {"late/four": "4"})
        await watch.sync()
        assert copy.files == copy.on_disk(copy.root)


async def test_a_cookie_waits_for_earlier_events_and_leaves_nothing(tmp_path):
    async with watching(tree.CookieWatch, tmp_path / "root") as (watch, copy):
        for text in "234":
            write(copy.root, {"a/one": text})
            assert await watch.sync() is None
            assert copy.files == {copy.root / "a/one": text}
        assert os.listdir(copy.root) == ["a"]


async def test_a_cookie_that_is_never_heard_of_is_an_obstacle(tmp_path, monkeypatch):
    monkeypatch.setattr(tree, "_COOKIE_SECONDS", 0.001)
    assert "no file event" in await tree.CookieWatch(Watches(), str(tmp_path), print).sync()
    gone = tree.CookieWatch(Watches(), str(tmp_path / "gone"), print)
    assert "no file can be made" in await gone.sync()
