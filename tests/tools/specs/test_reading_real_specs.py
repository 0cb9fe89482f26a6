"""The tools that read a spec, on the real ones, where tc39-mcp answers wrongly."""

import json
import re

import pytest
from groundwire.stores.base.limits import MAX_ANSWER_BYTES
from groundwire.stores.specs.name_lists import names_in
from groundwire.tools.call import Call
from groundwire.tools.specs.editions import library
from support.host import Sandbox
from support.inline import open_inline
from support.pages import all_text


@pytest.fixture(scope="module")
async def real(tmp_path_factory, corpus):
    with Sandbox(tmp_path_factory.mktemp("real")) as sandbox:
        sandbox.online(corpus)
        async with open_inline(sandbox, watching=False) as inline:
            yield inline


def ids(rows):
    return [row["id"] for row in rows]


@pytest.mark.parametrize(
    ("name", "edition", "text"),
    [
        ("ToLength", "es2025", "2^53 - 1"),
        ("sec-toobject", "es2025", '["Undefined", "Throw a *TypeError* exception."]'),
        ("sec-tobigint", "es2025", "corresponds to in Table 12."),
        ("sec-createhtml", "es2025", '"bullets": ["_p1_", "the code unit 0x0020 (SPACE)"'),
        (
            "sec-async-arrow-function-definitions-static-semantics-Contains",
            "es2019",
            '"label": "3"',
        ),
    ],
)
async def test_text_survives(real, name, edition, text):
    assert text in json.dumps(await real.ask("clause_get", id=name, edition=edition))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("7.1.4", "sec-tonumber"),
        ("Array.prototype.at", "sec-array.prototype.at"),
        ("Promise.all", "sec-promise.all"),
        ("Set", "sec-set-o-p-v-throw"),
        ("Set([iterable])", "sec-set-iterable"),
        ("13.1.1 Static Semantics: Early Errors", "sec-identifiers-static-semantics-early-errors"),
        ("Map.prototype.size", "sec-get-map.prototype.size"),
        ("TypedArray.prototype.at", "sec-%typedarray%.prototype.at"),
        ("Array[Symbol.species]", "sec-get-array-%symbol.species%"),
        ("Symbol.iterator", "sec-symbol.iterator"),
        ("Object.prototype.__proto__", "sec-object.prototype.__proto__"),
        ("Array", "sec-array"),
        ("Promise", "sec-promise-executor"),
        ("Math.PI", "sec-math.pi"),
        ("parseInt", "sec-parseint-string-radix"),
        ("Evaluation", "sec-evaluation"),
        ("Completion Record", "sec-completion-record-specification-type"),
    ],
)
async def test_names(real, name, expected):
    assert (await real.ask("clause_get", id=name))["meta"]["id"] == expected


@pytest.mark.parametrize(
    ("arguments", "total"),
    [({"kind": "sdo"}, 200), ({"section": "2"}, 4), ({"section": "2", "has_algorithm": True}, 0)],
)
async def test_lists(real, arguments, total):
    assert (await real.ask("clause_list", **arguments))["total"] == total


async def test_the_whole_outline_comes_in_bounded_pages(real):
    seen, cursor = set(), None
    while cursor or not seen:
        page = await real.ask("clause_outline", cursor=cursor)
        assert len(json.dumps(page, separators=(",", ":"), ensure_ascii=False)) <= MAX_ANSWER_BYTES
        nodes = list(page["roots"])
        for node in nodes:
            nodes += node["children"]
        seen |= set(ids(nodes))
        cursor = page.get("next_cursor")
    assert len(seen) == page["node_count"] == 2238


@pytest.mark.parametrize(("name", "callers"), [("BoundNames", 22), ("Number::toString", 7)])
async def test_callers(real, name, callers):
    edges = (await real.ask("spec_crossrefs", id=name, direction="in"))["incoming"]
    assert sum(any("step" in site for site in edge["sites"]) for edge in edges) == callers


async def test_references_are_a_clauses_own_and_have_a_total(real):
    assert (await real.ask("spec_crossrefs", id="7.1", direction="out"))["outgoing_total"] < 10
    answer = await real.ask("spec_crossrefs", id="ToString", direction="in")
    assert (len(answer["incoming"]), answer["incoming_total"]) == (100, 147)


@pytest.mark.parametrize(
    ("notation", "expected"),
    [
        ("[[Prototype]]", "sec-ordinary-object-internal-methods-and-internal-slots"),
        ("[[MapData]]", "sec-properties-of-map-instances"),
        ("[[PromiseState]]", "sec-properties-of-promise-instances"),
        ("[[Call]]", "sec-object-internal-methods-and-internal-slots"),
        ("%Array.prototype.values%", "sec-array.prototype.values"),
        ("%Symbol.iterator%", "sec-well-known-symbols"),
        ("~normal~", "sec-completion-record-specification-type"),
    ],
)
async def test_a_symbols_definition_comes_first(real, notation, expected):
    assert ids((await real.ask("spec_symbol_resolve", notation=notation))["hits"])[0] == expected


@pytest.mark.parametrize("edition", ["es2019", "es2025"])
async def test_every_intrinsic_has_its_clause(real, edition):
    answer = await real.ask("spec_well_known_intrinsics", edition=edition, limit=500)
    assert answer["source"] == "table"
    # Old editions list prototypes such as %EvalErrorPrototype%, which no one clause defines.
    homeless = [hit["name"] for hit in answer["hits"] if not hit["defining_clause"]]
    assert all(name.endswith("Prototype") and edition == "es2019" for name in homeless)
    array = next(hit for hit in answer["hits"] if hit["name"] == "Array")
    assert array["association"].endswith(f"({array['defining_clause']['number']})")


async def test_tables_keep_their_row_headers(real):
    table = (await real.ask("spec_tables", id="table-module-graph-cycle-async-fields-1"))["table"]
    assert table["rows"][0][:2] == ["[[DFSIndex]]", "0"]


async def test_the_grammar_is_the_definitions(real):
    every = await real.ask("spec_grammar", limit=500)
    assert sum(row["production_count"] for row in every["nonterminals"]) == 407
    (digits,) = (await real.ask("spec_grammar", nonterminal="DecimalDigit"))["productions"]
    assert digits["rhs"] == [f"`{digit}`" for digit in range(10)]
    groups = (await real.ask("spec_sdo_index", filter="ForInOfStatement :", limit=500))["groups"]
    assert {key.count(" : ") for key in groups} == {1}


@pytest.mark.parametrize(
    ("notation", "edition", "expected"),
    [
        ("%Array.prototype%", "es2019", "sec-properties-of-the-array-prototype-object"),
        ("%ArrayPrototype%", "es2025", "sec-properties-of-the-array-prototype-object"),
        ("%ObjProto_toString%", "es2025", "sec-object.prototype.tostring"),
        ("%Promise_all%", "es2025", "sec-promise.all"),
        ("%TypeError.prototype%", "es2025", "sec-properties-of-the-nativeerror-prototype-objects"),
        ("%Int8ArrayPrototype%", "es2019", "sec-properties-of-typedarray-prototype-objects"),
        ("PromiseState", "es2025", "sec-properties-of-promise-instances"),
    ],
)
async def test_a_symbol_is_found_under_any_of_its_names(real, notation, edition, expected):
    answer = await real.ask("spec_symbol_resolve", notation=notation, edition=edition)
    assert (answer["hits"][0]["id"], "defined_by" in answer["hits"][0]) == (expected, True)


async def test_every_intrinsic_of_an_old_edition_has_its_clause(real):
    answer = await real.ask("spec_well_known_intrinsics", edition="es2019", limit=500)
    assert len(answer["hits"]) > 80
    assert [hit["name"] for hit in answer["hits"] if not hit["defining_clause"]] == []


async def test_a_method_with_overloads_is_the_clause_that_holds_them(real):
    answer = await real.ask("clause_get", id="TypedArray.prototype.set", edition="es2019")
    assert len(answer["children"]) == 2


async def test_a_word_that_two_clauses_bear_picks_neither(real):
    failure = await real.refused("clause_get", id="constructor")
    assert "sec-constructor" in failure["suggestions"]
    await real.ask("clause_get", id="#constructor")


def squeezed(text):
    """Without white space and the marks of notation, which are all that text may drop."""
    return re.sub(r"[\s_*|]|</?(?:ins|del)>|\{\+|\+}|\[-|-]", "", text)


def wording(value, field=None):
    """Each line of a clause's JSON that its text must hold."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from wording(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from wording(inner, field)
    elif field == "production":
        for line in value.split("\n"):
            yield from re.split(r"(?<=:) ", line, maxsplit=1)
    elif field in WORDED:
        yield from value.split("\n")


WORDED = ("text", "bullets", "caption", "columns", "rows", "nonterminal", "parameters", "rhs")
PREAMBLE = re.compile(r".* (following steps( when called| are taken)?|following productions):")


@pytest.mark.parametrize(("spec", "edition"), [("262", "es2025"), ("402", "es2026")])
async def test_the_text_of_every_clause_holds_all_that_its_json_says(real, spec, edition):
    where = {"spec": spec, "edition": edition}
    listed = await real.ask("clause_list", limit=2500, **where)
    assert len(listed["hits"]) == listed["total"] > 300
    paged = 0
    for name in ids(listed["hits"]):
        pages = await all_text(real, "clause_get", id=name, **where)
        paged += len(pages) > 1
        text = squeezed("".join(pages))
        page = {"next_cursor": None}
        while "next_cursor" in page:
            page = await real.ask("clause_get", id=name, cursor=page["next_cursor"], **where)
            lines = [*wording(page["algorithms"]), *wording(page["notes"])]
            lines += [line for line in wording(page["body"]) if not PREAMBLE.fullmatch(line)]
            assert [line for line in lines if squeezed(line) not in text] == [], name
    assert paged


async def test_every_name_in_a_list_is_taken_back(real):
    listed = await real.ask("clause_list", limit=2500)
    pages = await all_text(real, "clause_list", limit=2500)
    names = [line for page in pages for line in page.splitlines() if not line.startswith("[")][1:]
    snapshot = (await library(Call(real.runtime, real.session)).open("262", "latest")).snapshot
    for name, row in zip(names, listed["hits"], strict=True):
        cited = name.partition(" #")[0] if row["number"] else name.partition(" ")[0]
        assert (name, snapshot.resolve(cited).id) == (name, row["id"])
        assert names_in(snapshot, cited) == [cited]


async def test_one_operator_of_several(real):
    text = await real.text("clause_get", id="Relational Operators", production=">")
    assert re.findall("^over .*", text, re.MULTILINE) == [
        "over RelationalExpression : RelationalExpression `>` ShiftExpression"
    ]


async def test_depth_names_the_elementary_operations_and_reads_the_rest(real):
    answer = await real.ask("clause_get", id="Array.prototype.flat", depth=1)
    read = [clause["meta"]["aoid"] for clause in answer["clauses"][1:]]
    assert read == ["ArraySpeciesCreate", "FlattenIntoArray"]
    assert {"ToObject", "Get", "𝔽"} <= {row["name"] for row in answer["elementary"]}
    deeper = "IsArray ArrayCreate IsConstructor GetFunctionRealm Construct HasProperty"
    assert [row["name"] for row in answer["deeper"]] == deeper.split()
