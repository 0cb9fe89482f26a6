"""What an app tells the feed and `status`."""

import pytest
from support import write
from support.taujs import ROUTES, build, route


@pytest.fixture
async def happened(inline):
    """Gives the app's events since it was last called."""
    write(inline.root, {"package.json": '{"dependencies": {"@taujs/server": "*"}}'})
    clock = (await inline.ask("changes"))["clock"]

    async def since_last(**arguments):
        nonlocal clock
        answer = await inline.ask("changes", since=clock, subjects=["taujs"], **arguments)
        clock = answer["clock"]
        return answer["events"]

    return since_last


def kinds(events):
    return [event["kind"] for event in events]


async def test_a_boot_a_failure_a_stop_and_different_routes(happened, boot):
    first = boot("E")
    assert kinds(await happened()) == ["booted"]
    first.request("fine")
    first.fail("bad", []).flush()
    (failure,) = await happened()
    assert (failure["summary"], failure["trouble"]) == ("/book/7 failed: no such book", True)
    assert failure["details"]["requestId"] == "bad"
    first.fail("last", []).flush().kill()
    boot("E", [*ROUTES[1:], route("/new")]).fail("next", []).flush()
    events = await happened()
    assert kinds(events) == ["request_failed", "stopped", "booted", "request_failed"]
    assert events[2]["summary"].endswith("5 routes: 1 added, 1 removed, 0 changed")
    assert events[2]["diff"] == ["- shop:/book/:id", "+ shop:/new"]
    assert await happened() == []


async def test_a_graph_that_follows_its_marker_has_its_own_event(happened, boot):
    boot("E").kill()
    await happened()
    late = boot("E", [*ROUTES, route("/new")], started=False)
    late.write("dev.json", late.marker)
    assert kinds(await happened()) == ["booted"]
    late.write("graph.json", late.graph)
    (event,) = await happened()
    assert (event["kind"], event["diff"]) == ("routes_declared", ["+ shop:/new"])
    late.write("graph.json", "{")
    assert kinds(await happened()) == ["graph_unreadable"]


async def test_a_process_that_ends_is_noticed_with_no_call(happened, boot):
    server = boot()
    await happened()
    waiting = happened(wait_ms=60_000)
    server.process.send_signal(15)
    assert kinds(await waiting) == ["stopped"]


async def test_degraded_and_episodeless_requests_are_told_once(happened, boot):
    server = boot()
    episode = server.request("r1")
    server.flush()
    await happened()
    episode["client"] = {"hydrated": False}
    server.log("auth", "Unauthorised", url="/admin", httpStatus="500")
    server.flush()
    assert kinds(await happened()) == ["request_degraded", "request_failed"]
    server.flush()
    assert await happened() == []


async def test_a_storm_of_failures_is_summed_up(happened, boot):
    server = boot()
    await happened()
    for n in range(150):
        server.fail(f"r{n}", [])
    server.flush()
    summed, *single = await happened()
    assert (summed["details"], len(single)) == ({"count": 140}, 10)


async def test_a_build(happened, inline):
    build(inline.root)
    assert kinds(await happened()) == ["built"]


async def test_status_and_keeping_the_daemon(happened, inline, boot):
    server = boot()
    await happened()
    (app,) = (store for store in inline.runtime.stores.values() if store.keeps_daemon())
    (row,) = app.status()
    assert (row.stamp.state, row.detail) == (
        "live",
        "5 routes, live on 127.0.0.1:5173, history recording",
    )
    server.kill()
    await happened()
    assert not app.keeps_daemon()
    assert app.status()[0].stamp.state == "stale"
