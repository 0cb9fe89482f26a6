"""From a failure to its place in the code."""

import json
import os

import pytest
from groundwire.stores.taujs.files.records import seconds
from support import write

FILES = {
    "src/books.ts": "export const books = {\n  get: () => shelf.find(),\n};\n",
    "src/cart.ts": "",
    "src/cart.test.ts": "",
    "lib/only/one.ts": "",
}


def cut_at(frame):
    """A stack that reaches the server's limit of 200 characters just as `frame` ends."""
    filler = "wrap (file:///x/node_modules/@taujs/server/dist/"
    room = 200 - len("Error: no such book") - 2 * len("\n    at ") - len(frame) - len(filler)
    assert room > 8
    return [f"{filler}{'c' * (room - 8)}.js:1:2)", frame]


PLACES = [
    (["get (/app/src/books.ts:2:20)"], "line", "src/books.ts", 2),
    (
        ["async get (file:///app/src/books.ts:2:20)", "next (/app/src/cart.ts:9:1)"],
        "line",
        "src/books.ts",
        2,
    ),
    (["/app/src/books.ts:2:20"], "line", "src/books.ts", 2),
    (["get (/app/src/books.ts?t=1700:2:20)"], "line", "src/books.ts", 2),
    (
        ["q (/app/node_modules/pg/x.js:5:5)", "get (/app/src/books.ts:2:20)"],
        "line",
        "src/books.ts",
        2,
    ),
    (
        ["Array.map (<anonymous>)", "f (node:internal/x:1:1)", "g (/app/src/books.ts:2:1)"],
        "line",
        "src/books.ts",
        2,
    ),
    (["get (/app/src/(shop)/my file.ts:7:1)"], "line", "src/(shop)/my file.ts", 7),
    (cut_at("get (/app/src/books.ts:2:20)"), "line", "src/books.ts", 2),
    (cut_at("get (/app/src/books.ts:2:2"), "file", "src/books.ts", None),
    (cut_at("/app/src/books.ts:2:2"), "file", "src/books.ts", None),
    (cut_at("get (/app/src/books.ts:2"), "file", "src/books.ts", None),
    (cut_at("get (/app/src/books.ts"), "file", "src/books.ts", None),
    (cut_at("get (/app/src/bo"), "file", "src/books.ts", None),
    (cut_at("get (/app/li"), "file", "lib/only/one.ts", None),
    (cut_at("get (/app/src/cart."), "none", None, None),
    (cut_at("get (/app/src/"), "none", None, None),
    (cut_at("get (/app/no"), "none", None, None),
    (cut_at("get (/ap"), "none", None, None),
    (cut_at("ge"), "none", None, None),
    ([], "none", None, None),
]


@pytest.fixture
def moved(boot, sandbox):
    """A server that ran the project at `/app`, as one in a container does."""

    def start(generation="B"):
        write(sandbox.project, FILES)
        server = boot(generation, started=False)
        server.marker["graph"] = "/app/node_modules/.taujs/graph.json"
        return server.start()

    return start


async def test_the_place_states_its_precision(inline, moved):
    server = moved()
    for name, (frames, *_) in enumerate(PLACES):
        server.fail(str(name), frames)
    server.flush()
    for name, (frames, *expected) in enumerate(PLACES):
        place = (await inline.ask("taujs_diagnose", requestId=name))["place"]
        assert [place["precision"], place.get("file"), place.get("line")] == expected, frames


async def test_the_definition_stands_in_for_a_useless_stack(inline, moved):
    moved("D").fail("r1", cut_at("get (/app/src/")).flush()
    place = (await inline.ask("taujs_diagnose", requestId="r1"))["place"]
    assert (place["precision"], place["file"], place["basis"]) == (
        "file",
        "src/books.ts",
        "definitionLocation",
    )


async def test_one_call_has_all_that_a_fix_needs(inline, moved):
    server = moved()
    os.utime(inline.root / "src/books.ts", (0, 0))
    server.request("gift", "/gift", "/gift", calls=["books.get"])
    server.fail("older", [], call="notes.list")
    await inline.ask("taujs_overview")
    server.fail("latest", ["get (/app/src/books.ts:2:20)"]).flush()
    answer = await inline.ask("taujs_diagnose")
    assert answer["requestId"] == answer["episode"]["requestId"] == "latest"
    assert (answer["failingCall"]["service"], answer["failingCall"]["method"]) == ("books", "get")
    assert answer["place"] == {
        "precision": "line",
        "file": "src/books.ts",
        "line": 2,
        "column": 20,
        "function": "get",
        "basis": "stack",
        "code": "get: () => shelf.find(),",
    }
    assert [line["msg"] for line in answer["logs"]] == ["Service method failed"]
    others = answer["otherRoutes"]
    assert [edge["path"] for edge in others["declared"]["items"]] == ["/gift", "/"]
    assert [edge["path"] for edge in others["observed"]["items"]] == ["/gift"]
    assert answer["succeededSince"] is False


async def test_success_since_counts_later_boots_and_tells_the_same_url(inline, moved, boot):
    server = moved().fail("bad", ["get (/app/src/books.ts:2:20)"])
    server.request("other", "/book/1", "/book/:id")
    server.flush()
    answer = await inline.ask("taujs_diagnose", requestId="bad")
    assert (answer["succeededSince"], answer["since"]["samePathnameSucceeded"]) == (True, False)
    server.kill()
    os.utime(inline.root / "src/books.ts", (2**32, 2**32))
    fixed = boot()
    fixed.request("again", "/book/7", "/book/:id")
    fixed.flush()
    answer = await inline.ask("taujs_diagnose", route="/book/7", boot="previous")
    assert answer["since"]["lastSuccess"]["bootId"] == fixed.id
    assert answer["since"]["samePathnameSucceeded"]
    assert "has changed since" in answer["place"]["note"]


async def test_the_failing_call_is_the_one_whose_error_ended_the_request(inline, moved):
    server = moved()
    server.request("r1", calls=["books.get!", "cart.read!"], error="fatal")
    for message, file in (("fatal", "books"), ("caught", "cart")):
        stack = f"Error: {message}\n    at f (/app/src/{file}.ts:1:1)"
        server.log("r1", "Service method failed", error={"message": message, "stack": stack})
    server.flush()
    answer = await inline.ask("taujs_diagnose", requestId="r1")
    assert (answer["failingCall"]["service"], answer["place"]["file"]) == ("books", "src/books.ts")


async def test_a_callers_line_does_not_stand_in_for_the_throwers_file(inline, moved):
    server = moved().fail("r1", cut_at("get (/app/src/bo"))
    server.log(
        "r1", "no such book", stack="AppError: no such book\n    at f (/app/src/cart.ts:1:1)"
    )
    server.flush()
    place = (await inline.ask("taujs_diagnose", requestId="r1"))["place"]
    assert (place["precision"], place["file"]) == ("file", "src/books.ts")


async def test_requests_that_share_an_id_keep_their_own_lines(inline, moved):
    moved().fail("twin", ["a (/app/src/cart.ts:1:1)"]).fail(
        "twin", ["b (/app/src/books.ts:2:1)"]
    ).flush()
    answer = await inline.ask("taujs_diagnose", requestId="twin")
    assert (answer["place"]["file"], answer["logsTotal"]) == ("src/books.ts", 1)


async def test_a_retry_with_the_same_id_does_not_hide_the_failure(inline, moved):
    server = moved().fail("twin", [])
    server.request("twin", "/book/7", "/book/:id")
    server.flush()
    answer = await inline.ask("taujs_diagnose", requestId="twin")
    assert (answer["episode"]["outcome"], answer["succeededSince"]) == ("failed", True)


async def test_with_no_failure_it_takes_a_degraded_request_or_says_so(inline, moved):
    server = moved()
    server.request("fine")
    server.flush().kill()
    healthy = await inline.ask("taujs_diagnose", boot="previous")
    assert (healthy["episode"], healthy["note"]) == (
        None,
        "None of 1 recorded requests failed or was degraded.",
    )
    server.request(
        "late", calls=["notes.list!"], deferredData=[{"key": "n", "outcome": "failed", "ms": 1}]
    )
    server.flush()
    degraded = await inline.ask("taujs_diagnose", boot="previous")
    assert (degraded["degraded"], degraded["failingCall"]["service"]) == (
        ["deferred loader n failed"],
        "notes",
    )
    clash = await inline.refused("taujs_diagnose", requestId="late", route="/gift", boot="previous")
    assert clash["reason"] == "conflicting_selectors"


async def test_a_stack_cannot_have_a_file_outside_the_project_read(inline, moved, sandbox):
    write(sandbox.folder, {"private.txt": "PRIVATE"})
    (inline.root / "link.ts").symlink_to(sandbox.folder / "private.txt")
    server = moved()
    server.fail("0", ["f (/app/../private.txt:1:1)"]).fail("1", ["f (/app/link.ts:1:1)"])
    server.fail("2", cut_at("f (/app/../priv"))
    server.fail(
        "3", ["get (/app/src/books.ts:2:1)"], message="id x\n    at f (/app/src/cart.ts:1:1)"
    )
    server.flush()
    places = [(await inline.ask("taujs_diagnose", requestId=n))["place"] for n in range(4)]
    assert "PRIVATE" not in json.dumps(places)
    assert places[2]["precision"] == "none"
    assert places[3]["file"] == "src/books.ts"


async def test_a_linked_framework_is_not_the_apps_code(inline, moved):
    write(inline.root, {"packages/server/dist/chunk.js": ""})
    server = moved()
    (inline.root / "node_modules/@taujs").mkdir()
    (inline.root / "node_modules/@taujs/server").symlink_to(inline.root / "packages/server")
    server.request("r1", calls=["books.get!"], error="no")
    linked = f"{inline.root}/packages/server/dist/chunk.js"
    stack = f"Error: no\n    at f ({linked}:8:1)\n    at g (/app/src/books.ts:2:1)"
    server.log("r1", "Service method failed", error={"message": "no", "stack": stack})
    server.flush()
    assert (await inline.ask("taujs_diagnose", requestId="r1"))["place"]["file"] == "src/books.ts"


async def test_a_file_edited_under_a_running_server_may_not_be_what_ran(inline, moved):
    server = moved()
    edited = seconds(server.now())
    os.utime(inline.root / "src/books.ts", (edited, edited))
    server.now()
    server.fail("r1", ["get (/app/src/books.ts:2:20)"]).flush()
    assert "older code" in (await inline.ask("taujs_diagnose", requestId="r1"))["place"]["note"]


async def test_a_request_that_took_the_server_down(inline, moved):
    server = moved()
    server.request("fine")
    stack = "Error: no\n    at f (/app/src/books.ts:2:1)"
    server.log("last", "Service method failed", error={"message": "no", "stack": stack})
    server.flush().kill()
    answer = await inline.ask("taujs_diagnose", boot="previous")
    assert (answer["requestId"], answer["place"]["line"]) == ("last", 2)


@pytest.mark.parametrize("error", [None, "no such book"])
async def test_logs_that_cannot_be_read_are_not_taken_for_silence(inline, moved, error):
    server = moved()
    server.request("r1", error=error)
    server.flush().kill()
    (server.folder / "logs.ndjson").unlink()
    assert "logs.ndjson is missing" in (await inline.ask("taujs_diagnose", boot="previous"))["note"]
