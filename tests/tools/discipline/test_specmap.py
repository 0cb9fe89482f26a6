"""The specmap gate, its documents, and tracing through it."""

import hashlib
import json

import pytest
from support.discipline import CART, SPEC, SPECMAP, TILL

SUM = f"/** @implements {CART} r=2 */\nexport function sum() {{}}\n"
XML = """<?xml version="1.0"?>
<spec xmlns="https://vibevm.org/spec/1">
  <title id="root">Rules</title>
  <status stage="spec" state="done" audience="dev, user"/>
  <p><INTRO fact="true" status="impl/done">Tom &amp; Jerry.</INTRO></p>
  <pay title="Paying">
    <p>`req r3 planned`</p>
    <list ordered="true">
      <item><fact id="CARD" status="impl/work" action="review">By card.</fact></item>
      <item>By cash.</item>
    </list>
    <table><tr><td>a</td><td>b</td></tr><tr><td>1</td><td/></tr></table>
    <quote>One

two</quote>
    <p><fact id="SAMPLE">Like so:</fact></p>
    <fence lang="ts" fact="SAMPLE"><![CDATA[a < b; // ```]]></fence>
    <section id="refund" title="Refunds"/>
  </pay>
</spec>
"""
XML_AS_MARKDOWN = """# Rules {#root}

<status stage="spec" state="done" audience="dev,user"/>

@fact:INTRO Tom & Jerry. @status:impl/done

## Paying {#pay}

`req r3 planned`

1. @fact:CARD By card. <status stage="impl" state="work" action="review"/>
2. By cash.

| a | b |
| --- | --- |
| 1 |  |

> One
>
> two

@fact/code:SAMPLE Like so:

````ts
a < b; // ```
````

### Refunds {#refund}

"""


@pytest.fixture
async def shop(project):
    project.write({"specmap.toml": SPECMAP, "spec/SHOP.md": SPEC, "src/sum.ts": SUM})
    await project.ask("specmap_write")
    return project


def sha(text):
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


async def test_the_index_has_the_committed_format(shop):
    index = shop.json("specmap.json")
    assert shop.text("specmap.json") == json.dumps(index, indent=2) + "\n"
    assert list(index) == ["code_items", "edges", "schema", "spec_units", "suspects", "warnings"]
    digest = sha("## Cart {#cart}\n`req r2`\n\nIt adds up.\n")
    entries = (*index["code_items"], *index["edges"], index["spec_units"][1])
    assert [" ".join(f"{key}={value}" for key, value in each.items()) for each in entries] == [
        "crate_name=src file=src/sum.ts item_kind=export line=1 symbol=src/sum.ts::sum",
        "file=src/sum.ts from_symbol=src/sum.ts::sum line=1 provenance=authored "
        f"uri={CART} verb=implements pinned_r=2",
        f"anchor=cart content_hash={digest} doc_path=SHOP file=spec/SHOP.md heading=Cart line=3 "
        f"uri={CART} kind=req revision=2",
    ]
    await shop.ask("specmap_check")


@pytest.mark.parametrize(
    ("files", "kinds"),
    [
        ({"spec/SHOP.md": SPEC.replace("adds", "sums")}, {"unbumped-hash", "unit-edited"}),
        ({"spec/SHOP.md": SPEC.replace("r2", "r3")}, {"revision-changed", "unit-edited"}),
        ({"spec/SHOP.md": b"\n" + SPEC.encode()}, {"unit-moved"}),
        ({"spec/new/A.md": "# A {#a}"}, {"unit-added"}),
        ({"spec/SHOP.md": None}, {"unit-removed", "warning-added"}),
        ({"src/sum.ts": b"\n" + SUM.encode()}, {"edge-moved"}),
        ({"src/sum.ts": SUM.replace("r=2", "r=2 mostly")}, {"edge-edited"}),
        ({"src/sum.ts": SUM.replace(f"{CART} r=2", TILL)}, {"edge-added", "edge-removed"}),
    ],
)
async def test_every_difference_is_red_and_shown(shop, files, kinds):
    shop.write(files)
    answer = await shop.refused("specmap_check")
    assert answer["reason"] == "index_out_of_date"
    assert {each["kind"] for each in answer["drift"]} == kinds
    assert (await shop.ask("specmap_write"))["drift"] == answer["drift"]
    await shop.ask("specmap_check")


async def test_an_index_is_compared_as_data(shop):
    shop.write({"src/b.ts": "/**\n * @informs spec://shop/SHOP#gone\n * @see x\n */\nlet b;"})
    await shop.ask("specmap_write")
    index = shop.json("specmap.json") | {"schema": 2}
    index["edges"][0]["reason"] = "*"
    index["warnings"][0]["message"] = "in other words"
    windows = lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()  # noqa: E731
    shop.write(
        {"specmap.json": windows(json.dumps(index, indent=4)), "spec/SHOP.md": windows(SPEC)}
    )
    await shop.ask("specmap_check")

    shop.write({"specmap.json": index | {"code_items": []}})
    assert (await shop.refused("specmap_check"))["drift"][0]["subject"] == "code_items"


@pytest.mark.parametrize(
    ("index", "reason"), [(None, "index_missing"), ("<<<<<<< ours", "index_unreadable")]
)
async def test_an_unusable_index_is_red_until_written(shop, index, reason):
    shop.write({"specmap.json": index})
    assert (await shop.refused("specmap_check"))["reason"] == reason
    await shop.ask("specmap_write")
    await shop.ask("specmap_check")


@pytest.mark.parametrize(
    "broken",
    [{"src/sum.ts": "export function ("}, {"spec/SHOP.md": b"\xff"}, {"spec/R.xml": XML[:-9]}],
)
async def test_a_file_that_does_not_parse_keeps_its_part_of_the_index(shop, broken):
    shop.write({"spec/R.xml": XML})
    await shop.ask("specmap_write")
    before = shop.text("specmap.json")
    shop.write(broken)
    assert [each["file"] for each in (await shop.ask("specmap_write"))["unparsed"]] == list(broken)
    assert shop.text("specmap.json") == before
    assert (await shop.refused("specmap_check"))["reason"] == "unparsed_files"
    assert (await shop.ask("trace_explain", target="sum"))["freshness"][0]["state"] == "stale"


async def test_bad_citations_are_listed_and_do_not_fail(shop):
    tags = [f"{CART} r=1", f"{CART} r=3", f"{TILL} r=1", "spec://shop/SHOP#gone"]
    shop.write(
        {"src/b.ts": "/**\n" + "".join(f" * @informs {tag}\n" for tag in tags) + " */\nlet b;"}
    )
    await shop.ask("specmap_write")
    answer = await shop.ask("specmap_check")
    assert [(s["line"], s["pinned_r"], s["current_r"]) for s in answer["suspects"]] == [(2, 1, 2)]
    assert [(each["line"], each["code"]) for each in answer["warnings"]] == [
        (2, "overloaded-item"),
        (3, "pin-ahead-of-unit"),
        (4, "pin-into-unmarked-unit"),
        (5, "dangling-edge"),
    ]


@pytest.mark.parametrize(
    ("policy", "orphans"),
    [
        (SPECMAP, ["src/b.ts::b"]),
        (SPECMAP.replace('"src"', '"."'), ["lib/c.ts::c", "src/b.ts::b"]),
        (SPECMAP.replace('"src"', '"./src/*", "lib"') + 'exempt = ["src"]', ["lib/c.ts::c"]),
        (SPECMAP + 'dispositioned = [{symbol = "src/b.ts::b", debt = "DBT-0001"}]', []),
        (None, []),
    ],
)
async def test_orphans(shop, policy, orphans):
    sources = {"src/b.ts": "b", "src/b.test.ts": "t", "lib/c.ts": "c", "vibedeps/p/d.ts": "d"}
    shop.write(
        {path: f"export let {name};" for path, name in sources.items()} | {"specmap.toml": policy}
    )
    (shop.root / "specmap.json").unlink()
    await shop.ask("specmap_write")
    answer = await shop.call("specmap_check")
    assert [orphan["symbol"] for orphan in answer["orphans"]] == orphans
    assert answer["ok"] == (not orphans)


async def test_markdown_units_and_their_warnings(project):
    lines = [
        "# Top {#top}",
        "`design r1 disputed(#other)`",
        "```",
        "# Fenced {#no}",
        "```",
        "##FIRST  a fact",
        "that goes on",
        "  12) @fact:SECOND an item",
        "- plain, with @fact:NO",
        "",
        "## Bad {#9lives}",
        "## Again {#top}",
        "",
        "`req two`",
        "# Unanchored",
    ]
    project.write(
        {
            "specmap.toml": SPECMAP
            + 'max_section_lines = 3\nroot_spec_docs = ["README.md"]\n'
            + 'spec_exclude = ["spec/**/draft*", "spec/none.md", "a**"]',
            "spec/sub/PROP-007-some-name.md": "\n".join(lines) + "\n",
            "spec/draft.md": "# Draft {#draft}",
            "spec/twin.md": "# A {#a}",
            "spec/twin.xml": XML,
            "spec/picture.xml": "<svg/>",
            "README.md": "# Read me {#me}\n\n\n\n\n",
        }
    )
    await project.ask("specmap_write")
    index = project.json("specmap.json")
    assert [(u["uri"][12:], u["heading"], u["content_hash"]) for u in index["spec_units"]] == [
        ("README#me", "Read me", sha("# Read me {#me}\n\n\n\n")),
        ("sub/PROP-007#top", "Top", sha("\n".join(lines[:14]))),
        ("sub/PROP-007#FIRST", "a fact", sha("\n".join(lines[5:7]))),
        ("sub/PROP-007#SECOND", "an item", sha(lines[7])),
        ("sub/PROP-007#top", "Again", sha("\n".join(lines[11:14]))),
    ]
    top = index["spec_units"][1]
    assert (top["kind"], top["status"], top["disputes"]) == ("design", "disputed", "other")
    assert [(each["code"], each["line"]) for each in index["warnings"]] == [
        ("xml-dialect", 1),
        ("invalid-anchor", 11),
        ("duplicate-anchor", 12),
        ("long-section", 12),
        ("malformed-kind-line", 14),
        ("pair-collision", 0),
        ("bad-exclude-glob", 0),
        ("stale-exclude", 0),
    ]
    project.write({"src/a.ts": ""})
    await project.ask("specmap_check")


async def test_an_xml_spec_is_hashed_as_its_markdown_form(project):
    project.write({"specmap.toml": SPECMAP, "spec/a/R.xml": XML, "spec/b/R.md": XML_AS_MARKDOWN})
    assert (await project.ask("specmap_write"))["warnings"] == []
    units = project.json("specmap.json")["spec_units"]
    shared = ("anchor", "heading", "content_hash", "revision", "status")
    rows = [[unit.get(key) for key in shared] for unit in units]
    assert rows[:5] == rows[5:]
    assert [(u["anchor"], u["line"]) for u in units[:5]] == [
        ("root", 3), ("INTRO", 5), ("pay", 6), ("CARD", 9), ("refund", 18)
    ]  # fmt: skip


async def test_external_specs_resolve_citations_and_stay_out_of_the_index(shop):
    shop.write(
        {
            "specmap.toml": SPECMAP
            + '[[external_specs]]\nnamespace = "org/pay"\nroot = "vibedeps/spec"',
            "src/pay.ts": "/** @implements spec://org/pay/RULES#pay r=2 */\nexport let pay;",
        }
    )
    answer = await shop.ask("specmap_write")
    assert answer["warnings"][0]["code"] == "dangling-edge"
    assert "vibedeps/spec does not exist" in answer["notices"][0]

    shop.write({"vibedeps/spec/RULES.xml": XML})
    answer = await shop.ask("specmap_write")
    assert (answer["warnings"], answer["counts"]["spec_units"]) == ([], 3)
    assert answer["suspects"][0]["current_r"] == 3
    assert "Paying" in (await shop.ask("trace_explain", target="pay"))["text"]


async def test_trace(shop):
    shop.write({"src/b.ts": f"/** @deviates {CART} r=1 it rounds */\nexport let checksum;"})
    by_unit = (await shop.ask("trace_explain", target=CART))["text"]
    for part in ("Cart: req r2", "src/sum.ts::sum implements", "SUSPECT", "it rounds", "sha256:"):
        assert part in by_unit
    by_name = (await shop.ask("trace_explain", target="sum"))["text"]
    assert by_name.startswith("src/sum.ts::sum")
    assert "also src/b.ts::checksum deviates" in by_name
    assert "nothing cites it" in (await shop.ask("trace_explain", target=TILL))["text"]

    data = await shop.ask("trace_explain", target="::sum", json=True)
    assert [item["symbol"] for item in data["items"]] == ["src/sum.ts::sum"]
    assert [(edge["pinned_r"], edge["reason"]) for edge in data["edges"]] == [
        (1, "it rounds"),
        (2, None),
    ]
    assert data["suspects"] == [
        {"from_symbol": "src/b.ts::checksum", "uri": CART, "pinned_r": 1, "current_r": 2}
    ]
    prose = await shop.ask("trace_explain", target=CART, json=True, prose=True)
    assert prose["text"].startswith(f"# {CART}\n\n- `src/b.ts::checksum`")

    assert len((await shop.refused("trace_explain", target="um"))["suggestions"]) == 2
    assert (await shop.refused("trace_explain", target=CART + "s"))["suggestions"][0] == CART


@pytest.mark.parametrize("policy", [None, SPECMAP.replace('"src"', '"scr"')])
async def test_a_policy_that_finds_no_source_does_not_empty_the_index(shop, policy):
    await shop.ask("specmap_write")
    before = shop.text("specmap.json")
    shop.write({"specmap.toml": policy})
    assert (await shop.refused("specmap_write"))["reason"] == "no_sources"
    assert shop.text("specmap.json") == before
