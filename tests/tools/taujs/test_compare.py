"""Comparing graphs."""

import json
import os

import pytest
from support import write
from support.taujs import graph, route, service

ADMIN = {"auth": {"declared": True}, "csp": {"declared": True, "disabled": "hard"}}


async def differences(inline, baseline, **arguments):
    write(inline.root, {"base.json": json.dumps(baseline)})
    return await inline.ask("taujs_compare_graphs", baselinePath="base.json", **arguments)


def outline(answer):
    return [(r["kind"], r["change"], r["id"], r.get("field")) for r in answer["changes"]["items"]]


async def test_every_kind_of_row_in_order(inline, boot):
    before = [route("/b", "cart.read"), route("/Z"), route("/a-b"), route("/x", app="old")]
    after = [
        route(
            "/b",
            "books.get",
            render=None,
            middleware=ADMIN,
            head="books.get",
            deferred={"n": "notes.list"},
        ),
        route("/a_b"),
        route("/x", app="new"),
    ]
    boot("D", after, security={"reporting": True}, fallthrough={"reachable": False})
    answer = await differences(inline, graph(before, generation="D"))
    facets = ("data", "deferred", "head", "middleware.auth", "middleware.csp", "render")
    assert outline(answer) == [
        ("app", "added", "new", "entryPoint"),
        ("app", "removed", "old", "entryPoint"),
        ("route", "added", "new:/x", None),
        ("route", "removed", "old:/x", None),
        ("route", "added", "shop:/a_b", None),
        ("route", "removed", "shop:/a-b", None),
        *(("route", "changed", "shop:/b", facet) for facet in facets),
        ("route", "removed", "shop:/Z", None),
        ("security", "changed", "security", None),
        ("fallthrough", "changed", "fallthrough", None),
    ]
    head = answer["changes"]["items"][8]
    assert (head["baseline"], head["current"]) == (None, {"data": service("books.get")})
    assert answer["changes"]["items"][0].keys() == {"kind", "change", "id", "field", "current"}
    short = await differences(inline, graph(before, generation="D"), limit=2)
    assert short["summary"] == {"added": 3, "removed": 4, "changed": 8, "total": 15}
    assert (len(short["changes"]["items"]), short["changes"]["truncated"]) == (2, True)


async def test_what_is_not_declared_is_not_compared(inline, boot):
    loaders = {"a": "cart.read", "b": "notes.list"}
    boot("D", [route("/a", deferred=loaders), route("/b")])
    shuffled = [route("/b", specificity=3), route("/a", deferred=dict(reversed(loaders.items())))]
    baseline = graph(
        shuffled, generation="D", source="build", warnings=[{"code": "x"}], emittedAt=""
    )
    assert (await differences(inline, baseline))["identical"]


async def test_across_versions_what_one_side_never_recorded_is_ignored(inline, boot):
    boot("E", [route("/a", head="books.get")])
    older = await differences(inline, graph([route("/a")], generation="B"))
    assert (older["identical"], older["ignored"]) == (True, ["head", "cspDefaultMode"])
    recorded = await differences(inline, graph([route("/a")], generation="C"))
    assert outline(recorded) == [("route", "changed", "shop:/a", "head")]


async def test_values_are_compared_whole_and_cut_for_display(inline, boot):
    boot(routes=[route("/a", f"books.{'m' * 600}1"), route("/a")])
    answer = await differences(inline, graph([route("/a", f"books.{'m' * 600}2")]))
    assert answer["summary"] == {"added": 1, "removed": 0, "changed": 1, "total": 2}
    assert answer["changes"]["items"][1]["current"]["method"].endswith("…[cut]")


async def test_with_no_baseline_it_is_the_previous_boot(inline, boot):
    first = boot(routes=[route("/a")])
    assert (await inline.refused("taujs_compare_graphs"))["reason"] == "no_previous_boot"
    first.kill()
    second = boot(routes=[route("/a"), route("/b")])
    for _ in ("live", "stopped"):
        answer = await inline.ask("taujs_compare_graphs")
        assert outline(answer) == [("route", "added", "shop:/b", None)]
        assert (answer["baseline"]["bootId"], answer["current"]["bootId"]) == (first.id, second.id)
        second.kill()


@pytest.mark.parametrize("saved", ["\ufeff{}", "{}\r\n\r\n", "\n\n{}"])
async def test_a_baseline_as_an_editor_saves_it(inline, boot, saved):
    server = boot()
    text = json.dumps(server.graph, indent=2).replace("\n", "\r\n")
    write(inline.root, {"base.json": saved.format(text)})
    assert (await inline.ask("taujs_compare_graphs", baselinePath="./base.json"))["identical"]


async def test_bad_baselines(inline, boot, sandbox):
    server = boot()
    text = json.dumps(server.graph)
    write(sandbox.folder, {"outside.json": text})
    (inline.root / "link.json").symlink_to(sandbox.folder / "outside.json")
    os.mkfifo(inline.root / "pipe.json")
    files = {
        "torn.json": text[:99],
        "shape.json": '{"schemaVersion": 1}',
        "wide.json": text.encode("utf-16"),
        "deep.json": "[" * 100_000,
        "newer.json": json.dumps(server.graph | {"schemaVersion": 4}),
    }
    write(inline.root, files)
    reasons = {
        "invalid_baseline_path": [
            str(sandbox.folder / "outside.json"),
            "../outside.json",
            "a/../../outside.json",
            "C:\\a.json",
            "",
        ],
        "baseline_not_found": ["nope.json", "link.json", "pipe.json", "node_modules", "a\0b"],
        "baseline_unreadable": ["torn.json", "shape.json", "wide.json", "deep.json"],
        "schema_skew": ["newer.json"],
    }
    for reason, names in reasons.items():
        for name in names:
            refusal = await inline.refused("taujs_compare_graphs", baselinePath=name)
            assert refusal["reason"] == reason, name
