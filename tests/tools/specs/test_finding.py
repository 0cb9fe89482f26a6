"""Names that lead outside the edition that was asked, and documents that are not ECMA-262."""

import json

import pytest
from support import write
from support.upstream import Repository, clause, document, language, method, steps

MAPS = document(
    {"title": "Source maps", "shortname": "ECMA-426", "status": "draft"},
    clause("sec-scope", "Scope", "<p>This is about maps.</p>"),
)


@pytest.fixture
def specs(sandbox):
    more = [
        clause("sec-typeof-operator", "The `typeof` Operator"),
        clause("sec-addition-operator-plus", "The Addition Operator ( `+` )"),
        clause("sec-set-o", "Set ( _O_ )", aoid="Set"),
        clause("sec-set-iterable", "Set ( [ _iterable_ ] )", steps("If NewTarget is 1, return.")),
    ]
    intl = [clause("sec-intl.thing", "Intl.Thing ( )"), clause("sec-resolve", "ResolveThing ( )")]
    files = {
        "ecma262-es2025/spec.html": language(method("at"), *more),
        "ecma262-main/spec.html": language(method("at"), method("findLast")),
        "ecma402-es2025/spec.html": document({"shortname": "ECMA-402"}, *intl),
        "proposal-dice/spec.emu": document({"stage": 1}, method("roll"), method("findLast")),
    }
    write(sandbox.vendor, files)


@pytest.mark.parametrize(
    ("name", "spec", "id"),
    [
        ("typeof", "262", "sec-typeof-operator"),
        ("+", "262", "sec-addition-operator-plus"),
        ("new Set()", "262", "sec-set-iterable"),
        ("Intl.Thing", "402", "sec-intl.thing"),
        ("new Intl.Thing", "402", "sec-intl.thing"),
    ],
)
async def test_a_name_as_a_program_has_it(inline, specs, name, spec, id):
    answer = await inline.ask("clause_get", id=name)
    assert (answer["spec"], answer["meta"]["id"]) == (spec, id)


@pytest.mark.parametrize(
    ("name", "where"),
    [
        ("Array.prototype.findLast", ["sec-array.prototype.findlast", "262", "main"]),
        ("Array#roll", ["sec-array.prototype.roll", "262", "proposal-dice"]),
        ("ResolveThing", ["sec-resolve", "402", "es2025"]),
    ],
)
async def test_a_miss_says_where_the_name_is(inline, specs, name, where):
    (found,) = (await inline.refused("clause_get", id=name))["elsewhere"]
    assert list(found.values()) == where
    assert (await inline.ask("clause_get", **found))["meta"]["id"] == where[0]
    text = await inline.text("spec_crossrefs", id=name)
    assert (f"`edition: {where[2]}`" in text, text.count(where[0])) == (True, 1)


async def test_the_draft_is_fetched_for_a_miss_but_not_for_a_typo(inline, sandbox, small_upstream):
    sandbox.online(small_upstream.url)
    await inline.refused("clause_get", id="ToNumbr")
    assert not (sandbox.vendor / "ecma262-main").exists()
    miss = await inline.refused("clause_get", id="Array.prototype.findLast")
    assert miss["elsewhere"][0]["edition"] == "main"


@pytest.mark.parametrize(
    "url",
    ["https://html.example/#sec-scope", "tc39.es/ecma404/#sec-scope", "example.org/a/#sec-scope"],
)
async def test_the_url_of_an_unknown_document_is_refused(inline, specs, url):
    for tool, argument in [("clause_get", "id"), ("spec_diff", "id"), ("clause_list", "section")]:
        assert (await inline.refused(tool, **{argument: url}))["reason"] == "unknown_document"


async def test_another_standard_has_its_own_name(inline, sandbox, specs):
    write(sandbox.vendor, {"ecma426-main/spec.emu": MAPS})
    url = "https://tc39.es/ecma426/#sec-scope"
    answer = await inline.ask("clause_get", id=url)
    assert (answer["spec"], answer["edition"], answer["url"]) == ("426", "main", url)

    write(sandbox.project, {"spec.emu": MAPS.replace("426", "499")})
    for asked in ({"edition": "local"}, {"spec": "ECMA-499"}, {"id": url.replace("426", "499")}):
        answer = await inline.ask("clause_get", **{"id": "sec-scope", **asked})
        assert (answer["spec"], answer["edition"]) == ("499", "local")
    other = await inline.refused("clause_get", id=url, edition="local")
    assert other["reason"] == "unknown_document"


async def test_the_documents_that_a_repository_builds_are_served(inline, sandbox):
    build = "ecmarkup a/new.emu 1.html && ecmarkup a/diff.emu 2.html && ecmarkup b.emu 3.html"
    files = {
        "package.json": json.dumps({"scripts": {"build": build}}),
        "spec.emu": clause("sec-demo", "Left over from the template"),
        "a/new.emu": clause("sec-a", "A", "<p>New.</p>"),
        "a/diff.emu": clause("sec-a", "A", "<p><ins>New.</ins></p>"),
        "b.emu": clause("sec-b", "B"),
    }
    Repository(sandbox.project).commit("Propose", files)
    for edition in ("local", "HEAD"):
        listed = await inline.ask("clause_list", edition=edition)
        assert [hit["id"] for hit in listed["hits"]] == ["sec-a", "sec-b"]
    answer = await inline.ask("clause_get", id="sec-a", edition="local")
    assert (answer["source"]["file"], answer["freshness"][0]["dirty"]) == ("a/diff.emu", False)
    assert "a/new.emu" in answer["warnings"][0]
    assert len((await inline.ask("spec_history", id="sec-b", edition="local"))["commits"]) == 1
    write(sandbox.project, {"package.json": "{}"})
    assert (await inline.ask("clause_list", edition="local"))["hits"][0]["id"] == "sec-demo"


async def test_grammar_that_a_proposal_only_shows_is_quoted(inline, sandbox):
    grammar = "<emu-grammar>\nCrate :\n  `box`\n  <ins>`tin`</ins>\n</emu-grammar>"
    write(sandbox.project, {"spec.emu": clause("sec-crates", "Crates", grammar)})
    for asked in ({"nonterminal": "Crate"}, {"contains": "tin"}):
        answer = await inline.ask("spec_grammar", edition="local", **asked)
        assert [found["standalone"] for found in answer["productions"]] == [False]


async def test_kinds_and_signatures_of_loosely_written_headings(inline, sandbox):
    kinds = {
        "Punctuators (11.7)": "clause",
        "Early Errors (see 12.1)": "clause",
        "BitwiseOp(_op_, _x_, _y_)": "op",
        "thisCrateValue ( _value_ )": "op",
        "parseInt ( _string_ )": "built-in function",
        "Crate.of ( ..._items_ )": "built-in function",
    }
    clauses = [clause(f"sec-{at}", title, steps("Return 1.")) for at, title in enumerate(kinds)]
    typed = clause("sec-typed", "Op (\n_cp_: a code point,\n)", '<dl class="header"></dl>')
    stray = typed.replace('id="sec-typed"', 'id="sec-typed" type=""sdo" it\'s')
    write(sandbox.project, {"spec.emu": "\n".join([*clauses, stray])})
    hits = (await inline.ask("clause_list", edition="local"))["hits"]
    assert [hit["kind"] for hit in hits[:-1]] == list(kinds.values())
    answer = await inline.ask("clause_get", id="sec-typed", edition="local")
    assert answer["signatureRaw"] == "Op ( _cp_: a code point )"


async def test_a_snippet_is_the_step_that_matched(inline, sandbox):
    lines = [
        "Let _lid_ be the zinc lid.",
        f"Note that {'it is long and ' * 12}the crate is sealed with zinc nails.",
        '[id="step-nail"] Count the nails.',
    ]
    change = '<p>Tins replace step <emu-xref href="#step-nail"></emu-xref> of packing.</p>'
    text = clause("sec-a", "A", steps(*lines)) + clause("sec-b", "B", change)
    write(sandbox.project, {"spec.emu": text})

    async def snippet(query):
        return (await inline.ask("spec_search", query=query, edition="local"))["hits"][0]["snippet"]

    sealed = await snippet("nails zinc sealed")
    assert (sealed[:4], sealed[-11:]) == ("2. …", "zinc nails.")
    assert await snippet("tins replace") == "Tins replace step 3 of packing."
