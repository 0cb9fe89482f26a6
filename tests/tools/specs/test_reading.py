"""The tools that read a spec, on a toy one."""

import pytest
from support import write
from support.ecmarkup import INTL, LANGUAGE, PROPOSAL, TOY
from support.host import Sandbox
from support.inline import open_inline

ITERATOR = "sec-box.prototype-%symbol.iterator%"


def ids(rows):
    return [row["id"] for row in rows]


def sites(edges):
    """Each edge's id, with the kind and step of each of its links."""
    return {
        e["id"]: [f"{s['kind']} {s.get('step', '')}".strip() for s in e["sites"]] for e in edges
    }


@pytest.fixture(scope="module")
async def toy(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("toy")) as sandbox:
        write(sandbox.vendor / "ecma262-es2025", TOY)
        write(sandbox.vendor / "ecma262-es2024", {**TOY, "spec.html": "\n" + LANGUAGE})
        write(sandbox.vendor, {"ecma402-es2025/spec/index.html": INTL})
        write(sandbox.vendor, {"proposal-crates/spec.emu": PROPOSAL})
        async with open_inline(sandbox, watching=False) as inline:
            yield inline


async def test_a_clause_in_full(toy):
    answer = await toy.ask("clause_get", id="ToNumber")
    first_line = LANGUAGE[: LANGUAGE.index('id="sec-tonumber"')].count("\n") + 1
    del answer["freshness"]
    assert answer == {
        "meta": {
            "id": "sec-tonumber",
            "aoid": "ToNumber",
            "title": "ToNumber ( value [ , hint ] )",
            "number": "1.2",
            "kind": "op",
        },
        "spec": "262",
        "edition": "es2025",
        "signatureRaw": "ToNumber ( _value_: a toy value, optional _hint_: ~fast~ or ~exact~ ): "
        "a Number",
        "body": [
            {"type": "description", "text": "It opens boxes."},
            {"type": "algorithm", "index": 0},
            {"type": "note", "index": 0},
        ],
        "algorithms": [
            {
                "steps": [
                    {
                        "label": "1",
                        "text": "If _value_ has [[Held]], then",
                        "substeps": [
                            {
                                "label": "1.a",
                                "text": "Return ? ToNumber(_value_.[[Held]]).",
                                "substeps": [],
                                "id": "step-open",
                            }
                        ],
                    },
                    {"label": "2", "text": "Return Number::halve(_value_).", "substeps": []},
                ]
            }
        ],
        "notes": [{"text": "Boxes may hold boxes.", "id": "note-depth"}],
        "crossrefs": [],
        "oldids": ["sec-to-number", "sec-numberof"],
        "parent": {"id": "sec-values", "number": "1", "title": "Values"},
        "children": [],
        "source": {"file": "spec.html", "line": first_line, "end_line": first_line + 17},
        "url": "https://tc39.es/ecma262/2025/#sec-tonumber",
    }


async def test_an_annex_replaces_steps_and_quotes_productions(toy):
    (algorithm,) = (await toy.ask("clause_get", id="A"))["algorithms"]
    assert (algorithm["replaces_step"], algorithm["steps"][0]["label"]) == ("step-open", "1.a")
    (quoted,) = (await toy.ask("clause_get", id="Annex B"))["body"]
    assert quoted["text"] == "Names[Yield] : Name\nNames[Yield] : Names[?Yield] `,` Name"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((name, "sec-tonumber") for name in ("sec-numberof", "#sec-tonumber", " tonumber ")),
        *((name, "sec-tonumber") for name in ("1.2", 1.2, "§1.2", "ToNumber()", "step-open")),
        ("https://tc39.es/ecma262/multipage/values.html#sec-to-number", "sec-tonumber"),
        ("https://tc39.es/ecma262/#sec-box.prototype-%25symbol.iterator%25", ITERATOR),
        ("Box.prototype[Symbol.iterator]", ITERATOR),
        ("Box.prototype [ @@iterator ]", ITERATOR),
        ("Box.prototype.held", "sec-get-box.prototype.held"),
        ("Box#held", "sec-get-box.prototype.held"),
        ("Box", "sec-box"),
        ("%Box.prototype%", "sec-box-prototype"),
        ("Number::halve", "sec-number-halve"),
        ("half", "sec-values"),
        ("toy values", "sec-values"),
        ("Names", "sec-blocks"),
        ("table-7", "sec-well-known-intrinsic-objects"),
        ("sec-intro", "sec-intro"),
        *((name, "sec-tonumber") for name in ("? ToNumber(x)", "1.2 ToNumber ( value )")),
        *((name, "sec-tonumber") for name in ("spec.html#sec-tonumber", "ecma262#sec-numberof")),
        ("table 1", "sec-well-known-intrinsic-objects"),
    ],
)
async def test_names(toy, name, expected):
    assert (await toy.ask("clause_get", id=name))["meta"]["id"] == expected


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://tc39.es/ecma402/#sec-collate", ("402", "es2025")),
        ("https://tc39.es/ecma262/2024/#sec-set", ("262", "es2024")),
        ("https://262.ecma-international.org/15.0/index.html#sec-set", ("262", "es2024")),
        ("https://www.ecma-international.org/ecma-262/15.0/#sec-tonumber", ("262", "es2024")),
        ("https://tc39.es/proposal-crates/#sec-crate", ("262", "proposal-crates")),
    ],
)
async def test_a_url_names_its_spec_and_edition(toy, url, expected):
    answer = await toy.ask("clause_get", id=url)
    assert (answer["spec"], answer["edition"]) == expected


@pytest.mark.parametrize(
    ("tool", "arguments", "reason", "suggested"),
    [
        ("clause_get", {"id": "ToNumbr"}, "no_such_clause", "sec-tonumber"),
        ("clause_get", {"id": "halve"}, "no_such_clause", "sec-number-halve"),
        ("clause_get", {"id": "constructor"}, "no_such_clause", None),
        ("clause_get", {"id": "__proto__"}, "no_such_clause", None),
        ("clause_get", {"id": "1.3 ToNumber"}, "no_such_clause", "sec-tonumber"),
        ("clause_get", {"id": "1.9"}, "no_such_clause", None),
        ("clause_get", {"id": "https://tc39.es/ecma262/"}, "no_such_clause", None),
        ("clause_get", {"id": "x" * 1_000_000}, "argument_too_long", None),
        ("clause_list", {"kind": "spo"}, "invalid_argument", "sdo"),
        ("clause_list", {"section": "sec-boxs"}, "no_such_clause", "sec-boxes"),
        ("clause_outline", {"under": "sec-boxs"}, "no_such_clause", "sec-boxes"),
        ("spec_crossrefs", {"id": "sec-boxs"}, "no_such_clause", "sec-boxes"),
        ("spec_tables", {"id": "table-slot"}, "no_such_table", "table-slots"),
        ("spec_tables", {"id": "step-open"}, "no_such_table", None),
        ("spec_grammar", {"nonterminal": "block"}, "no_such_nonterminal", "Block"),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_a_miss_is_a_failure(toy, tool, arguments, reason, suggested):
    failure = await toy.refused(tool, **arguments)
    assert failure["reason"] == reason
    assert len(failure["message"]) < 300
    assert suggested is None or failure["suggestions"][0] == suggested


@pytest.mark.parametrize(
    ("arguments", "numbers"),
    [
        ({"section": 2}, ["2", "2.1", "2.2"]),
        ({"section": "sec-box-prototype"}, ["3.2", "3.2.1", "3.2.2"]),
        ({"section": "a"}, ["A"]),
        ({"section": "9"}, []),
        ({"kind": "sdo"}, ["2.2"]),
        ({"kind": "built-in function"}, ["3.1", "3.2.1", "3.2.2"]),
        ({"section": "1", "has_algorithm": True}, ["1.2", "1.3", "1.4"]),
        ({"section": "1", "has_algorithm": False}, ["1", "1.1"]),
    ],
)
async def test_lists(toy, arguments, numbers):
    answer = await toy.ask("clause_list", **arguments)
    assert ([hit["number"] for hit in answer["hits"]], answer["total"]) == (numbers, len(numbers))


@pytest.mark.parametrize("tool", ["clause_get", "spec_crossrefs", "spec_history"])
async def test_a_miss_on_intl_names_the_other_spec(toy, tool):
    assert "`spec: 402`" in (await toy.refused(tool, id="Intl.Collator"))["message"]
    assert "`spec: 402`" not in (await toy.refused(tool, id="Intl.Collator", spec=402))["message"]


@pytest.mark.parametrize(
    ("tool", "argument", "more"),
    [
        ("spec_history", "id", {"edition": "2025"}),
        ("clause_outline", "under", {}),
        ("clause_list", "section", {}),
        ("spec_diff", "id", {"to": "es2025"}),
    ],
)
async def test_every_tool_takes_the_spec_from_a_url(toy, tool, argument, more):
    answer = await toy.ask(tool, **{argument: "https://tc39.es/ecma402/#sec-collate"}, **more)
    assert answer["freshness"][0]["subject"] == "402/es2025"


async def test_a_reference_into_a_spec_shows_its_label_once_that_spec_is_here(inline):
    async def text():
        return (await inline.ask("clause_get", id="Crate", edition="local"))["body"][0]["text"]

    cites = (
        '<emu-xref href="#sec-boxes"></emu-xref>, <emu-xref href="#sec-collate" title></emu-xref>'
    )
    proposal = PROPOSAL.replace("</h1>", f"</h1><p>{cites}</p>").replace("? To", "Collate() + To")
    write(inline.sandbox.project, {"spec.emu": proposal})
    assert await text() == "#sec-boxes, #sec-collate"
    write(inline.sandbox.vendor / "ecma262-es2025", TOY)
    assert await text() == "3 of ECMA-262 es2025, #sec-collate"
    write(inline.sandbox.vendor, {"ecma402-main/spec/index.html": INTL})
    assert await text() == "3 of ECMA-262 es2025, Collate ( a, b ) of ECMA-402 main"
    edges = (await inline.ask("spec_crossrefs", id="Crate", edition="local"))["outgoing"]
    assert sites(edges)["sec-collate"] == ["xref", "call 1"]


async def test_an_unknown_symbol_gets_suggestions(toy):
    answer = await toy.ask("spec_symbol_resolve", notation="[[held]]")
    assert (answer["hits"], answer["suggestions"][0]) == ([], "[[Held]]")


async def test_a_limited_list_goes_on_with_its_cursor(toy):
    first = await toy.ask("clause_list", kind="op", limit=2)
    rest = await toy.ask("clause_list", kind="op", limit=2, cursor=first["next_cursor"])
    assert ids(first["hits"] + rest["hits"]) == ["sec-tonumber", "sec-number-halve", "sec-set"]


async def test_outlines(toy):
    whole = await toy.ask("clause_outline")
    assert [root["number"] for root in whole["roots"]] == ["", "1", "2", "3", "A", "B"]
    assert ids(whole["roots"][3]["children"][1]["children"])[1] == ITERATOR
    assert whole["node_count"] == 16
    part = await toy.ask("clause_outline", under="3", depth=1)
    assert [(n["number"], n["children"], n.get("hidden")) for n in part["roots"]] == [
        ("3.1", [], None),
        ("3.2", [], 2),
    ]


@pytest.mark.parametrize(
    ("name", "outgoing", "incoming"),
    [
        (
            "ToNumber",
            {"sec-values": ["term"], "sec-number-halve": ["call 2"]},
            {"sec-box": ["call 2"], "sec-get-box.prototype.held": ["xref"]},
        ),
        (
            "Box",
            {"sec-tonumber": ["call 2"], "sec-set": ["call 2"], "sec-box-prototype": ["term 1"]},
            {"sec-well-known-intrinsic-objects": ["term", "xref"]},
        ),
        ("Set", {}, {"sec-box": ["call 2"]}),
        ("BoundNames", {}, {"sec-blocks-early-errors": ["sdo"]}),
        ("Number::halve", {"sec-values": ["call 1"]}, {"sec-tonumber": ["call 2"]}),
        ("sec-blocks", {}, {}),
    ],
)
async def test_references(toy, name, outgoing, incoming):
    answer = await toy.ask("spec_crossrefs", id=name)
    assert (sites(answer["outgoing"]), sites(answer["incoming"])) == (outgoing, incoming)


async def test_only_the_asked_direction_is_given_with_its_total(toy):
    answer = await toy.ask("spec_crossrefs", id="sec-values", direction="in", limit=1)
    assert (len(answer["incoming"]), answer["incoming_total"]) == (1, 4)
    assert "outgoing" not in answer
    external = (await toy.ask("spec_crossrefs", id="sec-intro"))["external"]
    assert external[0] == {"url": "https://unicode.org/reports/tr15/", "text": "UAX #15"}


@pytest.mark.parametrize(
    ("arguments", "way", "expected"),
    [
        (
            {"id": "Collate", "spec": 402},
            "outgoing",
            ["402 sec-intl-set", "262 sec-values", "262 sec-tonumber", "262 sec-boxes"],
        ),
        ({"id": "Collate", "spec": 402}, "incoming", ["262 sec-intro", f"262 {ITERATOR}"]),
        ({"id": "sec-intro"}, "outgoing", ["402 sec-collate"]),
        (
            {"id": "sec-boxes"},
            "incoming",
            ["262 sec-well-known-intrinsic-objects", "402 sec-collate"],
        ),
        ({"id": "Set"}, "incoming", ["262 sec-box"]),
        ({"id": "Crate", "edition": "proposal-crates"}, "outgoing", ["262 sec-tonumber"]),
    ],
)
async def test_references_across_documents(toy, arguments, way, expected):
    answer = await toy.ask("spec_crossrefs", include_cross_spec=True, **arguments)
    assert [f"{edge['spec']} {edge['id']}" for edge in answer[way]] == expected
    assert (answer["cross_edition"], len(answer["freshness"])) == (
        "es2025",
        2 + ("edition" in arguments),
    )


async def test_a_proposal_says_when_it_cannot_reach_the_language(inline):
    write(inline.sandbox.project, {"spec.emu": PROPOSAL})
    answer = await inline.ask("spec_crossrefs", id="Crate", edition="local")
    assert "ECMA-262 are left out" in answer["warnings"][0]
    await inline.refused("spec_crossrefs", id="Crate", edition="local", include_cross_spec=True)
    write(inline.sandbox.vendor / "ecma262-es2025", TOY)
    answer = await inline.ask("spec_crossrefs", id="Crate", edition="local")
    assert ids(answer["outgoing"]) == ["sec-tonumber"]


@pytest.mark.parametrize(
    ("notation", "kind", "first", "evidence", "definition"),
    [
        ("[[Held]]", "internal-slot", "sec-boxes", "table-row", "[[Held]] | a toy value or"),
        ("%Box.prototype%", "intrinsic", "sec-box-prototype", "dfn", "The Box prototype object is"),
        ("%Box.prototype.held%", "intrinsic", "sec-get-box.prototype.held", "title-bare", ""),
        ("@@iterator", "intrinsic", ITERATOR, None, ""),
        ("~empty~", "sigil-enum", "sec-boxes", "table-row", "[[Held]]"),
        ("~fast~", "sigil-enum", "sec-tonumber", None, ""),
        ("toy value", "unrecognized", "sec-values", "dfn", "A toy value is"),
        ("repeat", "unrecognized", "sec-blocks-early-errors", None, ""),
    ],
)
async def test_symbols(toy, notation, kind, first, evidence, definition):
    answer = await toy.ask("spec_symbol_resolve", notation=notation)
    hit = answer["hits"][0]
    assert (answer["kind"], hit["id"], hit.get("defined_by")) == (kind, first, evidence)
    assert hit.get("definition", "").startswith(definition)


@pytest.mark.parametrize("notation", ["[[Nothing]]", "substeps"])
async def test_a_symbol_that_is_never_used_has_no_hits(toy, notation):
    assert (await toy.ask("spec_symbol_resolve", notation=notation))["hits"] == []


async def test_intrinsics(toy):
    answer = await toy.ask("spec_well_known_intrinsics")
    box, lid, lost = answer["hits"]
    assert (answer["source"], box["association"]) == ("table", "The constructor (3.1)")
    assert (box["defining_clause"]["id"], box["defining_clause"]["matched_on"]) == (
        "sec-box",
        "dfn",
    )
    assert (lid["defining_clause"]["id"], lost["defining_clause"]) == ("sec-boxes", None)
    assert (await toy.ask("spec_well_known_intrinsics", filter="%LI"))["hits"] == [lid]
    guessed = await toy.ask("spec_well_known_intrinsics", spec=402)
    assert guessed["source"] == "heuristic"
    counts = [(hit["name"], hit["mention_count"]) for hit in guessed["hits"]]
    assert counts == [("Intl", 2), ("Intl.Collator", 1)]


async def test_tables(toy):
    head = {
        "id": "table-slots",
        "label": "Table 2",
        "caption": "Slots of Boxes",
        "clause_id": "sec-boxes",
        "columns": ["Internal Slot", "Type", "Meaning"],
        "row_count": 2,
    }
    assert (await toy.ask("spec_tables", filter="BOXES"))["tables"] == [head]
    rows = [
        ["[[Held]]", "a toy value or ~empty~", "What is in it."],
        ["[[Spare]]", "a toy value or ~empty~", "What is under it."],
    ]
    for name in ("table-slots", "#table-slots", "Table 2", 2):
        assert (await toy.ask("spec_tables", id=name))["table"] == {**head, "rows": rows}
    assert (await toy.ask("spec_tables", id="table-7"))["table"]["id"] == "table-intrinsics"


async def test_a_nonterminal_comes_with_its_early_errors_and_operations(toy):
    block = await toy.ask("spec_grammar", nonterminal="|Block|")
    assert [p["rhs"] for p in block["productions"]] == [["`{` Names[?Yield]? `}`"]]
    assert [len(found["rules"]) for found in block["early_errors"]] == [3]
    assert block["operations"] == [
        {"id": "sec-boundnames", "name": "BoundNames", "productions": ["Block : `{` `}`"]}
    ]
    name = await toy.ask("spec_grammar", nonterminal="Name")
    assert [(p["rhs"], p.get("one_of"), p.get("namespace")) for p in name["productions"]] == [
        (["`a`", "`b`", "`c`"], True, None),
        (["`d`"], None, "annexB"),
    ]
    assert (name["used_by"], name["early_errors"]) == (["Names"], [])


async def test_examples_and_quotations_are_not_definitions(toy):
    assert (await toy.ask("spec_grammar", nonterminal="Names"))["total"] == 1
    every = await toy.ask("spec_grammar", nonterminal="Names", include_sdo=True)
    assert [p["standalone"] for p in every["productions"]] == [True, False, False, False]
    matching = await toy.ask("spec_grammar", contains="`,`")
    assert [p["nonterminal"] for p in matching["productions"]] == ["Names"]
    listed = (await toy.ask("spec_grammar"))["nonterminals"]
    assert [(row["nonterminal"], row["clause_ids"]) for row in listed] == [
        ("Block", ["sec-blocks"]),
        ("Name", ["sec-blocks", "sec-web"]),
        ("Names", ["sec-blocks"]),
    ]


async def test_each_production_of_an_operation_has_its_own_key(toy):
    answer = await toy.ask("spec_sdo_index", filter="names :")
    assert list(answer["groups"]) == ["Names : Name", "Names : Names `,` Name"]
    assert (answer["pair_count"], answer["group_count"]) == (3, 2)
    (pairs,) = (await toy.ask("spec_sdo_index", by="sdo"))["groups"].values()
    assert ids(pairs) == ["sec-boundnames"] * 3


async def test_every_index_follows_a_save(inline):
    """The document is so large that its first indexes, and a new term's links, take a worker."""
    filler = "".join(
        f'<emu-clause id="sec-{n}"><h1>Filler</h1><p>It is packed.</p></emu-clause>\n'
        for n in range(120)
    )
    source = LANGUAGE.replace('<emu-annex id="sec-web"', filler + '<emu-annex id="sec-web"')

    async def state(text):
        write(inline.sandbox.project, {**TOY, "spec.html": text})
        local = {"edition": "local"}
        return (
            (await inline.ask("spec_crossrefs", id="sec-set", **local))["incoming_total"],
            (await inline.ask("spec_symbol_resolve", notation="[[Lid]]", **local))["total"],
            (await inline.ask("spec_tables", **local))["total"],
            (await inline.ask("spec_grammar", **local))["total"],
        )

    assert await state(source) == (1, 0, 2, 3)
    added = """<dfn>packed</dfn> [[Lid]] <emu-table id="t"></emu-table>
        <emu-grammar type="definition">Lid : `l`</emu-grammar>"""
    heading = "<h1>Set ( _box_, _value_ )</h1>"
    assert await state(source.replace(heading, heading + added)) == (121, 1, 3, 4)
    failure = await inline.refused("clause_get", id="Filler", edition="local")
    assert (failure["reason"], failure["suggestions"][0]) == ("ambiguous_clause", "sec-0")
