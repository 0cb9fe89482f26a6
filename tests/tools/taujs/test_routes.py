"""The tools that read the graph."""

import json
import os
import shutil

import pytest
from support import write
from support.taujs import GENERATIONS, ROUTES, build, graph, instant, route, service_call


def paths(answer):
    return [row["path"] for row in answer["routes"]["items"]]


@pytest.mark.parametrize("generation", GENERATIONS)
async def test_every_generation_reads(inline, boot, generation):
    server = boot(generation).fail("r1", ["get (/x/src/books.ts:3:9)"]).flush()
    overview = await inline.ask("taujs_overview")
    assert (overview["mode"], overview["bootId"]) == ("active", server.id)
    assert overview["routeData"] == {"service": 4, "dynamic": 0, "none": 1}
    assert overview["freshness"] == [
        {
            "subject": "taujs",
            "source": "boot",
            "state": "live",
            "revision": server.id,
            "as_of": server.graph["emittedAt"],
        }
    ]
    assert (await inline.ask("taujs_get_episode", requestId="r1"))["episode"]["outcome"] == "failed"
    assert (await inline.ask("taujs_get_episode_logs", requestId="r1"))["logsTotal"] == 1


async def test_a_newer_graph_asks_for_an_upgrade_even_after_a_good_one(inline, boot):
    server = boot("E")
    await inline.ask("taujs_overview")
    server.write("graph.json", server.graph | {"schemaVersion": 4})
    for _ in ("live", "stopped"):
        refusal = await inline.refused("taujs_overview")
        assert refusal["reason"] == "schema_skew"
        assert "Upgrade groundwire" in refusal["message"]
        server.kill()


async def test_keys_that_a_later_server_adds_are_tolerated(inline, boot):
    server = boot("E", [route("/", "cart.read", locale="fr")], regions=["eu"])
    server.request("r1", "/", "/", calls=[service_call("cart.read", retries=2)], edge="cdn")
    server.flush()
    assert paths(await inline.ask("taujs_list_routes")) == ["/"]
    assert "malformedRecords" not in await inline.ask("taujs_get_episode", requestId="r1")


async def test_a_build_answers_when_no_server_has_run(inline):
    assert (await inline.refused("taujs_overview"))["reason"] == "nothing_emitted"
    build(inline.root, at="2026-01-02T03:04:05.006Z")
    answer = await inline.ask("taujs_overview")
    assert (answer["mode"], answer["source"], answer["episodesAvailable"]) == (
        "stale",
        "build",
        False,
    )
    assert "2026-01-02T03:04:05.006Z" in answer["staleness"]
    assert answer["freshness"][0]["state"] == "stale"
    unknown = await inline.ask("taujs_who_calls_service", service="nope")
    assert unknown["servicesSeenOnRouteEdges"]["items"] == ["books", "notes", "cart"]


@pytest.mark.parametrize("generation", ["B", "E"])
@pytest.mark.parametrize(("lead", "source"), [(60, "build"), (-60, "boot")])
async def test_the_later_of_a_past_boot_and_a_build_wins(inline, boot, generation, lead, source):
    server = boot(generation)
    build(inline.root, at=instant(os.path.getmtime(server.folder) + lead))
    assert (await inline.ask("taujs_overview"))["source"] == "boot"
    server.kill()
    assert (await inline.ask("taujs_overview"))["source"] == source


async def test_each_write_is_seen_by_the_next_call(inline, boot):
    server = boot()
    for count in range(1, 12):
        routes = [route(f"/{n}") for n in range(count)]
        server.write("graph.json", graph(routes, at=server.graph["emittedAt"]))
        assert (await inline.ask("taujs_overview"))["routeCount"] == count


@pytest.mark.parametrize(
    "content", ['{"schemaVersion": 1}', '{"schemaVersion": 1, "rou', "", "null"]
)
async def test_a_bad_graph_is_a_typed_failure_and_doctor_still_has_episodes(inline, boot, content):
    server = boot(started=False).fail("r1", [])
    server.graph = content
    server.start()
    assert (await inline.refused("taujs_overview"))["reason"] == "unreadable"
    report = await inline.ask("taujs_doctor")
    assert report["graphUnavailable"]["reason"] == "unreadable"
    assert "warnings" not in report
    assert report["failedEpisodes"]["total"] == 1


@pytest.mark.parametrize("generation", ["B", "E"])
@pytest.mark.parametrize("harm", ["tear", "delete"])
async def test_the_last_good_graph_outlives_its_file(inline, boot, generation, harm):
    server = boot(generation)
    await inline.ask("taujs_overview")
    if harm == "tear":
        server.write("graph.json", "{")
    else:
        shutil.rmtree(inline.root / "node_modules")
    answer = await inline.ask("taujs_list_routes")
    assert answer["routes"]["total"] == len(ROUTES)
    assert (answer["freshness"][0]["state"], answer["freshness"][0]["source"]) == (
        "stale",
        "history",
    )


async def test_a_new_marker_beside_the_old_graph_is_not_called_fresh(inline, boot):
    old = boot(started=False)
    old.marker["startedAt"] = old.graph["emittedAt"] = "2020-01-01T00:00:00.000Z"
    old.start().kill()
    await inline.ask("taujs_overview")
    new = boot(routes=[route("/new")], started=False).flush()
    new.write("dev.json", new.marker)
    early = await inline.ask("taujs_list_routes")
    assert "earlier boot" in early["freshness"][0]["reason"]
    new.write("graph.json", new.graph)
    assert paths(await inline.ask("taujs_list_routes")) == ["/new"]
    assert (await inline.ask("taujs_compare_graphs"))["summary"]["removed"] == len(ROUTES)


async def test_an_unknown_app_names_the_known_ones(inline, boot):
    boot(routes=[route("/a"), route("/b", app="admin")])
    assert paths(await inline.ask("taujs_list_routes", appId="admin")) == ["/b"]
    refusal = await inline.refused("taujs_list_routes", appId="admn")
    assert (refusal["reason"], refusal["suggestions"]) == ("unknown_app", ["admin"])
    assert refusal["knownAppIds"]["items"] == ["shop", "admin"]


async def test_route_pages_survive_traffic_but_not_a_new_graph(inline, boot):
    server = boot()
    first = await inline.ask("taujs_list_routes", limit=3)
    server.fail("r1", []).flush()
    second = await inline.ask("taujs_list_routes", limit=3, cursor=first["next_cursor"])
    assert paths(first) + paths(second) == [row["path"] for row in ROUTES]
    server.write("graph.json", graph([route("/x")]))
    expired = await inline.refused("taujs_list_routes", limit=3, cursor=first["next_cursor"])
    assert expired["reason"] == "cursor_expired"


URLS = [
    ("/book/7", "/book/:id", {"id": "7"}),
    ("/book/new", "/book/new", None),
    ("http://localhost:5173/book/a%20b?x=1#top", "/book/:id", {"id": "a b"}),
    ("localhost:5173/book/new?x=1", "/book/new", {}),
    ("book/7", "/book/:id", {"id": "7"}),
    ("/book/7/notes", "/book/:id/notes", {"id": "7"}),
    ("/book/new/notes", "/book/:id/notes", {"id": "new"}),
    ("/docs/a/b", "/docs/*", {"*": "a/b"}),
    ("/docs/", "/docs/:page", {"page": ""}),
    ("/docs/a", "/docs/:page", {"page": "a"}),
    ("/cover/7.png", "/cover/:id.png", {"id": "7"}),
    ("/range/1-9", "/range/:from-:to", {"from": "1", "to": "9"}),
    ("/range/1-2-3", "/range/:from-:to", {"from": "1-2", "to": "3"}),
    ("/docs/v2", "/docs/v*", {"*": "2"}),
    ("/tag", "/tag/:name?", {}),
    ("/tag/x", "/tag/:name?", {"name": "x"}),
    ("/year/2020", r"/year/:y(^\d+$)", {"y": "2020"}),
    ("/a:b", "/a::b", {}),
    ("/caf%C3%A9", "/café", {}),
    ("/book/7/", None, None),
    ("/Book/7", None, None),
    ("/docs", None, None),
    ("/book/:ids", None, None),
]


async def test_a_concrete_url_resolves_as_an_inference(inline, boot):
    boot(routes=[route(path) for path in dict.fromkeys(path for _, path, _ in URLS if path)])
    for url, path, params in URLS:
        answer = await inline.call("taujs_get_route", path=url)
        if path is None:
            assert answer["reason"] == "route_not_found", url
        else:
            assert [row["path"] for row in answer["routes"]] == [path], url
            assert answer.get("inferred", {}).get("params") == params, url


@pytest.mark.parametrize("tool", ["taujs_get_route", "taujs_explain_route"])
async def test_selectors_are_required_and_must_agree(inline, boot, tool):
    boot()
    assert (await inline.refused(tool))["reason"] == "selector_required"
    await inline.ask(tool, routeId="shop:/book/:id", path="/book/7")
    clash = await inline.refused(tool, routeId="shop:/cart", path="/gift")
    assert clash["reason"] == "conflicting_selectors"
    assert (clash["routeIdMatches"], clash["pathMatches"]) == (["shop:/cart"], ["shop:/gift"])
    assert (await inline.refused(tool, routeId="shop:/crat"))["suggestions"][0] == "shop:/cart"
    assert (await inline.refused(tool, pth="/cart"))["reason"] == "unknown_argument"


async def test_explain_has_every_loader_and_the_traffic(inline, boot):
    loaders = {"deferred": {"notes": "notes.list"}, "head": "books.featured"}
    server = boot("C", [route("/book/:id", "books.get", **loaders), route("/cart")])
    for ms in range(1, 101):
        server.request(f"r{ms}", "/book/1", "/book/:id", calls=[service_call("books.get", ms)])
    server.fail("bad", [], call="notes.list").flush()
    (book,) = (await inline.ask("taujs_explain_route", path="/book/:id"))["explanations"]
    assert book["deferred"][0]["data"]["schema"]["name"] == "list"
    assert book["head"]["data"]["source"] == "declared"
    traffic = book["traffic"]
    assert traffic["counts"] == {
        "requests": 101,
        "complete": 100,
        "failed": 1,
        "aborted": 0,
        "degraded": 0,
    }
    assert traffic["recentFailures"][0]["requestId"] == "bad"
    slowest = traffic["serviceLatency"]["items"][0]
    assert [slowest[name] for name in ("calls", "p50", "p95", "p99", "max")] == [
        100,
        50,
        95,
        99,
        100,
    ]
    (cart,) = (await inline.ask("taujs_explain_route", path="/cart"))["explanations"]
    assert cart["traffic"]["note"] == "Not exercised yet."
    server.kill()
    stopped = await inline.ask("taujs_explain_route", path="/cart")
    assert stopped["trafficUnavailable"]["reason"] == "no_active_dev_boot"


async def test_a_host_route_is_explained_from_its_traffic(inline, boot):
    server = boot("D", [route("/*")])
    server.host_request("h1", "GET", "/api/7", "/api/:id", calls=["books.get"])
    server.host_request("h2", "DELETE", "/api/7", "/api/:id", calls=["books.retire"])
    server.flush()
    for selector in ({"path": "/api/:id"}, {"path": "/api/9"}, {"routeId": "host:GET /api/:id"}):
        answer = await inline.ask("taujs_explain_route", **selector)
        assert answer["explanations"] == []
        assert answer["hostObserved"]["methods"] == ["DELETE", "GET"]
        assert [row["requestId"] for row in answer["hostObserved"]["episodes"]] == ["h2", "h1"]


async def test_edges_keep_their_sources_apart(inline, boot):
    routes = [
        route("/both", "books.get", deferred={"again": "books.get"}, head="books.get"),
        route("/later", deferred={"book": "books.get"}),
        route("/title", head="books.get"),
    ]
    server = boot("D", routes)
    server.request("r1", "/both", "/both", calls=["books.get"])
    server.host_request("h1", "GET", "/api", "/api", calls=["books.get", "books.get"])
    server.flush()
    answer = await inline.ask("taujs_who_calls_service", service="books", method="get")
    assert [(e["source"], e["path"], e.get("declaredVia")) for e in answer["edges"]] == [
        ("declared", "/both", "serviceData"),
        ("declared", "/later", "deferred"),
        ("declared", "/title", "head"),
        ("observed", "/both", None),
    ]
    (host,) = answer["hostObserved"]
    assert (host["source"], host["methodCallCount"], host["routeCallCount"]) == (
        "hostObserved",
        3,
        2,
    )
    assert "appId" not in host
    assert answer["definitionLocation"] == {"status": "known", "path": "src/books.ts"}
    idle = await inline.ask("taujs_who_calls_service", service="books", method="retire")
    assert "not exercised yet" in idle["note"]


async def test_observations_are_dated_and_never_another_boots(inline, boot):
    old = boot().fail("r1", []).flush()
    observations = (old.folder / "observations.json").read_text()
    old.kill()
    past = await inline.ask("taujs_who_calls_service", service="books")
    assert json.loads(observations)["updatedAt"] in past["observedStaleness"]
    boot().write("observations.json", observations)
    now = await inline.ask("taujs_who_calls_service", service="books")
    assert {edge["source"] for edge in now["edges"]} == {"declared"}
    then = await inline.ask("taujs_who_calls_service", service="books", boot="previous")
    assert then["edgeCounts"]["observed"] == 1


@pytest.mark.parametrize(
    ("content", "reason"), [('{"schemaVer', "unreadable"), ('{"schemaVersion": 9}', "schema_skew")]
)
async def test_unusable_observations_are_not_taken_for_none(inline, boot, content, reason):
    boot().write("observations.json", content)
    answer = await inline.ask("taujs_who_calls_service", service="books")
    assert answer["observedUnavailable"]["reason"] == reason
    assert answer["edgeCounts"] == {"declared": 3}
    assert "note" not in answer


async def test_a_name_that_the_registry_lacks_shows_its_dangling_edges(inline, boot):
    boot(routes=[route("/a", "book.get"), route("/b", "books.fetch")])
    service = await inline.refused("taujs_who_calls_service", service="book")
    assert (service["reason"], service["suggestions"][0]) == ("unknown_service", "books")
    assert service["danglingEdges"][0]["path"] == "/a"
    method = await inline.refused("taujs_who_calls_service", service="books", method="fetch")
    assert (method["reason"], method["danglingEdges"][0]["path"]) == ("unknown_method", "/b")


async def test_a_definition_that_leads_out_of_the_project_is_dropped(inline, boot):
    server = boot("D")
    for path in ("/etc/passwd", "../x.ts", "a//b.ts", "a\\b.ts", "./a.ts", "C:/a.ts"):
        server.graph["services"][0]["definitionLocation"]["path"] = path
        server.write("graph.json", server.graph)
        answer = await inline.ask("taujs_who_calls_service", service="books")
        assert "definitionLocation" not in answer, path


async def test_a_thousand_routes_give_bounded_answers_with_totals(inline, boot):
    server = boot(routes=[route(f"/r{n}", "books.get", render=None) for n in range(1000)])
    for n in range(2000):
        server.log("chatty", f"line {n} " + "x" * 400)
    server.request("chatty")
    server.flush()
    doctor = await inline.ask("taujs_doctor")
    callers = await inline.ask("taujs_who_calls_service", service="books")
    explained = await inline.ask("taujs_explain_route", path="/r5")
    logs = await inline.ask("taujs_get_episode_logs", requestId="chatty")
    assert doctor["warnings"]["totals"] == {"warn": 1000}
    assert doctor["defaultedRenders"]["total"] == doctor["neverExercised"]["total"] == 1000
    assert callers["edgeCounts"]["declared"] == 1000
    assert explained["explanations"][0]["data"]["schema"]["usedByTotal"] == 1000
    assert logs["logsTotal"] == 2000
    for answer in (doctor, callers, explained, logs):
        assert len(json.dumps(answer, separators=(",", ":"))) < 32_000
    assert "next_cursor" in callers
    assert "next_cursor" in logs


async def test_only_the_file_and_the_lines_that_changed_are_parsed(inline, boot):
    server = boot().fail("r1", []).flush()
    await inline.ask("taujs_overview")
    (app,) = (store for store in inline.runtime.stores.values() if hasattr(store, "look"))
    (before,) = (await app.look()).substrate.folders
    server.fail("r2", []).flush()
    (after,) = (await app.look()).substrate.folders
    assert after.graph is before.graph
    assert after.episodes is not before.episodes
    assert after.episodes.boots[server.id][0] is before.episodes.boots[server.id][0]


async def test_a_root_inside_the_app_finds_it(inline, boot):
    write(inline.root, {"package.json": "{}", "src/server/tsconfig.json": "{}"})
    boot()
    inline.root /= "src/server"
    assert (await inline.ask("taujs_overview"))["mode"] == "active"


async def test_a_workspace_with_several_apps_takes_project(inline, boot):
    app = {"dependencies": {"@taujs/server": "*"}}
    files = {f"apps/{n}/package.json": json.dumps(app | {"name": f"@x/{n}"}) for n in ("a", "b")}
    write(inline.root, {"package.json": '{"workspaces": ["apps/*"]}', **files})
    boot(routes=[route("/a")], project=inline.root / "apps/a")
    assert (await inline.ask("taujs_overview"))["freshness"][0]["subject"] == "taujs/apps/a"
    boot(routes=[route("/b")], project=inline.root / "apps/b")
    refusal = await inline.refused("taujs_list_routes")
    assert (refusal["reason"], refusal["suggestions"]) == ("project_required", ["apps/a", "apps/b"])
    for name in ("apps/b", "./apps/b/", "b", "@x/b"):
        assert paths(await inline.ask("taujs_list_routes", project=name)) == ["/b"]
    assert (await inline.refused("taujs_overview", project="../x"))["reason"] == "unknown_project"


async def test_a_method_may_be_spelled_as_answers_spell_it(inline, boot):
    boot()
    apart = await inline.ask("taujs_who_calls_service", service="books", method="get")
    assert await inline.ask("taujs_who_calls_service", service="books.get") == apart
    refusal = await inline.refused("taujs_who_calls_service", service="books.gt")
    assert refusal["reason"] == "unknown_method"
