import json
import shutil

import anyio
import pytest
from groundwire.stores.vendor.index import saves
from support.host import Sandbox
from support.inline import open_inline
from support.suites import FIND, SPEC, TEST262, commit, script, write


def names(answer):
    return [hit["path"].rpartition("/")[2].removesuffix(".js") for hit in answer["hits"]]


def stamp(answer):
    return next(each for each in answer["freshness"] if each["subject"] == "test262")


def lay_out(sandbox):
    write(sandbox.vendor, {"ecma262-es2025/spec.html": SPEC})
    write(sandbox.vendor / "test262", TEST262)
    return sandbox.vendor / "test262"


@pytest.fixture
def checkout(sandbox):
    root = lay_out(sandbox)
    commit(root)
    return root


@pytest.fixture(scope="module")
async def suite(tmp_path_factory):
    """One index for the tests that change nothing."""
    with Sandbox(tmp_path_factory.mktemp("suite")) as sandbox:
        root = lay_out(sandbox)
        write(sandbox.folder, {"outside.js": script("description: leaked")})
        (root / "test/outside.js").symlink_to(sandbox.folder / "outside.js")
        (root / "test/config.js").symlink_to("../.git/config")
        sha = commit(root)
        async with open_inline(sandbox, watching=False) as inline:
            inline.sha = sha
            yield inline


async def next_events(inline, clock):
    answer = await inline.ask("changes", since=clock, wait_ms=60_000, subjects="test262")
    return answer["events"], answer["clock"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"esid": "sec-islooselyequal"}, ["new", "old"]),
        ({"esid": "sec-abstract-equality"}, ["new", "old"]),
        ({"esid": "IsLooselyEqual"}, ["new", "old"]),
        ({"esid": "https://tc39.es/ecma262/#sec-islooselyequal"}, ["new", "old"]),
        ({"esid": "sec-array.prototype.find"}, ["length", "a-findIndex"]),
        ({"esid": "Array.prototype.findIndex"}, ["a-findIndex"]),
        ({"esid": "SEC-ARRAY."}, ["a-findIndex", "length"]),
        ({"esid": "sec-array.prototype.find", "query": "calls"}, ["a-findIndex"]),
        ({"query": "regexp-v-flag"}, ["sets", "about"]),
        ({"query": "detached"}, ["detached", "a-findIndex"]),
        ({"query": "BUFFER detach"}, ["a-findIndex", "detached"]),
        ({"query": "Array.prototype.find"}, ["length", "a-findIndex"]),
        ({"query": "??="}, ["nullish"]),
        ({"query": "café"}, ["old"]),
        ({"query": "11.9.3"}, ["old"]),
        ({"query": 'sets" OR "x NEAR( *'}, []),
        ({"query": "imported"}, []),
        ({"query": "leaked"}, []),
        ({"feature": "typedarray"}, ["a-findIndex", "detached"]),
        ({"feature": ["TypedArray", "resizable-arraybuffer"]}, ["a-findIndex"]),
        ({"flag": "module, onlyStrict"}, ["nullish"]),
        ({"negative": True}, ["nullish"]),
        ({"negative": "parse"}, ["nullish"]),
        ({"negative": "SyntaxError"}, ["nullish"]),
        ({"negative": "runtime"}, []),
        ({"negative": False, "flag": "onlyStrict"}, ["detached"]),
        ({"path": "test/built-ins/Array"}, ["a-findIndex", "length"]),
        ({"path": "built-ins\\Arr"}, ["a-findIndex", "length", "detached"]),
        ({"path": "./test/language/", "query": "equals"}, ["new", "old"]),
        ({"path": "../"}, []),
    ],
)
async def test_search(suite, arguments, expected):
    answer = await suite.ask("test262_search", **arguments)
    assert names(answer) == expected
    assert answer["total"] == len(expected)


async def test_a_hit_has_yamls_values_and_a_permanent_address(suite):
    answer = await suite.ask("test262.search", esid="sec-array.prototype.find")
    assert answer["hits"][0] == {
        "path": f"{FIND}/length.js",
        "url": f"https://github.com/tc39/test262/blob/{suite.sha}/{FIND}/length.js",
        "esid": "sec-array.prototype.find",
        "description": "`length` property",
        "includes": ["propertyHelper.js"],
        "es6id": "22.10",
    }
    assert answer["hits"][1]["description"] == "Calls IsDetachedBuffer first"
    assert (answer["index_sha"], answer["exact_total"]) == (suite.sha, 1)
    assert {"state": "watched", "revision": suite.sha[:12]}.items() <= stamp(answer).items()


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ({"feature": "regexp-v-flg"}, "regexp-v-flag"),
        ({"flag": "strict"}, "onlystrict"),
        ({"path": "test/nowhere"}, "No test's path"),
        ({"query": "detach zebra"}, 'No test has "zebra".'),
        ({"query": "detach sets"}, "Try fewer"),
        ({"esid": "IsLooslyEqual"}, "Try: sec-islooselyequal"),
        ({"esid": "sec-intl.collator"}, "ECMA-402's old ids were not checked"),
    ],
)
async def test_an_empty_search_says_why(suite, arguments, hint):
    assert hint in (await suite.ask("test262_search", **arguments))["hint"]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({}, "invalid_argument"),
        ({"query": "  "}, "invalid_argument"),
        ({"query": " ".join(map(str, range(99)))}, "argument_too_long"),
        ({"query": "a-" * 99}, "argument_too_long"),
        ({"feature": list(map(str, range(5000)))}, "argument_too_long"),
    ],
)
async def test_search_refusals(suite, arguments, reason):
    assert (await suite.refused("test262_search", **arguments))["reason"] == reason


async def test_pages_keep_the_ranking(suite):
    question = {"query": "detached", "limit": 1}
    first = await suite.ask("test262_search", **question)
    second = await suite.ask("test262_search", **question, cursor=first["next_cursor"])
    assert names(first) + names(second) == ["detached", "a-findIndex"]
    assert (second["total"], "next_cursor" in second) == (2, False)


async def test_get(suite):
    answer = await suite.ask("test262_get", path=f"{FIND}/length.js")
    assert answer["source"] == TEST262[f"{FIND}/length.js"]
    assert answer["front_matter"]["info"] == "The value is 1.\n  It is not writable."
    assert answer["front_matter"]["raw"] == {"es6id": "22.10"}
    assert (answer["test262_sha"], stamp(answer)["state"]) == (suite.sha, "live")
    assert (await suite.ask("test262_get", path=answer["url"]))["path"] == answer["path"]


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ("language/nullish.js", "test/language/nullish.js"),
        ("propertyHelper.js", "harness/propertyHelper.js"),
        ("./test/language/imported_FIXTURE.js", "test/language/imported_FIXTURE.js"),
    ],
)
async def test_get_takes_paths_as_runners_print_them(suite, given, path):
    answer = await suite.ask("test262_get", path=given)
    assert (answer["path"], answer["source"]) == (path, TEST262[path])


@pytest.mark.parametrize(
    ("path", "reason", "suggestion"),
    [
        (".git/HEAD", "not_a_test", None),
        ("test/../.git/HEAD", "not_a_test", None),
        ("test/config.js", "not_a_test", None),
        ("package.json", "not_a_test", None),
        ("test/outside.js", "outside_root", None),
        ("../ecma262-es2025/spec.html", "outside_root", None),
        ("/test/language/nullish.js", "outside_root", None),
        ("test/\0", "outside_root", None),
        ("test/language", "not_a_file", "test/language/nullish.js"),
        ("test/builtins/array/prototype/find/lenght.js", "no_such_test", f"{FIND}/length.js"),
        ("test/" + "x" * 1000, "no_such_test", None),
    ],
)
async def test_get_refusals(suite, path, reason, suggestion):
    answer = await suite.refused("test262_get", path=path)
    assert (answer["reason"], "source" in answer) == (reason, False)
    assert suggestion is None or suggestion in answer["suggestions"]


async def test_get_sees_a_save_at_once_and_pages_a_long_file(inline, checkout):
    path = "test/language/nullish.js"
    assert "url" in await inline.ask("test262_get", path=path)
    write(checkout, {path: script("description: [unclosed", "x;\n" * 20_000)})

    answer = await inline.ask("test262_get", path=path)

    assert answer["problem"].startswith("line 4: invalid YAML")
    assert ("url" in answer, stamp(answer)["dirty"]) == (False, True)
    assert len(json.dumps(answer, separators=(",", ":"))) < 32_768
    write(checkout, {path: script("description: mended", "x;\n" * 20_000)})
    expired = await inline.refused("test262_get", path=path, cursor=answer["next_cursor"])
    assert expired["reason"] == "cursor_expired"


async def test_a_commit_is_seen_by_the_next_call_with_no_watcher(sandbox, checkout):
    async with open_inline(sandbox, watching=False) as inline:
        first = await inline.ask("test262_search", path="test", limit=1)
        shutil.rmtree(checkout / "test/language")
        write(checkout, {"test/staging/new.js": script("description: new")})
        sha = commit(checkout)

        answer = await inline.ask("test262_search", path="test")

        assert names(answer) == ["a-findIndex", "length", "detached", "about", "sets", "new"]
        assert answer["index_sha"] == sha
        cursor = first["next_cursor"]
        expired = await inline.refused("test262_search", path="test", limit=1, cursor=cursor)
        assert expired["reason"] == "cursor_expired"


@pytest.mark.parametrize("watching", [True, False])
async def test_a_save_is_in_the_very_next_search(sandbox, checkout, watching):
    async with open_inline(sandbox, watching=watching) as inline:

        async def found():
            answer = await inline.ask("test262_search", query="zebra")
            assert stamp(answer)["state"] == "watched"
            return [hit["path"] for hit in answer["hits"]]

        assert await found() == []
        write(checkout, {"test/new/deep/a.js": script("description: zebra")})
        assert await found() == ["test/new/deep/a.js"]
        (checkout / "test/new").rename(checkout / "test/old")
        assert await found() == ["test/old/deep/a.js"]
        write(checkout, {"test/old/deep/a.js": script("description: horse")})
        assert await found() == []


async def test_a_test_that_is_not_utf8_is_listed_as_unreadable(inline, checkout):
    encodings = ["utf-16", "utf-16-be", "utf-16-le", "utf-32", "utf-8-sig"]
    write(checkout, {f"test/{e}.js": script("description: zebra").encode(e) for e in encodings})
    answer = await inline.ask("test262_search", query="zebra")
    assert (names(answer), answer["unreadable"]["total"]) == (["utf-8-sig"], 4)
    assert all("as UTF-8" in test["problem"] for test in answer["unreadable"]["tests"])
    assert "as UTF-8" in (await inline.refused("test262_get", path="test/utf-16.js"))["message"]


async def test_saves_reach_the_index_and_the_feed(inline, checkout):
    await inline.ask("test262_search", query="sets")
    clock = (await inline.ask("changes"))["clock"]
    fresh = "test/staging/deep/er/fresh.js"

    write(checkout, {fresh: script("description: zebra")})
    (event,), clock = await next_events(inline, clock)
    assert (event["kind"], event["details"]["added"]) == ("tests_changed", [fresh])
    answer = await inline.ask("test262_search", query="zebra")
    assert answer["hits"] == [{"path": fresh, "description": "zebra"}]
    assert stamp(answer)["dirty"]

    write(checkout, {fresh: script("description: zebra\n  features: {")})
    (event,), clock = await next_events(inline, clock)
    assert event["details"] == {"modified": [fresh], "modified_total": 1}
    answer = await inline.ask("test262_search", query="zebra")
    assert answer["total"] == 0
    assert answer["unreadable"]["tests"][0]["problem"].startswith("line 4: invalid YAML")

    (checkout / "test/staging").rename(checkout / "moved")
    (event,), clock = await next_events(inline, clock)
    assert event["details"]["removed"] == [fresh]

    (row,) = (r for s in inline.runtime.stores.values() for r in s.status() if "tests" in r.detail)
    assert (row.detail, row.stamp.state) == ("8 tests", "watched")


async def test_a_checkout_that_was_never_searched_gives_events_and_builds_nothing(inline, checkout):
    clock = (await inline.ask("changes"))["clock"]
    write(checkout, {"test/language/nullish.js": script("description: changed")})
    events, _ = await next_events(inline, clock)
    assert events[0]["details"]["files"] == ["test/language/nullish.js"]
    assert not list(inline.sandbox.home.rglob("*.sqlite"))


async def test_the_timer_finds_saves_when_watching_fails(inline, checkout, monkeypatch):
    def refuse(*_, **__):
        raise OSError("no watches left")

    monkeypatch.setattr("watchfiles.awatch", refuse)
    monkeypatch.setattr("groundwire.watchers.tree._library", refuse)
    monkeypatch.setattr(saves, "_UNWATCHED_SURVEY_SECONDS", 0.2)
    await inline.ask("test262_search", query="sets")
    clock = (await inline.ask("changes"))["clock"]

    write(checkout, {"test/fresh.js": script("description: zebra")})

    assert stamp(await inline.ask("test262_search", query="zebra"))["state"] == "stale"
    assert "no watches left" in (await inline.ask("changes"))["not_covered"]["test262"]
    await next_events(inline, clock)
    assert names(await inline.ask("test262_search", query="zebra")) == ["fresh"]
    rows = [row for each in inline.runtime.stores.values() for row in each.status()]
    assert any("no watches left" in (row.problem or "") for row in rows)


async def test_a_broken_checkout_is_stale_until_it_is_mended(sandbox, checkout):
    async with open_inline(sandbox, watching=False) as inline:
        await inline.ask("test262_search", query="sets")
        (checkout / "test").rename(checkout / "away")
        answer = await inline.ask("test262_search", query="sets")
        assert (names(answer), stamp(answer)["state"]) == (["sets"], "stale")
        assert "no `test` folder" in stamp(answer)["reason"]
        (checkout / "away").rename(checkout / "test")
        assert stamp(await inline.ask("test262_search", query="sets"))["state"] == "watched"


@pytest.mark.parametrize("damage", ["header", "middle", "unwritable"])
async def test_a_damaged_or_unwritable_cache_costs_only_time(sandbox, checkout, damage):
    async with open_inline(sandbox, watching=False) as inline:
        await inline.ask("test262_search", query="sets")
    (file,) = sandbox.home.rglob("*.sqlite")
    data = file.read_bytes()
    shutil.rmtree(file.parent)
    if damage == "unwritable":
        file.parent.write_text("in the way")
    else:
        kept = 0 if damage == "header" else 3 * 4096
        write(file.parent, {file.name: data[:kept].ljust(len(data), b"x")})

    async with open_inline(sandbox, watching=False) as inline:
        assert names(await inline.ask("test262_search", query="sets")) == ["sets"]


async def test_a_first_search_fetches_the_suite_and_concurrent_ones_share_the_build(sandbox):
    upstream = sandbox.folder / "upstream"
    write(upstream / "test262", TEST262)
    sha = commit(upstream / "test262")
    sandbox.online(upstream.as_uri())
    answers = []

    async def search():
        answers.append(await inline.ask("test262_search", query="sets"))

    async with open_inline(sandbox) as inline, anyio.create_task_group() as tasks:
        for _ in range(4):
            tasks.start_soon(search)
    assert [(names(answer), answer["index_sha"]) for answer in answers] == [(["sets"], sha)] * 4
    assert "upstream_checked_at" in stamp(answers[0])


async def test_offline_with_no_suite_names_the_remedy(inline):
    assert "fetch test262" in (await inline.refused("test262_search", query="x"))["message"]


async def test_a_built_in_has_the_tests_of_its_folder_whatever_their_esid(inline, sandbox):
    titles = {
        "sec-map.prototype.get": "Map.prototype.get ( _key_ )",
        "sec-size": "get Map.prototype.size",
        "sec-map-iterable": "Map ( [ _iterable_ ] )",
        "sec-iterate": "%TypedArray%.prototype [ %Symbol.iterator% ] ( )",
        "sec-format": "Intl.ListFormat.prototype.format ( _list_ )",
    }
    spec = "".join(f'<emu-clause id="{k}"><h1>{v}</h1></emu-clause>' for k, v in titles.items())
    spec += '<emu-clause id="sec-op" aoid="Set"><h1>Set ( _O_ )</h1></emu-clause>'
    esids = {
        "built-ins/Map/prototype/get/a-misfiled": "sec-mapprototype.get",
        "built-ins/Map/prototype/get/deep/nested": "pending",
        "built-ins/Map/prototype/get/exact": "sec-map.prototype.get",
        "built-ins/Map/prototype/getOr/neighbour": "pending",
        "built-ins/Map/prototype/size/size": "pending",
        "built-ins/Map/constructs": "pending",
        "built-ins/Set/constructs-a-set": "pending",
        "built-ins/TypedArray/prototype/Symbol.iterator/iterates": "pending",
        "annexB/built-ins/Map/prototype/get/legacy": "pending",
        "intl402/ListFormat/prototype/format/formats": "pending",
    }
    write(sandbox.vendor, {"ecma262-es2025/spec.html": spec})
    tests = {f"test/{path}.js": script(f"esid: {esid}") for path, esid in esids.items()}
    write(sandbox.vendor / "test262", tests)
    for esid, expected in {
        "Map.prototype.get": ["exact", "legacy", "a-misfiled", "nested"],
        "sec-size": ["size"],
        "sec-map-iterable": ["constructs"],
        "sec-iterate": ["iterates"],
        "sec-format": ["formats"],
        "sec-op": [],
        "Map.prototype.getOr": ["neighbour"],
    }.items():
        assert names(await inline.ask("test262_search", esid=esid)) == expected, esid
    text = await inline.text("test262_search", esid="Map.prototype.get")
    assert "the first 1 by that id, the rest by the built-in's folder" in text
