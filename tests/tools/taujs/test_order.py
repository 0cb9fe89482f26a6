"""Requests stand in the server's order, whoever records them and in whatever turns."""

import contextlib
import random
import sqlite3
import time

import pytest
from groundwire.stores.taujs.files.substrate import SubstrateReader
from groundwire.stores.taujs.history.archive import Archive
from groundwire.stores.taujs.history.database import History
from groundwire.stores.taujs.history.rings import RingRecorder
from groundwire.watchers.footprint import Reader


class Recorder:
    """A daemon's look at an app, in the steps between which another daemon may act."""

    def __init__(self, archive, app):
        self.history = History(archive, app, enabled=True)
        self.history.reopen()
        self._substrate, self._rings = SubstrateReader(app), RingRecorder(self.history)
        self._steps = iter(())

    def _look(self):
        folders = self._substrate.read(Reader())[0].folders
        yield True
        self._rings.file(folders)
        yield True
        self.history.save()

    def step(self):
        if not next(self._steps, False):
            self._steps = self._look()

    def look(self):
        for _ in (*self._steps, *self._look()):
            pass

    def order(self, table="episodes"):
        return [name for name, _ in self.history.rows(f"SELECT name, seq FROM {table} ORDER BY 2")]


@pytest.fixture
def recorder(sandbox):
    with contextlib.ExitStack() as stack:

        def start():
            started = Recorder(Archive.of(sandbox.home, sandbox.project), sandbox.project)
            stack.callback(started.history.close)
            return started

        yield start


def serve(server, count, chance=None):
    """A request's start says nothing of its place, since the order is that of finishing."""
    for _ in range(count):
        name = f"r{len(server.episodes)}"
        server.request(name, at=f"2026-01-01T00:00:{(chance or random).randrange(60):02}.000Z")
        server.log(name, "served")
    server.flush()
    return [episode["requestId"] for episode in server.episodes]


@pytest.mark.parametrize("seed", range(4))
def test_three_daemons_in_any_turns_and_with_any_clocks(boot, recorder, monkeypatch, seed):
    chance, server, now = random.Random(seed), boot(), time.time_ns
    recorders = [recorder() for _ in range(3)]
    # A coarse clock makes numbers collide, and one that jumps puts them out of order.
    monkeypatch.setattr(time, "time_ns", lambda: (now() // 10**9 + chance.randrange(-2, 3)) * 10**9)
    for _ in range(9):
        served = serve(server, chance.randrange(20), chance)
        for _ in range(chance.randrange(8)):
            chance.choice(recorders).step()
    for one in recorders:
        one.look()
    for one in recorders:
        assert one.order() == served
        assert sorted(one.order("logs")) == sorted(served)


def test_a_daemon_that_saves_in_the_middle_of_anothers_filing(boot, recorder, monkeypatch):
    server, first, second = boot(), recorder(), recorder()
    served = serve(server, 40)
    for _ in range(3):  # It has read and filed them, and has yet to save.
        first.step()
    put = second.history.put

    def put_and_be_overtaken(table, identity, *fields, **more):
        put(table, identity, *fields, **more)
        if identity[1] == "r19":
            first.history.save()

    monkeypatch.setattr(second.history, "put", put_and_be_overtaken)
    second.look()
    assert first.order() == second.order() == served


@pytest.mark.parametrize("steps", [2, 3])
def test_a_slow_daemon_brings_requests_that_the_other_never_saw(boot, recorder, steps):
    server, slow, quick = boot(), recorder(), recorder()
    serve(server, 60)
    for _ in range(steps):
        slow.step()
    served = serve(server, 170)
    quick.look()
    slow.step()
    slow.step()
    assert quick.order() == served


def test_an_order_that_was_stored_wrong_is_mended_from_the_ring(sandbox, boot, recorder):
    served = serve(boot(), 40)
    recorder().look()
    database = Archive.of(sandbox.home, sandbox.project).database
    with contextlib.closing(sqlite3.connect(database)) as db, db:
        db.execute("UPDATE episodes SET seq = seq + 1000000007 WHERE name LIKE 'r1%'")
    later = recorder()
    assert later.order() != served
    later.look()
    assert later.order() == served
