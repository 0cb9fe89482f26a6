"""The tools that read requests and their logs."""

import json
import os

import anyio
import pytest
from groundwire.stores.taujs import waiting
from groundwire.stores.taujs.files import substrate
from support.taujs import TOKEN, service_call, stored_bytes

HYDRATION_FAILED = {"hydrated": False, "hydrationMs": 4, "error": "text did not match"}
LOADER_FAILED = [{"key": "notes", "outcome": "failed", "ms": 9}]


def ids(answer):
    return [row["requestId"] for row in answer["episodes"]["items"]]


@pytest.fixture
def patient(monkeypatch):
    """The wait for a server's next write must not run out on a slow machine."""
    for module in (substrate, waiting):
        monkeypatch.setattr(module, "ONE_WRITE", 60)


async def meanwhile(inline, action, tool, **arguments):
    """Make a call, and act once it has had its first look and is waiting."""
    await inline.ask("taujs_overview")

    async def act():
        await anyio.sleep(0.1)
        action()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(act)
        return await inline.call(tool, **arguments)


FILTERS = [
    ({}, ["host", "spa", "gone", "dry", "late", "bad", "cart", "book"]),
    ({"outcome": "failed"}, ["host", "bad"]),
    ({"mode": "fallthrough"}, ["spa"]),
    ({"route": "/book/:id"}, ["late", "bad", "book"]),
    ({"route": "shop:/book/:id", "outcome": "complete"}, ["late", "book"]),
    ({"route": "/book/99?x=1"}, ["late", "bad", "book"]),
    ({"route": "/api/:id"}, ["host"]),
    ({"route": "/help"}, []),
    ({"service": "books"}, ["host", "bad", "book"]),
    ({"service": "books.get"}, ["bad", "book"]),
    ({"service": "books.featured"}, []),
    ({"status": "404"}, ["host"]),
    ({"degraded": True}, ["dry", "late"]),
    ({"degraded": False, "outcome": "complete"}, ["spa", "cart", "book"]),
]


@pytest.fixture
def busy(boot):
    server = boot("D")
    server.request("book", "/book/1", "/book/:id", calls=["books.get"])
    server.request("cart", calls=["cart.read"])
    server.fail("bad", [])
    server.request(
        "late", "/book/2", "/book/:id", calls=["notes.list!"], deferredData=LOADER_FAILED
    )
    server.request("dry", client=HYDRATION_FAILED)
    server.request("gone", outcome="aborted", status=None)
    server.request("spa", "/elsewhere", None)
    server.host_request(
        "host", "PUT", "/api/1", "/api/:id", calls=["books.retire"], error="HTTP 404", status=404
    )
    return server.flush()


async def test_filters(inline, busy):
    for wanted, expected in FILTERS:
        answer = await inline.ask("taujs_get_recent_episodes", limit=50, **wanted)
        assert (ids(answer), answer["episodes"]["total"]) == (expected, len(expected)), wanted
    mistakes = [
        ({"route": "/nope"}, "route_not_found"),
        ({"service": "boks"}, "unknown_service"),
        ({"service": "books.gt"}, "unknown_method"),
        ({"outcome": "bad"}, "invalid_argument"),
        ({"outcom": "failed"}, "unknown_argument"),
    ]
    for wanted, reason in mistakes:
        assert (await inline.refused("taujs_get_recent_episodes", **wanted))["reason"] == reason


async def test_rows_show_degradation_and_host_requests(inline, busy):
    answer = await inline.ask("taujs_get_recent_episodes", limit=50)
    rows = {row["requestId"]: row for row in answer["episodes"]["items"]}
    assert (rows["late"]["degraded"], rows["late"]["deferredData"]) == (
        ["deferred loader notes failed"],
        LOADER_FAILED,
    )
    assert rows["dry"]["client"] == HYDRATION_FAILED
    assert (rows["host"]["kind"], rows["host"]["method"]) == ("host", "PUT")
    assert rows["bad"]["serviceCalls"] == ["books.get FAILED 1.5ms"]
    report = await inline.ask("taujs_doctor")
    assert report["failedEpisodes"]["items"][0]["method"] == "PUT"
    assert [row["requestId"] for row in report["degradedEpisodes"]["items"]] == ["dry", "late"]
    assert report["neverExercised"]["routeIds"] == ["shop:/gift", "shop:/help", "shop:/"]


async def test_pages_of_episodes(inline, busy):
    first = await inline.ask("taujs_get_recent_episodes")
    second = await inline.ask("taujs_get_recent_episodes", cursor=first["next_cursor"])
    assert ids(first) + ids(second) == FILTERS[0][1]


async def test_a_status_filter_says_when_failures_have_no_status(inline, boot):
    boot("B").fail("bad", []).flush()
    assert "no status" in (await inline.ask("taujs_get_recent_episodes", status=500))["note"]


async def test_an_error_that_left_no_episode_is_reported(inline, boot):
    server = boot()
    server.log("auth", "Unauthorised", route="/gift", url="/gift?code=abc", httpStatus="500")
    server.log("slow", "retrying", level="warn")
    server.flush()
    report = await inline.ask("taujs_doctor")
    (row,) = report["errorsWithoutEpisode"]["items"]
    assert (row["requestId"], row["url"]) == ("auth", "/gift?code=[redacted]")
    assert "shop:/gift" not in report["neverExercised"]["routeIds"]
    server.request("auth")
    server.flush()
    assert (await inline.ask("taujs_doctor"))["errorsWithoutEpisode"]["total"] == 0


@pytest.mark.parametrize("tool", ["taujs_get_episode", "taujs_get_episode_logs", "taujs_diagnose"])
async def test_a_request_that_has_just_finished_is_waited_for(inline, boot, patient, tool):
    server = boot().fail("fresh", [])
    assert (await meanwhile(inline, server.flush, tool, requestId="fresh"))["ok"]


@pytest.mark.parametrize("tool", ["taujs_get_episode_logs", "taujs_diagnose"])
async def test_logs_written_after_their_episode_are_waited_for(inline, boot, patient, tool):
    server = boot().fail("fresh", [])
    await inline.ask("taujs_overview")
    for name in ("logs.ndjson", "observations.json"):
        os.utime(server.folder / name, (1, 1))
    server.write("episodes.ndjson", json.dumps(server.episodes[0]))
    assert (await meanwhile(inline, server.flush, tool, requestId="fresh"))["logsTotal"] == 1


async def test_an_unknown_request_is_not_found(inline, boot):
    boot().fail("request-1", []).flush().kill()
    for tool in ("taujs_get_episode", "taujs_get_episode_logs", "taujs_diagnose"):
        refusal = await inline.refused(tool, requestId="request-2", boot="previous")
        assert (refusal["reason"], refusal["suggestions"]) == ("episode_not_found", ["request-1"])
        assert refusal["membership"] == "not_in_episode_ring"


async def test_wait_ms_waits_for_the_next_match(inline, boot):
    server = boot().fail("old", []).flush()
    ask = {"tool": "taujs_get_recent_episodes", "outcome": "failed", "wait_ms": 60_000}
    answer = await meanwhile(inline, lambda: server.fail("new", []).flush(), **ask)
    assert (ids(answer), answer["newMatches"]) == (["new", "old"], 1)

    def restart():
        server.kill()
        boot().fail("reborn", []).flush()

    assert ids(await meanwhile(inline, restart, **ask)) == ["reborn"]
    assert (await inline.ask(ask.pop("tool"), **ask | {"wait_ms": 60}))["newMatches"] == 0


async def test_an_amended_episode_is_updated_in_its_place(inline, boot):
    server = boot()
    early = server.request("early")
    server.request("later")
    server.flush()

    def amend():
        early["client"] = HYDRATION_FAILED
        server.flush()

    waited = await meanwhile(
        inline, amend, "taujs_get_recent_episodes", degraded=True, wait_ms=60_000
    )
    assert ids(waited) == ["early"]
    assert ids(await inline.ask("taujs_get_recent_episodes")) == ["later", "early"]


async def test_a_shared_id_gives_the_newest_and_says_so(inline, boot):
    server = boot()
    server.request("twin", "/cart")
    server.fail("twin", []).flush()
    answer = await inline.ask("taujs_get_episode", requestId="twin")
    assert answer["episode"]["outcome"] == "failed"
    assert [row["pathname"] for row in answer["duplicateRequestId"]["others"]["items"]] == ["/cart"]
    assert "duplicateRequestId" in await inline.ask("taujs_get_episode_logs", requestId="twin")


SPANS = [
    ([(0, 10), (5, 10), (12, 8)], 2),
    ([(0, 10), (10, 10)], 1),
    ([(0.1, 0.2), (0.3, 1)], 1),
    ([(0, 5), (0, 5), (0, 5)], 3),
    ([(0, 10), (1, 0)], None),
    ([], None),
]


async def test_concurrency_is_of_half_open_spans(inline, boot):
    server = boot("D")
    for name, (spans, _) in enumerate(SPANS):
        server.request(
            str(name), calls=[service_call("cart.read", ms, startMs=at) for at, ms in spans]
        )
    server.request("unknown", calls=["cart.read"])
    server.flush()
    for name, (_, peak) in [*enumerate(SPANS), ("unknown", (None, None))]:
        episode = (await inline.ask("taujs_get_episode", requestId=name))["episode"]
        assert episode.get("serviceConcurrency", {}).get("peakConcurrent") == peak


async def test_log_levels_and_identical_lines(inline, boot):
    server = boot()
    server.request("r1")
    for level in ("info", "warn", "error"):
        server.log("r1", level, level=level)
    server.logs.append(server.logs[-1])
    server.flush()
    for least, count in (("info", 4), ("warn", 3), ("error", 2)):
        answer = await inline.ask("taujs_get_episode_logs", requestId="r1", minLevel=least)
        assert [line["msg"] for line in answer["logs"]] == ["info", "warn", "error", "error"][
            -count:
        ]


async def test_bad_lines_are_counted_and_a_miss_among_them_is_not_certain(inline, boot):
    server = boot().fail("r1", []).flush()
    whole = server.episodes_file.read_text()
    server.write("episodes.ndjson", f'null\n[]\n{{"requestId": 1}}\n\n{whole}{whole[:40]}')
    server.kill()
    answer = await inline.ask("taujs_get_recent_episodes", boot="previous")
    assert (ids(answer), answer["malformedRecords"]) == (["r1"], {"episodes": 4})
    miss = await inline.refused("taujs_get_episode", requestId="r2", boot="previous")
    assert (miss["reason"], miss["membership"]) == ("substrate_incomplete", "unknown")


async def test_a_missing_file_is_not_an_empty_one(inline, boot):
    server = boot().fail("r1", []).flush()
    await inline.ask("taujs_overview")
    (server.folder / "logs.ndjson").unlink()
    refusal = await inline.refused("taujs_get_episode_logs", requestId="r1")
    assert refusal["reason"] == "substrate_missing"
    assert "unavailable" in (await inline.ask("taujs_doctor"))["errorsWithoutEpisode"]
    server.episodes_file.unlink()
    assert (await inline.refused("taujs_get_recent_episodes"))["reason"] == "substrate_missing"
    recorded = await inline.ask("taujs_get_recent_episodes", boot=server.id)
    assert (ids(recorded), recorded["freshness"][0]["state"]) == (["r1"], "stale")


async def test_episodes_of_a_newer_server_are_not_misread(inline, boot):
    server = boot("E").fail("r1", []).flush()
    server.write("observations.json", {"schemaVersion": 3})
    for arguments in ({}, {"boot": server.id}):
        refusal = await inline.refused("taujs_get_recent_episodes", **arguments)
        assert (refusal["reason"], "Upgrade" in refusal["message"]) == ("schema_skew", True)


async def test_no_query_value_or_token_is_served_or_stored(inline, boot, sandbox):
    server = boot()
    server.request("r1", keys=["q", "error"], error="GET https://x.test/a?b=SECRET-1 failed")
    server.log(
        "r1",
        f"sent to /cart?q=SECRET-2&denied=SECRET-3 with {TOKEN}",
        url="/cart?q=SECRET-4&denied=SECRET-C",
        query={"q": "SECRET-5", "error": ["SECRET-6"], "denied": "SECRET-7"},
        raw="q=SECRET-8",
        error={"message": "boom", "stack": "kept"},
    )
    server.flush()
    answers = [
        await inline.ask("taujs_get_episode_logs", requestId="r1"),
        await inline.ask("taujs_diagnose", requestId="r1"),
        await inline.ask("taujs_doctor"),
        await inline.refused("taujs_get_route", path="/nope?x=SECRET-9"),
    ]
    assert answers[0]["logs"][0]["meta"]["error"] == {"message": "boom", "stack": "kept"}
    stored = stored_bytes(sandbox.home)
    assert b"sent to" in stored
    for text in (json.dumps(answers), stored.decode("latin-1")):
        assert "SECRET" not in text
        assert TOKEN not in text


async def test_hostile_strings_are_capped_marked_and_neutral(inline, boot):
    nasty = "\x1b[2J\u202e\u2028"
    server = boot(
        routes=[{**boot(started=False).graph["routes"][0], "path": f"/{nasty}{'p' * 900}"}]
    )
    server.request("r1", "/" + "x" * 100_000, error=f"{nasty} half \ud83d", keys=["k" * 100_000])
    server.log("r1", nasty, **{"k" * 100_000: nasty})
    server.flush()
    raw = server.episodes_file.read_text().replace("\\u2028", "\u2028")
    server.write("episodes.ndjson", raw)
    episode = await inline.ask("taujs_get_episode", requestId="r1")
    assert episode["episode"]["url"]["pathname"].endswith("…[cut]")
    assert episode["episode"]["error"]["message"] == "\\u001b[2J\\u202e\\u2028 half \ufffd"
    answers = [
        episode,
        await inline.ask("taujs_list_routes"),
        await inline.ask("taujs_get_episode_logs", requestId="r1"),
        await inline.refused("taujs_get_route", path=nasty + "y" * 1900),
        await inline.refused("taujs_who_calls_service", service=nasty + "y" * 1900),
    ]
    for answer in answers:
        text = json.dumps(answer, ensure_ascii=False)
        assert len(text) < 3000
        assert not {"\u202e", "\u2028"} & set(text)
        assert "\\u001b" not in text.replace("\\\\", "")


async def test_a_call_with_no_arguments_at_all(inline, boot):
    boot()
    answer, failed = await inline.outcome("taujs_overview", None)
    assert (answer["ok"], failed) == (True, False)
