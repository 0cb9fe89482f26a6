import json

import pytest
from groundwire.stores.specs.index_builds import INLINE_CLAUSES
from support import CHECKOUT, write
from support.upstream import clause, document, method, steps


def operation(name, *body, **attributes):
    return clause(f"sec-{name.lower()}", f"{name} ( _x_ )", *body, aoid=name, **attributes)


CLAUSES = [
    operation("StringToNumber", "<p>It reads digits.</p>", steps("Return ToNumber(_x_).")),
    operation(
        "ToNumber",
        "<p>It converts its argument.</p>",
        steps("If _x_ is a Symbol, throw a *TypeError* exception.", "Return _x_."),
        oldids="sec-numberify",
    ),
    operation("ToBoolean", steps("If _x_ is *null*, return *false*.", "Return *true*.")),
    operation("IsStrictlyEqual", steps("Return SameType(_x_).")),
    clause("sec-promise.allsettled", "Promise.allSettled ( _all_ )", "<p>As Promise.all is.</p>"),
    clause("sec-promise.all", "Promise.all ( _iterable_ )", steps("Return a promise.")),
    clause(
        "sec-array.prototype.sort",
        "Array.prototype.sort ( _comparator_ )",
        "<p>It reorders the elements.</p>",
        f"<p>{'There is much to say first. ' * 9}The sort must be stable. {'And so on. ' * 20}</p>",
    ),
    clause("sec-symbol.iterator", "Symbol.iterator", "<p>It must be a Symbol, stable or not.</p>"),
    clause("sec-array.prototype-%symbol.iterator%", "Array.prototype [ %Symbol.iterator% ] ( )"),
    clause(
        "sec-typeof-operator",
        "The `typeof` Operator",
        clause("sec-typeof-evaluation", "Runtime Semantics: Evaluation", steps("Return a tag.")),
    ),
    clause("sec-greek", "Greek", f"<p>{'λόγος ' * 40}naïveté {'λόγος ' * 40}</p>"),
]


@pytest.fixture
def save(sandbox):
    def save(*clauses):
        write(sandbox.project, {"spec.html": document({"shortname": "ECMA-262"}, *clauses)})

    save(*CLAUSES)
    return save


@pytest.fixture
def search(inline, save):
    return lambda query, **more: inline.ask("spec_search", query=query, edition="local", **more)


def ids(answer):
    return [hit["id"] for hit in answer["hits"]]


@pytest.mark.parametrize(
    ("query", "first", "matched_on"),
    [
        ("ToNumber", "sec-tonumber", "aoid-exact"),
        (" tonumber ", "sec-tonumber", "aoid-exact"),
        ("Promise.all", "sec-promise.all", "title-exact"),
        ("Array#sort", "sec-array.prototype.sort", "title-exact"),
        ("sec-numberify", "sec-tonumber", "id-exact"),
        ("3", "sec-toboolean", "id-exact"),
        ("ToNumbr", "sec-tonumber", "aoid"),
        ("Promise.allSetteld", "sec-promise.allsettled", "title"),
        ("ToBool", "sec-toboolean", "aoid"),
        ("Array prototype sort", "sec-array.prototype.sort", "title"),
        ("array sort stability", "sec-array.prototype.sort", "title"),
        ("reordering", "sec-array.prototype.sort", "text"),
        ("@@iterator", "sec-symbol.iterator", "title-exact"),
        ("Array @@iterator", "sec-array.prototype-%symbol.iterator%", "title"),
        ("what throws a TypeError?", "sec-tonumber", "steps"),
        ("is it truthy", "sec-toboolean", "topic"),
        ("coercion", "sec-tonumber", "topic"),
        ("a===b", "sec-isstrictlyequal", "aoid"),
        ("typeof tag", "sec-typeof-evaluation", "steps"),
        ("naïveté", "sec-greek", "text"),
    ],
)
async def test_the_first_hit(search, query, first, matched_on):
    hits = (await search(query))["hits"]
    assert (hits[0]["id"], hits[0]["matched_on"]) == (first, matched_on)
    scores = [hit["score"] for hit in hits]
    assert scores == sorted(scores, reverse=True)
    assert (scores[0] == 100) == matched_on.endswith("-exact")


async def test_a_mended_typo_is_owned_up_to(search):
    assert (await search("stabel sort"))["read_as"] == "stable sort"
    assert "read_as" not in await search("stable sort")


async def test_a_name_that_no_clause_has_is_said_to_be_missing(search):
    answer = await search("Promise.withResolvers")
    assert answer["hits"]
    assert answer["hint"].startswith("No clause here has that name")
    assert "hint" not in await search("Promise.all")


async def test_a_snippet_shows_the_match_and_marks_its_cuts(search):
    snippet = (await search("stable sort"))["hits"][0]["snippet"]
    assert "The sort must be stable." in snippet
    assert snippet[0] == snippet[-1] == "…"
    assert len(snippet) < 130
    assert set((await search("naïveté"))["hits"][0]["snippet"].strip("…").split()) == {
        "λόγος",
        "naïveté",
    }


async def test_a_quoted_phrase_must_occur(search):
    assert len(ids(await search("must be stable"))) == 2
    assert ids(await search('"Must be stable"')) == ["sec-array.prototype.sort"]
    assert ids(await search('"must be stabel"')) == []


@pytest.mark.parametrize("query", ["_x_ is *null*, ret", "x is null, ret"])
async def test_search_steps_finds_a_step_verbatim(search, query):
    hit = (await search(query, search_steps=True))["hits"][0]
    assert (hit["id"], hit["matched_on"]) == ("sec-toboolean", "steps")
    assert hit["snippet"] == "1. If x is null, return false."
    assert hit["score"] >= 80 > (await search(query))["hits"][0]["score"]


@pytest.mark.parametrize(
    "query",
    ["zzzzqqq", "the", "((", '""', "\\", "\x00", "\ud800", "a" * 2000, "__proto__ constructor"],
)
async def test_a_search_that_finds_nothing_succeeds(search, query):
    answer = await search(query, search_steps=query != "the")
    assert query == "the" or (answer["total"], answer["hits"]) == (0, [])
    assert answer["total"] == len(answer["hits"])


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"query": " "}, "invalid_argument"),
        ({"query": "a" * 2001}, "argument_too_long"),
        ({"query": "sort", "limit": -1}, "invalid_argument"),
        ({"query": "sort", "edition": "es2025"}, "not_fetched"),
    ],
)
async def test_refusals(inline, arguments, reason):
    assert (await inline.refused("spec_search", **arguments))["reason"] == reason


async def test_pages_make_up_the_whole_ranking(save, search):
    save(*(method(f"m{n}", "Return a gadget" + ", a gadget" * (n % 7)) for n in range(39)))
    whole = await search("gadget", limit=100)
    paged, cursor = [], None
    while not paged or cursor:
        page = await search("gadget", limit=8, cursor=cursor)
        paged, cursor = paged + page["hits"], page.get("next_cursor")
    assert (whole["total"], paged) == (39, whole["hits"])


async def test_the_very_next_search_sees_a_save(save, search):
    filler = [method(f"m{n}") for n in range(INLINE_CLAUSES)]  # So that a worker builds the index.
    save(*CLAUSES, *filler)
    assert ids(await search("quokka")) == []
    save(*CLAUSES, *filler, method("hop", "Return a quokka."))
    assert ids(await search("quokka")) == ["sec-array.prototype.hop"]
    save(method("skip", "Return a quokka."), *CLAUSES, *filler, method("hop"))
    (hit,) = (await search("quokka"))["hits"]
    assert (hit["id"], hit["number"]) == ("sec-array.prototype.skip", "1")


async def test_global_search_merges_both_specs(inline, sandbox, small_upstream):
    sandbox.online(small_upstream.url)
    answer = await inline.ask("spec.global_search", query="ToNumber")
    found = [(hit["spec"], hit["id"]) for hit in answer["hits"]]
    assert found[0] == ("262", "sec-tonumber")
    assert ("402", "sec-comparestrings") in found
    assert [stamp["subject"] for stamp in answer["freshness"]] == ["262/es2025", "402/es2026"]
    assert "not_searched" not in answer


async def test_global_search_says_which_spec_it_lacks(inline, sandbox, small_upstream):
    assert (await inline.refused("spec_global_search", query="compare"))["reason"] == "not_fetched"
    small_upstream.clone("ecma402", sandbox.vendor / "ecma402-es2026", "es2026")
    answer = await inline.ask("spec_global_search", query="compare")
    assert ids(answer)[0] == "sec-comparestrings"
    (missing,) = answer["not_searched"]
    assert missing["spec"] == "262"
    assert "groundwire fetch" in missing["message"]


async def test_global_search_reads_a_project_once(inline, save):
    answer = await inline.ask("spec_global_search", query="ToBoolean", edition="local")
    assert ids(answer).count("sec-toboolean") == 1


async def test_real_names_and_questions(inline, sandbox, corpus, shared):
    sandbox.online(corpus)

    async def best(query, spec="262"):
        asked = {"query": query, "spec": spec, "edition": "es2025", "limit": 5}
        return ids(await inline.ask("spec_search", **asked))

    for query, first in {
        "Promise.all": "sec-promise.all",
        "ToNumbr": "sec-tonumber",
        "Array prototype sort": "sec-array.prototype.sort",
        "@@iterator": "sec-symbol.iterator",
    }.items():
        assert (await best(query))[0] == first
    held_out = CHECKOUT / "contrib/bench/queries/held-out.json"
    for file in (held_out, shared / "cases/specs/search-queries.json"):
        rows = json.loads(file.read_bytes())
        found = [set(await best(r["query"], r.get("spec", "262"))) & set(r["ids"]) for r in rows]
        assert sum(map(bool, found)) >= 0.9 * len(rows)
