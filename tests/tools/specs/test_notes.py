"""`notes_search`, and the conclusions in `proposal_get`."""

import anyio
import pytest
from groundwire.stores.notes.store import Notes
from groundwire.tools.specs import notes
from support.host import Sandbox
from support.inline import open_inline
from support.notes import NOTES
from support.sources import fetch
from support.suites import PROPOSALS, commit, write
from support.upstream import Upstream

RENAMING = "2023-11/december-01.md#mapupsert-a-new-name"
URL = f"https://github.com/tc39/notes/blob/HEAD/meetings/{RENAMING}"


def titles(answer):
    return [item["title"] for item in answer["items"]]


@pytest.fixture(scope="module")
async def minutes(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("minutes")) as sandbox:
        write(sandbox.vendor / "notes", NOTES)
        write(sandbox.vendor / "proposals", PROPOSALS)
        async with open_inline(sandbox) as inline:
            await inline.ask("notes_search", query="boxes")
            yield inline


async def test_a_question_gets_the_item_its_conclusion_and_the_reason(minutes):
    question = "Why was `Map.prototype.putIfMissing` renamed?"
    assert (await minutes.ask("notes_search", query=question))["items"][0]["url"] == URL
    assert (await minutes.text("notes_search", query=question)).splitlines()[:5] == [
        "1 agenda item (notes until 2023-12-01)",
        "2023-12-01 Map#upsert: a new name",
        f"  id {RENAMING}",
        "  Conclusion: The method is now `getOrInsert`.",
        "  Excerpt: AO: We are renaming `putIfMissing`, because an old library on many sites "
        "defines it otherwise.",
    ]


async def test_an_operator_is_found_and_a_word_that_is_nowhere_is_named(minutes):
    answer = await minutes.ask("notes_search", query="??= zebra")
    assert titles(answer) == ["Needs-consensus PRs: #13 Paint boxes"]
    assert answer["warnings"] == ['No item has "zebra".']


async def test_a_proposals_items_come_newest_first_by_link_or_title(minutes):
    first = await minutes.ask("notes_search", proposal="upsert", limit=2)
    rest = await minutes.ask(
        "notes_search", proposal="upsert", limit=2, cursor=first["next_cursor"]
    )
    assert titles(first) == ["Map#upsert: a new name"] * 2
    assert [(item["title"], item.get("by_title_only")) for item in rest["items"]] == [
        ("Map defaults for Stage 1", None),
        ("Upserting maps", True),
    ]
    both = await minutes.ask("notes_search", proposal="upsert", query="by hand")
    assert titles(both) == ["Map defaults for Stage 1"]


async def test_a_summary_or_a_remark_never_passes_for_a_conclusion(minutes):
    for query, field, told in [
        ("tests needed", "summary", "No conclusion recorded. Speaker's summary: Tests are needed."),
        ("lids", "closing_remark", "No conclusion recorded. Said in closing: AO: Thanks"),
    ]:
        (item,) = (await minutes.ask("notes_search", query=query))["items"]
        assert item.keys() & {"conclusion", "summary", "closing_remark"} == {field}
        assert told in await minutes.text("notes_search", query=query)


async def test_an_id_or_its_url_gives_the_discussion(minutes):
    whole = await minutes.ask("notes_search", id=URL)
    assert whole["remarks"][1:4:2] == ["AO: Good morning.", "BP: A pity."]
    part = await minutes.ask("notes_search", id=RENAMING, query="pity")
    assert (part["remarks"], part["total"]) == (["BP: A pity."], whole["total"])
    assert titles(await minutes.ask("notes_search", id="2012-05/may-22"))[1] == "Upserting maps"
    miss = await minutes.refused("notes_search", id=RENAMING[:-1])
    assert (miss["reason"], miss["suggestions"][0]) == ("no_such_item", RENAMING)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({}, "invalid_argument"),
        ({"query": "()"}, "invalid_argument"),
        ({"query": "word " * 41}, "argument_too_long"),
        ({"proposal": "no such thing"}, "no_such_proposal"),
        ({"id": "../../README.md"}, "no_such_item"),
    ],
)
async def test_refusals(minutes, arguments, reason):
    assert (await minutes.refused("notes_search", **arguments))["reason"] == reason


async def test_proposal_get_has_the_latest_item_and_the_latest_conclusions(minutes):
    answer = await minutes.ask("proposal_get", name="upsert")
    assert [item.get("conclusion") for item in answer["conclusions"]] == [
        None,
        "- The method is now `getOrInsert`.",
        "- Stage 1",
    ]
    assert [stamp["subject"] for stamp in answer["freshness"]] == ["proposals", "notes"]


async def test_proposal_get_does_not_wait_long_for_an_index(minutes, monkeypatch):
    monkeypatch.setattr(Notes, "query", lambda *_: anyio.sleep_forever())
    monkeypatch.setattr(notes, "_PATIENCE_SECONDS", 0.01)
    answer = await minutes.ask("proposal_get", name="upsert")
    assert "conclusions" not in answer
    assert "being indexed" in answer["notes_hint"]


async def test_only_notes_search_fetches_and_the_index_follows_pulls_and_saves(
    inline, sandbox, tmp_path
):
    upstream = Upstream(tmp_path / "upstream")
    upstream["notes"].commit("Add minutes", NOTES)
    sandbox.online(upstream.url)
    write(sandbox.vendor / "proposals", PROPOSALS)
    checkout = sandbox.vendor / "notes"

    assert "groundwire fetch notes" in await inline.text("proposal_get", name="upsert")
    assert not checkout.exists()
    assert titles(await inline.ask("notes_search", query="lids")) == ["Lids"]
    assert not list(checkout.rglob("*.pdf"))

    clock = (await inline.ask("changes"))["clock"]
    day = "meetings/2024-02/feb-6.md"
    sha = upstream["notes"].commit("Add a day", {day: "# Day\n\n## Zebras\n\nAO: Stripes.\n"})
    await fetch(inline, "notes")
    answer = await inline.ask("notes_search", query="stripes")
    assert (titles(answer), answer["freshness"][0]["revision"]) == (["Zebras"], sha[:12])
    events = (await inline.ask("changes", since=clock, subjects="notes"))["events"]
    assert [e["details"]["added"] for e in events if e["kind"] == "days_changed"] == [[day]]

    write(checkout, {day: "## Zebras".encode("utf-16")})
    answer = await inline.ask("notes_search", query="zebras")
    assert answer["total"] == 0
    assert f"{day} (it is saved as UTF-16" in answer["warnings"][-1]


async def test_without_the_list_of_proposals_a_name_is_matched_as_typed(inline, sandbox):
    write(sandbox.vendor / "notes", NOTES)
    commit(sandbox.vendor / "notes")
    answer = await inline.ask("notes_search", proposal="proposal-getorinsert")
    assert "Map defaults for Stage 1" in titles(answer)
    assert "groundwire fetch proposals" in answer["warnings"][0]
