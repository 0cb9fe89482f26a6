import os
import random
import shutil

import anyio
import pytest
import watchfiles
from groundwire.stores.base.refusal import Refusal
from groundwire.watchers import footprint, platforms
from groundwire.watchers.footprint import Reader
from support import write


class Folder:
    """A source that is every file under a folder."""

    def __init__(self, root):
        self.root = root
        self.loads = 0
        self.parsed = []

    def parse(self, data):
        self.parsed.append(data)
        if data == b"broken":
            raise Refusal("bad_source", "it is broken")
        return data

    def walk(self, reader, folder):
        for name, kind, _ in reader.listing(folder):
            if kind == "directory":
                yield from self.walk(reader, folder / name)
            else:
                yield (
                    str((folder / name).relative_to(self.root)),
                    reader.derive(folder / name, self.parse),
                )

    async def load(self, reader, _):
        self.loads += 1
        await anyio.lowlevel.checkpoint()
        return dict(self.walk(reader, self.root))

    def truth(self):
        files = (path for path in self.root.rglob("*") if path.is_file())
        return {str(path.relative_to(self.root)): path.read_bytes() for path in files}


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "source", {"a": "one", "deep/b": "two"})
    return Folder(tmp_path / "source")


def keeping_size_and_mtime(root):
    before = (root / "a").stat()
    (root / "a").write_text("ONE")
    os.utime(root / "a", ns=(before.st_atime_ns, before.st_mtime_ns))


def renamed_over(root):
    write(root.parent, {"new": "ONE"})
    os.replace(root.parent / "new", root / "a")


def recreated(root):
    shutil.rmtree(root)
    write(root, {"a": "ONE"})


def swapped(root):
    root.rename(root.with_name("old"))
    write(root, {"a": "ONE", "deep/b": "two"})


EDITS = {
    "in place": lambda root: (root / "a").write_text("longer"),
    "keeping size and mtime": keeping_size_and_mtime,
    "renamed over": renamed_over,
    "new nested file": lambda root: write(root, {"x/y/z": "new"}),
    "deleted": lambda root: (root / "deep/b").unlink(),
    "folder removed": shutil.rmtree,
    "folder recreated": recreated,
    "folder swapped": swapped,
}


async def until(condition):
    with anyio.fail_after(30):
        while not condition():  # noqa: ASYNC110
            await anyio.sleep(0.01)


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
async def test_the_next_call_sees_an_edit_with_no_watcher(inline, folder, edit):
    live = inline.runtime.live(folder.load, watchable=None)
    await live.current()
    edit(folder.root)
    assert (await live.current()).value == folder.truth()


async def test_two_writes_in_one_tick_of_a_coarse_clock(inline, folder, monkeypatch):
    exact = footprint.signature

    def in_whole_seconds(path):
        seen = exact(path)
        return seen and (*seen[:3], *(time // 10**9 * 10**9 for time in seen[3:]))

    monkeypatch.setattr(footprint, "signature", in_whole_seconds)
    live = inline.runtime.live(folder.load, watchable=None)
    for count in range(20):
        write(folder.root, {"a": f"{count:03}", f"n{count}": ""})
        assert (await live.current()).value == folder.truth()


async def test_only_the_changed_file_is_parsed_again(inline, folder):
    live = inline.runtime.live(folder.load, watchable=None)
    await live.current()
    write(folder.root, {"scratch": ""})
    (folder.root / "scratch").unlink()
    await live.current()
    assert folder.loads == 1
    write(folder.root, {"a": "three"})
    await live.current()
    assert folder.parsed == [b"one", b"two", b"three"]


async def test_concurrent_calls_share_one_reload_which_survives_its_first_caller(inline, folder):
    live = inline.runtime.live(folder.load, watchable=None)
    with anyio.move_on_after(0):
        await live.current()
    async with anyio.create_task_group() as tasks:
        for _ in range(20):
            tasks.start_soon(live.current)
    assert folder.loads == 1


async def test_a_call_does_not_trust_a_reload_that_began_before_its_write(inline, folder):
    has_read, may_finish = anyio.Event(), anyio.Event()

    async def slow(reader, _):
        data = reader.read(folder.root / "a")
        has_read.set()
        await may_finish.wait()
        return data

    live = inline.runtime.live(slow, watchable=None)
    inline.runtime.start(live.current)
    await has_read.wait()
    write(folder.root, {"a": "later"})
    may_finish.set()
    assert (await live.current()).value == b"later"


async def test_a_bad_save_is_stale_until_a_good_one(inline, folder):
    live = inline.runtime.live(folder.load, watchable=None)
    good = await live.current()
    write(folder.root, {"a": "broken"})
    for _ in range(2):
        stale = await live.current()
        assert (stale.value, str(stale.problem)) == (good.value, "it is broken")
    assert folder.loads == 2
    write(folder.root, {"a": "healed"})
    healed = await live.current()
    assert (healed.value["a"], healed.problem) == (b"healed", None)


async def test_a_passing_failure_is_tried_again(inline):
    outcomes = [Refusal("busy", "not now").for_now(), "fine"]

    async def load(*_):
        if isinstance(outcome := outcomes.pop(0), Exception):
            raise outcome
        return outcome

    live = inline.runtime.live(load)
    with pytest.raises(Refusal):
        await live.current()
    assert (await live.current()).value == "fine"


@pytest.mark.parametrize("recursive", [False, True])
async def test_events_reload_in_the_background(inline, folder, monkeypatch, recursive):
    monkeypatch.setattr(platforms, "RECURSIVE", recursive)
    monkeypatch.setattr("groundwire.watchers.live._PATROL", (600, 1))
    live = inline.runtime.live(folder.load)
    await live.current()
    for edit in (renamed_over, recreated, EDITS["in place"], EDITS["new nested file"]):
        edit(folder.root)
        await until(lambda: live.published.value == folder.truth())
    live.close()
    await until(lambda: inline.runtime.watches.count == 0)


async def test_broken_watching_is_reported_and_made_up_for(inline, folder, monkeypatch):
    def exhausted(*_, **__):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "awatch", exhausted)
    live = inline.runtime.live(folder.load)
    await live.current()
    await until(lambda: inline.runtime.watches.failures)
    assert "limit reached" in str(inline.runtime.watches.failures)
    write(folder.root, {"a": "unwatched"})
    await until(lambda: live.published.value["a"] == b"unwatched")


async def test_a_watcher_that_fails_as_it_is_replaced_is_still_supervised(inline, monkeypatch):
    watches, attempts = inline.runtime.watches, []

    def vanishing(*roots, **_):
        attempts.append(roots)
        watches.want(print, [str(inline.root.parent)])
        raise FileNotFoundError

    monkeypatch.setattr(watchfiles, "awatch", vanishing)
    watches.want(print, [str(inline.root)])
    await until(lambda: len(attempts) > 1)


async def test_random_edits_never_give_a_stale_value(inline, folder):
    chance = random.Random(7)
    live = inline.runtime.live(folder.load)
    for step in range(400):
        path = folder.root / chance.choice(["", "p", "p/q"]) / chance.choice("abc")
        match chance.randrange(5):
            case 0:
                path.unlink(missing_ok=True)
            case 1:
                shutil.rmtree(path.parent, ignore_errors=True)
            case 2 if path.exists():
                path.rename(path.with_name(chance.choice("abc")))
            case _:
                write(path.parent, {path.name: f"{step:04}"})
        assert (await live.current()).value == folder.truth(), step


def test_a_pipe_and_an_oversized_file_are_refused_at_once(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="not a regular file"):
        Reader().read(tmp_path / "pipe")
    with open(tmp_path / "huge", "wb") as file:
        file.truncate(footprint.MAX_FILE_BYTES + 1)
    with pytest.raises(OSError, match="64 MB"):
        Reader().read(tmp_path / "huge")


async def test_what_a_reader_takes_on_after_its_load_is_watched_too(inline, folder, monkeypatch):
    monkeypatch.setattr(platforms, "RECURSIVE", False)
    readers = []

    async def load(reader, _):
        reader.carry()
        readers.append(reader)
        reader.note(folder.root / "a")

    live = inline.runtime.live(load)
    await live.current()
    await until(lambda: inline.runtime.watches.count == 1)
    readers[-1].note(folder.root / "deep/b")
    live.extended()
    await until(lambda: inline.runtime.watches.count == 2)


def test_a_file_from_the_future_is_racy_for_one_tick_only(tmp_path, monkeypatch):
    (tmp_path / "file").write_text("written before the clock was set back")
    seen, tick = footprint.signature(tmp_path / "file"), 3 * 10**9
    now = seen[4] - 3600 * 10**9
    monkeypatch.setattr(footprint, "_lead_ns", 0)
    monkeypatch.setattr(footprint.time, "time_ns", lambda: now)
    assert footprint.is_racy(seen, now)
    now += tick
    assert not footprint.is_racy(seen, now)
    just_written = (*seen[:4], seen[4] + tick)
    assert footprint.is_racy(just_written, now)
