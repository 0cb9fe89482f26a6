"""Requests that hang, are slow or leave no episode; and a request's method and status."""

import json

import pytest
from groundwire.stores.taujs.files.records import seconds
from support import write
from support.taujs import instant, route, service_call

APP = {"package.json": '{"dependencies": {"@taujs/server": "*"}}'}


def ids(findings):
    return [row["requestId"] for row in findings["items"]]


def abort(server, name, after, **more):
    episode = server.request(name, outcome="aborted", status=None, **more)
    server.log(name, "Client disconnected before the SSR response finished", level="warn")
    episode["at"] = instant(seconds(server.logs[-1]["at"]) - after + 0.0001)


async def test_a_hung_request_is_in_the_report_the_diagnosis_and_the_feed(inline, boot):
    service = "export const cart = defineService({\n  read: () => never(),\n});"
    write(inline.root, APP | {"src/cart.ts": service})
    server = boot()
    clock = (await inline.ask("changes"))["clock"]
    server.request("older", error="no", at="2020-01-01T00:00:00.000Z")
    abort(server, "hung", after=3)
    abort(server, "left", after=0.05)
    server.flush()
    events = (await inline.ask("changes", since=clock))["events"]
    assert [(e["kind"], e["summary"], e.get("trouble")) for e in events[1:]] == [
        ("request_aborted", "/cart was aborted after 3.0s", True),
        ("request_aborted", "/cart was aborted after 50ms", None),
    ]
    aborted = (await inline.ask("taujs_doctor"))["abortedEpisodes"]["items"]
    assert [(r["requestId"], r["abortedAfterMs"]) for r in aborted] == [
        ("left", 50),
        ("hung", 3000),
    ]
    server.kill()
    found = await inline.ask("taujs_diagnose", boot="previous")
    assert (found["requestId"], found["pendingLoader"]) == ("hung", "cart.read")
    assert (found["place"]["file"], found["place"]["definedAt"]) == ("src/cart.ts", 2)
    assert "failingCall" not in found


async def test_only_a_loader_that_had_not_returned_is_pending(inline, boot):
    server = boot("C", [route("/cart", "cart.read", head="books.get")])
    done = {"calls": ["cart.read", "books.get"], "timeline": {"dataStart": 1, "dataEnd": 2}}
    abort(server, "rendering", after=2, **done)
    abort(server, "data", after=2)
    abort(server, "head", after=2, mode="streaming")
    server.flush()
    for name, loader in {"rendering": None, "data": "cart.read", "head": "books.get"}.items():
        assert (await inline.ask("taujs_diagnose", requestId=name)).get("pendingLoader") == loader


TIMINGS = {
    "quick": ({"timeline": {"dataStart": 3, "dataEnd": 990}}, False),
    "cold": ({"timeline": {"dataStart": 2500, "dataEnd": 2600}}, False),
    "loading": ({"timeline": {"devAssetsReady": 9000, "dataStart": 9001, "dataEnd": 9002}}, False),
    "hook": ({"timeline": {"devAssetsReady": 2, "dataStart": 1500, "dataEnd": 1501}}, True),
    "stalled": ({"timeline": {"dataStart": 20_000, "dataEnd": 20_001}}, True),
    "render": ({"timeline": {"dataStart": 3, "dataEnd": 4, "allReady": 1800}}, True),
    "deferred": ({"deferredData": [{"key": "n", "outcome": "aborted", "ms": 15_000}]}, True),
    "call": ({"calls": ["books.get", service_call("cart.read", 2500)]}, True),
}


async def test_slow_requests_but_not_the_loading_of_modules(inline, boot):
    write(inline.root, APP)
    server = boot()
    clock = (await inline.ask("changes"))["clock"]
    for name, (timing, _) in TIMINGS.items():
        server.request(name, **timing)
    server.flush()
    slow = [name for name, (_, is_slow) in TIMINGS.items() if is_slow]
    events = (await inline.ask("changes", since=clock))["events"]
    assert [(e["kind"], e["details"]["requestId"]) for e in events] == [
        ("request_slow", n) for n in slow
    ]
    assert ids((await inline.ask("taujs_doctor"))["slowEpisodes"]) == slow[::-1]
    assert ids((await inline.ask("taujs_get_recent_episodes", slow=True))["episodes"]) == slow[::-1]
    server.kill()
    found = await inline.ask("taujs_diagnose", boot="previous")
    assert (found["requestId"], found["slowCall"]["method"]) == ("call", "read")
    rendering = await inline.ask("taujs_diagnose", requestId="render", boot="previous")
    assert ("slowCall" in rendering, rendering["succeededSince"]) == (False, False)


async def test_a_failure_neither_hides_later_trouble_nor_is_lost_among_it(inline, boot):
    write(inline.root, APP)
    server = boot()
    clock = (await inline.ask("changes"))["clock"]
    server.fail("bad", [])
    for n in range(20):
        server.request(f"slow{n}", calls=[service_call("cart.read", 2000)])
    server.flush().kill()
    events = (await inline.ask("changes", since=clock))["events"]
    assert [event["kind"] for event in events][:3] == [
        "requests_failed",
        "request_failed",
        "request_slow",
    ]
    found = await inline.ask("taujs_diagnose", boot="previous")
    assert (found["requestId"], found["note"]) == ("bad", "Later, slow19 was slow.")


async def test_a_route_whose_only_request_left_no_episode_was_exercised(inline, boot):
    server = boot()
    server.log("auth", "Unauthorised", method="GET", route="/gift", url="/gift", httpStatus="500")
    server.log("stuck", "Starting stream:", level="info", args=["/book/7"])
    server.log("post", "Refused", method="POST", route="/help", url="/help", httpStatus="500")
    server.flush()
    report = await inline.ask("taujs_doctor")
    assert report["neverExercised"]["routeIds"] == ["shop:/cart", "shop:/help", "shop:/"]
    assert ids(report["unfinishedRequests"]) == ["stuck"]
    for path, request in (("/gift", "auth"), ("/book/:id", "stuck")):
        (found,) = (await inline.ask("taujs_explain_route", path=path))["explanations"]
        assert ids(found["traffic"]["withoutEpisode"]) == [request]
        assert "Not exercised" not in found["traffic"]["note"]
        assert request in (await inline.ask("taujs_get_recent_episodes", route=path))["note"]
    server.kill()
    found = await inline.ask("taujs_diagnose", route="/book/1", boot="previous")
    assert (found["requestId"], found["logs"][0]["msg"]) == ("stuck", "Starting stream:")


async def test_a_request_that_took_the_server_down_and_named_no_url(inline, boot):
    write(inline.root, APP)
    server = boot()
    clock = (await inline.ask("changes"))["clock"]
    server.request("last", calls=["cart.read!"])
    server.episodes.clear()
    server.log("last", "Service method failed", error={"message": "no", "stack": ""})
    server.flush().kill()
    (stop,) = (await inline.ask("changes", since=clock))["events"]
    assert (stop["summary"].endswith("last had not ended"), stop["trouble"]) == (True, True)
    called, other = [
        (await inline.ask("taujs_diagnose", route=path, boot="previous"))["note"]
        for path in ("/cart", "/gift")
    ]
    assert "saw it call a service" in called
    assert other.startswith("No request is recorded. 1 request (last) left only log lines")
    assert "(last)" in (await inline.ask("taujs_doctor", boot="previous"))["neverExercised"]["note"]


@pytest.mark.parametrize("failure", ["host", "logged", "no episode"])
async def test_only_the_same_method_shows_that_a_request_works_now(inline, boot, failure):
    server = boot("D")
    if failure == "host":
        server.host_request("bad", "POST", "/cart", "/cart", error="HTTP 500")
    else:
        if failure == "logged":
            server.request("bad", appId=None, error="no")
        server.log("bad", "no", method="POST", route="/cart", url="/cart", httpStatus="500")
        server.logs[-1]["at"] = server.now()
    server.request("page")
    server.host_request("read", "GET", "/cart", "/cart")
    server.flush().kill()
    ask = {"requestId": "bad", "boot": "previous"}
    found = await inline.ask("taujs_diagnose", **ask)
    assert (found["succeededSince"], found["since"]["requests"]) == (False, 0)
    server.host_request("again", "POST", "/cart", "/cart")
    server.flush()
    assert (await inline.ask("taujs_diagnose", **ask))["since"]["samePathnameSucceeded"]


async def test_a_route_can_be_named_with_its_method(inline, boot):
    server = boot("D")
    server.request("page")
    server.host_request("read", "GET", "/api/1", "/api/:id", calls=["books.get"])
    server.host_request("write", "POST", "/api/1", "/api/:id", calls=["books.get!"], error="gone")
    server.log("write", "Service method failed", error={"message": "gone", "stack": ""})
    server.host_request("add", "POST", "/cart", "/cart", calls=["cart.read"])
    server.flush()
    for name, expected in (
        ("host:GET /api/:id", "read"),
        ("POST /api/9", "write"),
        ("GET /cart", "page"),
    ):
        found = await inline.ask("taujs_get_recent_episodes", route=name)
        assert ids(found["episodes"]) == [expected]
    others = (await inline.ask("taujs_diagnose", requestId="write"))["otherRoutes"]["hostObserved"]
    assert [edge["routeId"] for edge in others["items"]] == ["host:GET /api/:id"]
    hosted = (await inline.ask("taujs_explain_route", path="POST /cart"))["hostObserved"]
    assert [row["requestId"] for row in hosted["episodes"]] == ["add"]


async def test_a_redacted_path_is_not_known_to_have_worked(inline, boot):
    server = boot()
    for error in ("no", None):
        server.request(str(error), "/book/[redacted]", "/book/:id", error=error)
    server.flush()
    found = await inline.ask("taujs_diagnose", requestId="no")
    assert (found["succeededSince"], found["since"]["samePathnameSucceeded"]) == (True, False)


async def test_a_failures_status_is_the_last_that_was_logged_for_it(inline, boot):
    server = boot()
    for name, statuses in (
        ("lost", [404]),
        ("twin", [500]),
        ("relay", [502, 500]),
        ("twin", [404]),
    ):
        server.request(name, error="no")
        for status in statuses:
            server.log(name, f"answered {status}", httpStatus=str(status))
    server.log("auth", "Unauthorised", route="/gift", url="/gift", httpStatus="500")
    server.flush()
    expected = {500: ["relay", "twin"], 404: ["twin", "lost"], 502: []}
    for status, requests in expected.items():
        found = await inline.ask("taujs_get_recent_episodes", status=status)
        assert ids(found["episodes"]) == requests
        assert {row["loggedStatus"] for row in found["episodes"]["items"]} <= {status}
        assert ("(auth)" in found.get("note", "")) == (status == 500)


async def test_a_workspaces_host_and_an_apps_host_both_hear_of_a_failure(inline, boot):
    root, app = inline.root, inline.root / "apps/shop"
    write(root, {"package.json": json.dumps({"workspaces": ["apps/*"]})})
    write(app, APP)
    server, clocks = boot(project=app), {}
    for inline.root in (root, app):
        clocks[inline.root] = (await inline.ask("changes"))["clock"]
    for last_caller in (app, root):
        inline.root = last_caller
        await inline.ask("taujs_overview")
        server.fail(last_caller.name, []).flush()
        await inline.ask("taujs_overview")
        for inline.root, subject in ((root, "taujs/apps/shop"), (app, "taujs")):
            found = await inline.ask("changes", since=clocks[inline.root], subjects=[subject])
            assert [event["subject"] for event in found["events"]] == [subject]
            assert [
                stamp["subject"] for stamp in found["freshness"] if "taujs" in stamp["subject"]
            ] == [subject]
            clocks[inline.root] = found["clock"]


@pytest.mark.parametrize(("generation", "is_told"), [("B", True), ("C", False)])
async def test_a_server_that_records_no_head_loaders_says_so(inline, boot, generation, is_told):
    boot(generation)
    calls = {
        "taujs_who_calls_service": {"service": "books.retire"},
        "taujs_get_route": {"path": "/cart"},
        "taujs_explain_route": {"path": "/cart"},
        "taujs_overview": {},
    }
    for tool, arguments in calls.items():
        assert ("declaredNote" in await inline.ask(tool, **arguments)) == is_told
        assert ("`head` loaders" in await inline.text(tool, **arguments)) == is_told
