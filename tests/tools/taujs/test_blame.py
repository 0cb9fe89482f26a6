"""A call is blamed only on evidence, and its service is found where no stack reaches it."""

import pytest
from support import write
from support.taujs import route, service_call

CUT_SHORT = "AppError: gone\n    at notFound (file:///x/node_modules/@taujs/server/dist/a.js:8:1)"
IMPORTS = 'import { defineService, defineServiceRegistry } from "@taujs/server/config";\n'


def report(server, name, message, file="books", kind="Error", **more):
    stack = f"{kind}: {message}\n    at f ({server.project}/src/{file}.ts:1:1)"[:200]
    error = {"name": kind, "message": message[:200], "stack": stack}
    server.log(name, "Service method failed", error=error, **more)


LONG = "x " * 150
# What each failed call threw, the request's own error, and the call that is to blame.
ERRORS = [
    ({"books.get": "gone"}, "gone", "books.get"),
    ({"books.get": "gone"}, "my own", None),
    ({"books.get": "no"}, "no such book", None),
    ({"books.get": "not found"}, "Page not found", None),
    ({"books.get": "gone"}, "cannot load: gone", "books.get"),
    ({"books.get": LONG}, LONG, "books.get"),
    ({"books.get": "gone", "notes.list": "late"}, "gone", "books.get"),
    ({"books.get": "gone", "notes.list": "late"}, "neither", None),
    ({"books.get": "timeout", "notes.list": "timeout"}, "timeout", "notes.list"),
    ({"cart.read": "caught"}, "my own", None),
]


async def test_only_the_call_whose_error_ended_the_request_is_blamed(inline, boot):
    server = boot()
    for name, (thrown, error, _) in enumerate(ERRORS):
        server.request(str(name), calls=[f"{call}!" for call in thrown], error=error)
        for at, message in enumerate(thrown.values()):
            report(server, str(name), message, file=str(at))
    server.flush()
    for name, (thrown, error, blamed) in enumerate(ERRORS):
        answer = await inline.ask("taujs_diagnose", requestId=name)
        call = answer.get("failingCall")
        assert (call and f"{call['service']}.{call['method']}") == blamed, error
        if blamed is None:
            assert "file" not in answer["place"]
            assert "otherRoutes" not in answer
            assert [each["message"] for each in answer["unblamedCalls"]] == list(thrown.values())


async def test_the_innermost_of_nested_calls_is_blamed(inline, boot):
    server = boot()
    server.request("r1", calls=["books.get!", service_call("cart.read!", 9)], error="gone")
    report(server, "r1", "gone", kind="TypeError")
    report(server, "r1", "gone", file="cart", kind="AppError")
    server.flush()
    answer = await inline.ask("taujs_diagnose", requestId="r1")
    assert (answer["failingCall"]["service"], "unblamedCalls" in answer) == ("books", False)


async def test_a_thrown_string_and_calls_whose_reports_are_lost(inline, boot):
    server = boot()
    server.request("string", calls=["books.get!"], error="Unknown error")
    server.log("string", "Service method failed", error="plain")
    server.request("declared", calls=["books.get!", "cart.read!"], error="gone")
    server.request("undeclared", calls=["books.get!"], error="gone")
    calls = [service_call("books.get!", 3), service_call("notes.list!", 7.5)]
    server.request("timed", calls=calls, error="gone")
    report(server, "timed", "gone", ms="7.5")
    server.flush()
    expected = {"string": "books", "declared": "cart", "undeclared": None, "timed": "notes"}
    for name, service in expected.items():
        answer = await inline.ask("taujs_diagnose", requestId=name)
        assert answer.get("failingCall", {}).get("service") == service, name


async def test_a_degraded_request_is_blamed_on_the_loader_that_failed(inline, boot):
    closure = route("/gift") | {"deferred": [{"key": "notes", "data": {"kind": "dynamic"}}]}
    server = boot(routes=[route("/cart", deferred={"notes": "notes.list"}), closure])
    failed = [{"key": "notes", "outcome": "failed", "ms": 2}]
    server.request("declared", calls=["notes.list!", "books.get!"], deferredData=failed)
    server.request("closure", "/gift", "/gift", calls=["books.get!"], deferredData=failed)
    server.request("hydration", calls=["books.get!"], client={"hydrated": False})
    server.flush()
    for name, service in {"declared": "notes", "closure": None, "hydration": None}.items():
        answer = await inline.ask("taujs_diagnose", requestId=name)
        assert answer.get("failingCall", {}).get("service") == service, name
        assert [call["service"] for call in answer["unblamedCalls"]] == ["books"]


async def test_a_loader_that_throws_its_own_error_is_placed_at_its_route(inline, boot):
    config = f"{IMPORTS}export default [\n  {{ path: '/gift' }},\n  {{ path: '/cart' }},\n];"
    write(inline.root, {"taujs.config.ts": config})
    server = boot()
    server.request("r1", calls=["books.get!"], error="my own")
    report(server, "r1", "gone")
    server.log("r1", "my own", origin="attr.data", httpStatus="500", stack=CUT_SHORT)
    server.flush()
    place = (await inline.ask("taujs_diagnose", requestId="r1"))["place"]
    assert (place["file"], place["definedAt"], place["basis"]) == ("taujs.config.ts", 4, "route")


def defining(head, body="get: async () => ({}),"):
    return f"{IMPORTS}{head} defineService({{\n  list: () => ({{ get: 1 }}),\n  {body}\n}});\n"


def registry(imports, entries):
    return {
        "src/all.ts": f"{IMPORTS}{imports}\nexport default defineServiceRegistry({{{entries}}});"
    }


DECOYS = {
    "src/cart.ts": defining("export const cart ="),
    "src/books.test.ts": defining("const books ="),
    "dist/books.js": defining("const books ="),
    "ignored/books.ts": defining("const books ="),
    ".gitignore": "ignored\n",
    "tsconfig.json": "{}",
}
# An app's files, and the one in which `books.get` is defined on line 4.
LAYOUTS = {
    "by its name": ({"src/b.ts": defining("export const booksService =")}, "src/b.ts"),
    "by its file": ({"src/books.service.js": defining("export default")}, "src/books.service.js"),
    "by the registry": (
        {"src/a.ts": defining("export const shelf =", "async get(p) {},")}
        | {"src/books.ts": defining("export const books =")}
        | registry('import { shelf } from "./a";', "cart,\n // books: old,\n books: shelf"),
        "src/a.ts",
    ),
    "renamed": (
        {"src/a.ts": defining("export const shelf: Shelf =", "'get': { handler },")}
        | registry('import { x, shelf as books } from "./a.js";', "books, cart"),
        "src/a.ts",
    ),
    "a default export": (
        {"src/shelf/index.ts": "\ufeff" + defining("export default").replace("\n", "\r\n")}
        | registry('import books from "./shelf";', "books"),
        "src/shelf/index.ts",
    ),
    "twice": ({f"{n}/books.ts": defining("const books =") for n in "ab"}, None),
    "in a package": (registry('import { books } from "library";', "books, cart"), None),
}


@pytest.mark.parametrize("layout", LAYOUTS)
async def test_the_service_is_found_in_the_source_when_the_stack_is_cut(inline, boot, layout):
    files, expected = LAYOUTS[layout]
    write(inline.root, DECOYS | files)
    server = boot()
    server.request("r1", calls=["books.get!"], error="gone")
    server.log("r1", "Service method failed", error={"message": "gone", "stack": CUT_SHORT})
    server.flush()
    place = (await inline.ask("taujs_diagnose", requestId="r1"))["place"]
    assert (place.get("file"), place.get("definedAt")) == (expected, expected and 4)
    assert "line" not in place
    assert place.get("candidates", []) == (sorted(files) if layout == "twice" else [])


async def test_a_cut_frame_can_only_be_of_a_script(inline, boot):
    write(inline.root, {"taujs.config.ts": "", "tsconfig.json": "{}"})
    server = boot(started=False)
    server.marker["graph"] = "/app/node_modules/.taujs/graph.json"
    server.start().fail("r1", ["f (/app/t"], message="m" * 176).flush()
    place = (await inline.ask("taujs_diagnose", requestId="r1"))["place"]
    assert (place["file"], place["basis"]) == ("taujs.config.ts", "cut_stack")
