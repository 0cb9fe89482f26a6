"""The commits between two editions, and those of what a clause calls."""

import pytest
from support.sources import edit, fetch
from support.upstream import Repository, clause, document, steps


def rows(answer):
    return [
        (row["pull_request"], [(c["change"], c["id"]) for c in row["touched"].get("clauses", ())])
        for row in answer["commits"]
    ]


def numbers(answer):
    return [row.get("pull_request") for row in answer["commits"]]


async def test_a_changelog_needs_the_history_and_then_names_the_clauses(inline, upstream):
    since = {"from": "es2023"}
    refusal = await inline.refused("spec_history", **since)
    assert refusal["reason"] == "shallow_history"
    assert "`groundwire fetch 262 --edition es2023 --history`" in refusal["message"]

    await fetch(inline, "262", editions=["es2023", "main"], history=True)
    answer = await inline.ask("spec_history", **since, limit=3)
    rest = await inline.ask("spec_history", **since, limit=3, cursor=answer["next_cursor"])
    assert (answer["complete"], answer["total"]) == (True, 4)
    assert rows(answer) + rows(rest) == [
        (13, [("added", "sec-array.prototype.findlast")]),
        (12, [("modified", "sec-tonumber")]),
        (11, [("renamed", "sec-toboolean")]),
        (10, [("added", "sec-array.prototype.at")]),
    ]
    text = await inline.text("spec_history", tag="normative")
    assert text.splitlines()[0] == "1 normative commit from es2025 to main"
    assert text.splitlines()[1].endswith(" 2022-01-05 Add findLast (#13)")
    assert text.splitlines()[2] == "  added Array.prototype.findLast"

    at = {"id": "Array.prototype.at", "edition": "main"}
    assert numbers(await inline.ask("spec_history", **at)) == [10]
    deep = await inline.ask("spec_history", **at, depth=1)
    assert [(row["pull_request"], row.get("callees")) for row in deep["commits"]] == [
        (12, ["ToNumber"]),
        (10, None),
    ]
    assert numbers(await inline.ask("spec_history", **at, **{"from": "es2024"}, depth=1)) == [12]
    assert numbers(await inline.ask("spec_history", **at, depth=1, tag="Editorial")) == []


async def test_release_branches_are_no_ancestors_and_a_cut_is_told(inline, upstream, sandbox):
    spec = upstream["ecma262"]
    fix = spec.edit("Normative: Fix scope (#14)", "spec.html", "a small", "a tiny")
    spec.edit("Say more", "spec.html", "in order", "in a row")
    spec.git("checkout", "--quiet", "es2025")
    spec.git("cherry-pick", fix)
    spec.edit("Normative: Only here (#15)", "spec.html", "change type", "convert")
    upstream.clone("ecma262", sandbox.vendor / "ecma262-es2025", "es2025")
    main = sandbox.vendor / "ecma262-main"
    spec.git("clone", "--quiet", "--depth=2", "--branch=main", f"{upstream.url}/ecma262", main)

    cut = await inline.ask("spec_history")
    assert (cut["complete"], cut["total"]) == (False, 1)
    assert "fetch --unshallow" in cut["hint"]

    Repository(main).git("fetch", "--quiet", "--unshallow")
    answer = await inline.ask("spec_history", tag="Normative")
    assert (answer["complete"], numbers(answer)) == (True, [13])
    assert [row["pull_request"] for row in answer["only_in_from"]] == [15]
    assert "has a copy: #14" in answer["hint"]
    assert "no tag at all: 1 commit" in answer["hint"]

    edit(main / "spec.html", "in a row", "anyhow")
    answer = await inline.ask("spec_history", tag="Normative")
    assert [each["id"] for each in answer["uncommitted"]["clauses"]] == ["sec-arrays"]


async def test_a_proposal_is_listed_from_its_first_commit(inline, upstream, sandbox):
    table = '<emu-import href="table.html"></emu-import>'
    kept, gone = clause("sec-kept", "Kept", table), clause("sec-gone", "Gone", steps("Go."))
    proposal = Repository(sandbox.vendor / "proposal-lids")
    files = {
        "spec.emu": document({"title": "Lids", "stage": 1}, kept, gone),
        "table.html": "<p>1</p>",
    }
    proposal.commit("Begin (#1)", files)
    proposal.edit("Count on (#2)", "table.html", "1", "2")
    proposal.edit("Drop one (#3)", "spec.emu", gone, "")

    assert rows(await inline.ask("spec_history", to="proposal-lids")) == [
        (3, [("removed", "sec-gone")]),
        (2, [("modified", "sec-kept")]),
        (1, [("added", "sec-gone"), ("added", "sec-kept")]),
    ]
    await fetch(inline, "262", editions=["main"], history=True)
    refusal = await inline.refused("spec_history", to="proposal-lids", **{"from": "main"})
    assert refusal["reason"] == "unrelated_histories"


@pytest.mark.parametrize(
    "arguments", [{"tag": "es2024"}, {"depth": 1}, {"to": "main", "edition": "es2024"}]
)
async def test_arguments_that_make_no_sense_are_refused(inline, arguments):
    assert (await inline.refused("spec_history", **arguments))["reason"] == "invalid_argument"
