"""Files from a real dev server, and the original adapter's answers on them."""

import json
import os
import shutil

import pytest
from support import SHARED, write
from support.taujs import place_capture, stored_bytes

_ANSWERS = SHARED / "cases/taujs/answers.json"
CASES = json.loads(_ANSWERS.read_text()) if _ANSWERS.exists() else []


@pytest.fixture
def capture(shared, sandbox):
    def place(name, pid=os.getpid()):  # noqa: B008
        place_capture(shared / "cases/taujs/captures" / name, sandbox.project, pid)

    return place


def assert_within(expected, actual, where="answer"):
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in actual, f"{where} lacks {key}"
            assert_within(value, actual[key], f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(expected) == len(actual), where
        for at, pair in enumerate(zip(expected, actual, strict=True)):
            assert_within(*pair, f"{where}[{at}]")
    elif not (expected is None and where.endswith((".services", ".schema"))):  # Those were prose.
        assert expected == actual, where


@pytest.mark.parametrize(
    ("name", "state"),
    [("live", "active"), ("live", "stopped"), ("second-boot", "active"), ("build-only", "build")],
)
async def test_the_originals_sound_answers_are_within_ours(inline, capture, name, state):
    capture(name, os.getpid() if state == "active" else None)
    cases = [c for c in CASES if (c["capture"], c["state"]) == (name, state) and "fault" not in c]
    assert cases
    for case in cases:
        answer, failed = await inline.outcome(case["tool"], case["args"])
        assert failed != case["result"]["ok"]
        assert_within(case["result"], answer, f"{case['tool']} {case['args']}")


async def test_the_planted_query_value_is_neither_served_nor_stored(inline, capture, sandbox):
    capture("live")
    for request in ("product-999", "product-query"):
        answer = await inline.ask("taujs_get_episode_logs", requestId=request, minLevel="info")
        assert "?ref=[redacted]&" in json.dumps(answer)
        assert "FAKE-QUERY" not in json.dumps(answer)
    stored = stored_bytes(sandbox.home)
    assert b"product-999" in stored
    assert b"FAKE-QUERY" not in stored
    assert b"PLACEHOLDER-NOT" not in stored


async def test_doctor_on_real_traffic(inline, capture):
    capture("live")
    report = await inline.ask("taujs_doctor")
    assert_within(next(c["result"] for c in CASES if c.get("fault") == "F2"), report)
    degraded = [row["requestId"] for row in report["degradedEpisodes"]["items"]]
    assert degraded == ["hydrate-bad", "deferred-broken"]
    # `early-failure` had an episode, which left the ring before we looked.
    assert report["errorsWithoutEpisode"]["items"] == []
    assert report["history"]["gaps"]["items"][0]["cause"] == "not_seen"


async def test_the_auth_failure_that_left_no_episode(inline, capture):
    capture("second-boot")
    (row,) = (await inline.ask("taujs_doctor"))["errorsWithoutEpisode"]["items"]
    assert (row["requestId"], row["route"], row["httpStatus"]) == ("req-2", "/admin", "500")
    diagnosis = await inline.ask("taujs_diagnose", route="/admin")
    assert (diagnosis["requestId"], diagnosis["succeededSince"]) == ("req-2", True)


async def test_two_real_boots_compare_as_worked_out(inline, capture, sandbox):
    capture("live", None)
    await inline.ask("taujs_overview")
    shutil.rmtree(sandbox.project / "node_modules")
    capture("second-boot")
    answer = await inline.ask("taujs_compare_graphs")
    assert answer["summary"] == {"added": 2, "removed": 1, "changed": 7, "total": 10}
    assert [(r["id"].split(":", 1)[-1], r.get("field")) for r in answer["changes"]["items"]] == [
        ("/about", "render"),
        ("/admin", None),
        ("/deferred-broken", "deferred"),
        ("/docs/*", None),
        ("/legacy", None),
        ("/order/:id", "middleware.auth"),
        ("/slow", "data"),
        ("/terms", "hydrate"),
        ("/terms", "middleware.csp"),
        ("security", None),
    ]


@pytest.mark.parametrize("build", ["build-only", "derived-v3-build-only"])
async def test_a_build_of_the_same_config_is_identical(inline, capture, build):
    capture("live")
    capture(build)
    answer = await inline.ask("taujs_compare_graphs", baselinePath="dist/.taujs/graph.json")
    assert answer["identical"]


@pytest.mark.parametrize("name", ["derived-v1-traces", "derived-v2-root", "derived-v3-per-boot"])
async def test_the_derived_generations(inline, capture, name):
    capture(name)
    assert (await inline.ask("taujs_overview"))["routeCount"] == 11
    write(inline.root, {"src/server/services/catalog.service.ts": ""})
    whole = await inline.ask("taujs_diagnose", requestId="req-4")
    assert (whole["place"]["file"], whole["place"]["line"]) == (
        "src/server/services/orders.service.ts",
        3,
    )
    cut = (await inline.ask("taujs_diagnose", requestId="req-6"))["place"]
    assert (cut["precision"], cut["file"]) == ("file", "src/server/services/catalog.service.ts")
