"""A secret that one record gives away is gone from its whole request, whichever comes first."""

import json
import logging
import os
import threading

import pytest
import structlog
from groundwire.daemon.logs import log_to_file
from groundwire.daemon.paths import log_file
from groundwire.stores.taujs.files import substrate
from support import write
from support.inline import open_inline
from support.taujs import ROUTES, route, stored_bytes

SECRET = "x7Kq2mZ9"


@pytest.fixture
async def everything(inline, sandbox):
    """All that can be had about request `r`, as text."""
    write(inline.root, {"package.json": '{"dependencies": {"@taujs/server": "*"}}'})
    clock = (await inline.ask("changes"))["clock"]

    async def gather(*, events=True):
        answers = [
            await inline.call(tool) for tool in ("taujs_doctor", "taujs_get_recent_episodes")
        ]
        for tool in ("taujs_get_episode", "taujs_get_episode_logs", "taujs_diagnose"):
            answers.append(await inline.call(tool, requestId="r"))
        answers += [await inline.ask("changes", since=clock)] if events else []
        return json.dumps(answers) + stored_bytes(sandbox.home).decode("latin-1")

    return gather


def ending(server, url, message="failed"):
    server.log("r", message, httpStatus="500", url=url)


def repeat(server, pathname="/cart", pattern="/cart", **more):
    """A request that says the secret with nothing to show that it is one."""
    server.log("r", f"saw {SECRET} here", seen={"as": [f"a{SECRET}z"], SECRET: "1"})
    server.request("r", pathname, pattern, error=f"no such {SECRET} here", **more)


GIVEN_AWAY = {
    "query": lambda server: (ending(server, f"/cart?token={SECRET}&page=3"), repeat(server)),
    "encoded query": lambda server: (
        ending(server, f"/a?to=%2Fb%3Fpwd%3D{SECRET}"),
        repeat(server),
    ),
    "bare query": lambda server: repeat(server, keys=[SECRET]),
    "path": lambda server: repeat(server, f"/reset/{SECRET}", None),
    "parameter": lambda server: repeat(server, f"/join/{SECRET}", "/join/:token"),
    "field": lambda server: (server.log("r", "in", card=SECRET), repeat(server)),
    "cookie": lambda server: (server.log("r", f"cookie: a=1; id={SECRET}"), repeat(server)),
    "url": lambda server: (server.log("r", f"postgres://app:{SECRET}@db"), repeat(server)),
    "hydration": lambda server: repeat(
        server, client={"hydrated": False, "error": f"pwd={SECRET}"}
    ),
}


@pytest.mark.parametrize("by", GIVEN_AWAY)
async def test_it_is_struck_out_everywhere(everything, boot, by):
    server = boot()
    GIVEN_AWAY[by](server)
    server.flush()
    found = await everything()
    assert SECRET not in found
    assert "no such [redacted] here" in found
    assert "saw [redacted] here" in found


async def test_another_request_keeps_the_same_text(inline, boot):
    server = boot()
    server.request("other", error="pwd=4821")
    server.request("r", error="no order 4821")
    server.flush()
    assert "no order 4821" in json.dumps(await inline.ask("taujs_get_episode", requestId="r"))


async def test_the_query_keys_that_the_server_leaves_out(everything, boot):
    server = boot()
    server.request("r", keys=["page"], error="no keyword=poems by author=bea on page=3, shelf=2")
    server.flush()
    expected = "no keyword=[redacted] by author=[redacted] on page=[redacted] shelf=2"
    assert expected in await everything()


async def test_what_was_stored_before_it_was_known_is_overwritten(everything, boot):
    server = boot()
    repeat(server)
    server.flush()
    assert SECRET in await everything()
    server.logs.clear()  # As when the ring turns over.
    server.log("r", f"token={SECRET}")
    server.flush()
    assert SECRET not in await everything(events=False)


async def test_it_stays_known_when_its_line_has_left_the_ring(everything, boot):
    server = boot()
    server.log("r", f"token={SECRET}")
    server.request("r")
    server.flush()
    await everything()
    server.logs.clear()
    server.log("r", f"saw {SECRET} here")
    server.flush()
    assert SECRET not in await everything()


async def test_a_restart_does_not_bring_it_back(sandbox, boot):
    server = boot()
    GIVEN_AWAY["query"](server)
    for _ in range(2):
        server.flush()
        async with open_inline(sandbox, watching=False) as inline:
            assert SECRET not in json.dumps(await inline.ask("taujs_get_episode", requestId="r"))
        server.logs.clear()
    assert SECRET.encode() not in stored_bytes(sandbox.home)


async def test_a_write_that_is_read_halfway_leaks_no_event(everything, inline, boot, monkeypatch):
    monkeypatch.setattr(substrate, "_LOGS_FOLLOW_WITHIN", 60)  # However slow the machine.
    server = boot()
    await inline.ask("taujs_overview")
    GIVEN_AWAY["query"](server)
    for name in ("logs.ndjson", "observations.json"):
        os.utime(server.folder / name, (1, 1))
    server.write("episodes.ndjson", json.dumps(server.episodes[0]))
    rest = threading.Timer(0.1, server.flush)
    rest.start()
    found = await everything()
    rest.join()
    assert "request_failed" in found
    assert SECRET not in found


async def test_a_request_that_hangs_is_matched_to_its_route(everything, boot):
    server = boot("B", [*ROUTES, route("/join/:token")])
    server.log("r", "Starting SSR:", level="warn", args=[f"/join/{SECRET}"])
    server.flush()
    found = await everything()
    assert "/join/[redacted]" in found
    assert SECRET not in found


def test_the_daemons_log(tmp_path):
    handlers, level = logging.root.handlers[:], logging.root.level
    try:
        log_to_file(str(tmp_path), echo=False)
        structlog.get_logger().error("failed", exc_info=ValueError(f"at https://a:{SECRET}@h/"))
    finally:
        logging.basicConfig(handlers=handlers, level=level, force=True)
        structlog.reset_defaults()
    with open(log_file(str(tmp_path))) as file:
        assert "ValueError: at https://a:[redacted]@h/" in file.read()
