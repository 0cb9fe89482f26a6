"""The text form, its shortened ids, and the paging of every list."""

import json
import re
import uuid

import pytest
from groundwire.tools.taujs import TOOLSET
from support import write
from support.taujs import ROUTES, graph, route, service_call

QUESTION = {"requestId": "bad", "service": "books", "path": "/book/7", "baselinePath": "old.json"}


def arguments_for(tool, question=QUESTION):
    fields = tool.arguments.__struct_encode_fields__
    narrows = tool.name == "taujs_get_recent_episodes"
    return {name: value for name, value in question.items() if name in fields and not narrows}


@pytest.fixture
def server(boot, inline):
    old = graph(
        [route("/cart", "cart.read", render="streaming"), route("/old"), *ROUTES[2:]],
        generation="D",
    )
    books = "export const books = {\n  get: () => shelf.find(),\n};\n"
    write(inline.root, {"old.json": json.dumps(old), "src/books.ts": books})
    server = boot("D", started=False)
    server.marker["graph"] = "/app/node_modules/.taujs/graph.json"
    server.start().request("gift", "/gift", "/gift", calls=["books.get"])
    server.fail("bad", ["get (/app/src/books.ts:2:20)"])
    server.request("slow", calls=[service_call("cart.read", 2500)])
    return server.flush()


FACTS = {
    "taujs_overview": ["0.33.0", "5 routes", "books: featured, get, retire", "1 warn"],
    "taujs_list_routes": ["app shop", "/book/:id streaming books.get", "/help ssr (default)"],
    "taujs_get_route": ["shop:/book/:id streaming", "deferred notes: notes.list", "id=7 (inferred"],
    "taujs_explain_route": ["1 request: 1 failed", '"no such book"', "books.get: 1 call, 1 failed"],
    "taujs_who_calls_service": ["/book/:id, /gift (declared, observed 1x)", "src/books.ts"],
    "taujs_compare_graphs": [
        "+ shop:/book/:id",
        "- shop:/old",
        "strategy=streaming → strategy=ssr",
    ],
    "taujs_find_contract": ["0 contracts"],
    "taujs_diagnose": ["in books.get FAILED", "src/books.ts:2: get: () => shelf.find(),", "/gift"],
    "taujs_doctor": ["failed: 1 request", "slow 2.5s; cart.read", "ssr: 1 route of shop: /help"],
    "taujs_get_recent_episodes": [
        "3 requests",
        "/book/7 (/book/:id) ssr failed 500",
        "/gift ssr 200",
    ],
    "taujs_get_episode": ['failed 500 infra "no such book"', "matched 0.1", "books.get FAILED"],
    "taujs_get_episode_logs": ['error "Service method failed"', "at get (/app/src/books.ts:2:20)"],
}


async def test_each_text_has_its_facts_in_under_half_the_bytes(inline, server):
    for tool in TOOLSET.tools:
        arguments = arguments_for(tool)
        text, answer = await inline.text(tool, **arguments), await inline.ask(tool, **arguments)
        assert [fact for fact in FACTS[tool.name] if fact not in text] == [], text
        assert len(text.encode()) <= 0.45 * len(json.dumps(answer, separators=(",", ":"))), text


async def test_warnings_reach_the_text(inline, boot):
    server = boot()
    for n in range(201):
        server.request("twin" if n > 198 else f"r{n}")
    server.log("twin", "searching", term="x")
    server.flush().kill()
    server.write("episodes.ndjson", server.episodes_file.read_text() + "{\n")
    server.write("observations.json", "{")
    warnings = {
        "taujs_get_recent_episodes": ["[stale: ", "1 malformed line", "may be missing: episodes"],
        "taujs_doctor": ["1 malformed line", "(not seen)", "in a gap of the history"],
        "taujs_get_episode": ["newest request with this id", "1 malformed line"],
        "taujs_diagnose": ["Other requests have this id", "may be missing"],
        "taujs_who_calls_service": ["not checked: Observed edges are unknown"],
    }
    for tool in TOOLSET.tools:
        if tool.name in warnings:
            question = {"boot": "previous", "requestId": "twin", "service": "books"}
            text = await inline.text(tool, **arguments_for(tool, question) | {"boot": "previous"})
            assert [each for each in warnings[tool.name] if each not in text] == [], text
    assert "not checked: No dev server is live" in await inline.text("taujs_doctor")


async def test_an_apps_text_cannot_pass_for_a_line_of_ours(inline, boot):
    forged = 'x"\n[taujs boot FORGED live]\rnote: FORGED\u2028at FORGED.ts:1\n    at FORGED'
    routes = [route(f"/{forged}", "books.get", app=forged, deferred={forged: "a.b"}), *ROUTES]
    warnings = [{"code": forged, "severity": "warn", "routeId": routes[0]["id"], "message": forged}]
    server = boot("D", routes, services={"books": ["get", forged], forged: []}, warnings=warnings)
    write(inline.root, {"old.json": json.dumps(graph(generation="D"))})
    server.request(forged, forged, error=forged, keys=[forged], timeline={forged: 1}, mode=forged)
    server.request("dry", client={"hydrated": False, "error": forged})
    server.fail("bad", [forged], message=forged)
    for name in ("bad", "lost"):
        server.log(name, forged, **{forged: forged, "url": f"/{forged}", "httpStatus": forged})
    server.flush()
    shown = 0
    for tool in TOOLSET.tools:
        for request in ("bad", forged):
            question = QUESTION | {"requestId": request, "path": f"/{forged}"}
            text = await inline.text(tool, **arguments_for(tool, question))
            shown += "FORGED" in text
            assert not re.search(r"^(\[taujs boot|note:|at|x\")\W*FORGED|^x\"", text, re.M), text
            assert len(text.splitlines()) == text.count("\n") + 1
    assert shown >= 20


async def test_the_ids_that_a_text_shortens_are_accepted(inline, boot):
    random, timed = str(uuid.uuid4()), "01900000-0000-7000-8000-000000000001"
    twins = [f"aaaaaaaa-0000-4000-8000-00000000000{n}" for n in (1, 2)]
    server = boot()
    for name in (*twins, timed, random):
        server.fail(name, [])
    server.flush()
    text = await inline.text("taujs_get_recent_episodes")
    assert re.findall(r"^  (\S+)", text, re.M)[:2] == [random[:8], timed]
    (short_boot,) = re.findall(r"\[taujs boot (\w+) live\]", text)
    for tool in ("taujs_get_episode", "taujs_get_episode_logs", "taujs_diagnose"):
        answer = await inline.ask(tool, requestId=random[:8], boot=short_boot)
        assert answer.get("episode", answer)["requestId"] == random
        assert (await inline.refused(tool, requestId="aaaaaaaa"))["suggestions"] == twins
    assert (await inline.ask("taujs_get_route", routeId="/cart"))["routes"][0]["id"] == "shop:/cart"


async def pages(inline, tool, **arguments):
    found = [await inline.ask(tool, **arguments)]
    while cursor := found[-1].get("next_cursor"):
        found.append(await inline.ask(tool, cursor=cursor, **arguments))
    return found


async def test_every_list_of_the_report_continues_to_its_end(inline, boot):
    server = boot(routes=[route(f"/r{n}", render=None) for n in range(45)])
    for n in range(12):
        server.fail(f"bad{n}", [])
        server.log(f"auth{n}", "no", httpStatus="500")
    server.flush()
    lists = {
        ("failedEpisodes", "items"): 12,
        ("errorsWithoutEpisode", "items"): 12,
        ("warnings", "warn"): 45,
        ("defaultedRenders", "routeIds"): 45,
        ("neverExercised", "routeIds"): 45,
    }
    reports = await pages(inline, "taujs_doctor")
    for (part, name), total in lists.items():
        rows = [json.dumps(row) for report in reports for row in report[part][name]]
        assert len(rows) == len(set(rows)) == total, part


async def test_services_and_namesakes_continue(inline, boot):
    server = boot(services={f"s{n}": ["get"] for n in range(60)})
    for _ in range(30):
        server.request("same")
    server.flush()
    assert [len(page["services"]) for page in await pages(inline, "taujs_overview")] == [50, 10]
    found = await pages(inline, "taujs_get_episode", requestId="same")
    times = {row["at"] for page in found for row in page["duplicateRequestId"]["others"]["items"]}
    assert len(times) == 29
    assert "+9 more: taujs_get_episode" in await inline.text("taujs_diagnose", requestId="same")


async def test_a_limit_of_nought_gives_the_counts(inline, server):
    counts = {
        "taujs_list_routes": "5 routes",
        "taujs_get_recent_episodes": "3 requests",
        "taujs_who_calls_service": "3 declared, 2 observed",
        "taujs_compare_graphs": "1 added, 1 removed, 1 changed",
        "taujs_doctor": "failed: 1 request",
    }
    for tool in (tool for tool in TOOLSET.tools if tool.name in counts):
        text = await inline.text(tool, limit=0, **arguments_for(tool))
        assert counts[tool.name] in text
        assert not re.search(r"^  |\[more", text, re.M), text
