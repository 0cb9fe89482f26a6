"""`edits`: a patch of several files that holds for one call."""

import json
import random

import pytest
from groundwire.stores.typescript.saved_text import SavedText, Splice
from support import write
from support.toolchain import link_compiler
from support.typescript import codes, places, tsc_errors, tsconfig

SHOP = {
    "src/price.ts": "export function price(cents: number) {\r\n  return cents / 100;\r\n}\r\n",
    "src/till.ts": 'import { price } from "./price";\nexport const due = price(1);\n',
    "src/old.ts": 'export const wrong: number = "one";\nexport const right = 1;\n',
}
UNIT = {"file": "src/price.ts", "old": "number) {\n", "new": "number, unit: string) {\n"}
PASSED = {"file": "src/till.ts", "old": "price(1)", "new": 'price(1, "EUR")'}


def caused(project, *edits):
    answer = project.ask("tcg_diagnostics", edits=edits)
    return [(it["file"], it["code"]) for it in answer["diagnostics"] if it.get("new")]


def test_every_form_applies_together_and_for_one_call(project):
    project.become(SHOP)
    assert caused(project, UNIT) == [("src/till.ts", 2554)]
    assert caused(project, UNIT, PASSED) == []
    assert caused(project, {"file": "src/price.ts", "delete": True}) == [("src/till.ts", 2307)]
    moved = {"file": "src/price.ts", "to": "src/money/price.ts"}
    followed = {"file": "src/till.ts", "old": "./price", "new": "./money/price"}
    assert caused(project, moved) == [("src/till.ts", 2307)]
    assert caused(project, moved, followed, {**UNIT, "file": moved["to"]}) == [
        ("src/till.ts", 2554)
    ]
    assert caused(project, {"file": "src/old.ts", "to": "src/older.ts"}) == []
    assert places(project.ask("tcg_diagnostics")["diagnostics"]) == tsc_errors(project.root)


def test_every_tool_that_takes_content_takes_edits(project):
    project.become(SHOP)
    at = {"file": "src/till.ts", "symbol": "price", "edits": [UNIT]}
    assert "unit: string" in project.ask("tcg_type", **at)["display"]
    assert "unit: string" in json.dumps(project.ask("tcg_scope", **at, max=5))
    more = [{"file": "src/price.ts", "old": "cents / 100", "new": "[cents]"}]
    found = project.ask("tcg_complete", file="src/till.ts", symbol="due", prefix="fla", edits=more)
    assert [entry["name"] for entry in found["entries"]] == ["flat", "flatMap"]
    refused = project.refused("tcg_validate", file="src/till.ts", edits=json.dumps([UNIT]))
    assert (codes(refused), refused["new_total"]) == ([2554], 1)


def test_a_package_sees_files_come_and_go_through_its_link(project):
    project.become(
        {
            "lib/package.json": '{"name": "lib", "exports": {"./*": "./*.ts"}}',
            "lib/a.ts": "export const a = 1;",
            "src/main.ts": 'export { a } from "lib/a";',
        }
    )
    (project.root / "node_modules/lib").symlink_to("../lib")
    moved = {"file": "lib/a.ts", "to": "lib/deep/b.ts"}
    assert caused(project, moved) == [("src/main.ts", 2307)]
    assert caused(project, moved, {"file": "src/main.ts", "old": "/a", "new": "/deep/b"}) == []
    assert project.broken() == []


async def test_text_only_counts_the_errors_from_before(sandbox, inline):
    write(sandbox.project, {**SHOP, "tsconfig.json": tsconfig()})
    link_compiler(sandbox.project, "7")
    worse = [{"file": "src/old.ts", "old": "right = 1", "new": "right = none"}]
    for text in (
        await inline.text("tcg_diagnostics", edits=worse),
        await inline.text("tcg_validate", file="src/old.ts", edits=worse),
    ):
        assert "1 from before" in text
        assert ("TS2304" in text, "TS2322" in text) == (True, False)


@pytest.mark.parametrize("project", ["7"], indirect=True)
@pytest.mark.parametrize(
    ("edit", "reason", "lines"),
    [
        ({"old": "return cents/100;", "new": ""}, "no_match", [2]),
        (
            {"old": "price(cents: number) {\n\treturn cents / 100;\n}", "new": ""},
            "no_match",
            [1, 2],
        ),
        ({"old": "cents", "new": ""}, "ambiguous_match", [1, 2]),
        ({"old": "cents"}, "invalid_argument", []),
        ({"content": "", "delete": True}, "invalid_argument", []),
        ({"to": "src/till.ts"}, "file_exists", []),
        ({"to": "../price.ts"}, "outside_root", []),
        ({"file": "src/none.ts", "delete": True}, "no_such_file", []),
    ],
)
def test_an_edit_that_cannot_be_made_is_refused(project, edit, reason, lines):
    project.become(SHOP)
    refused = project.refused("tcg_diagnostics", edits=[PASSED, {"file": "src/price.ts", **edit}])
    assert (refused["reason"], refused["message"][:7]) == (reason, "Edit 2:")
    assert [each["line"] for each in refused.get("nearest", ())] == lines


@pytest.mark.parametrize("seed", range(4))
def test_a_splice_keeps_every_other_byte(seed):
    chance = random.Random(seed)
    valid = [it.encode() for it in ("a", " ", "é", "€", "😀", "\ufffd", "\r\n")]
    for _ in range(100):
        pieces = [*valid, b"\xe9 ", b"\xe2\x82 ", b"\xf0\x9f\x98 ", b"\x80"]
        before, between, after = (b"".join(chance.choices(pieces, k=5)) for _ in range(3))
        saved = SavedText(
            chance.choice([b"", b"\xef\xbb\xbf"]) + b"OLD".join([before, between, after])
        )
        units = saved.text.encode("utf-16-le")
        starts = [find("OLD".encode("utf-16-le")) // 2 for find in (units.index, units.rindex)]
        spliced = saved.spliced(Splice(start, start + 3, "newer") for start in starts)
        assert spliced == saved.data.replace(b"OLD", b"newer")


def test_an_error_that_the_order_of_checking_rewords_is_not_new(project):
    project.become(
        {
            "src/size.ts": 'export type Size = "small" | "large";\n',
            "src/wrong.ts": 'import type { Size } from "./size";\n'
            'export const none: "none" = "large!" as `${Size}!`;\n',
        }
    )

    def tried(union):
        edits = [{"file": "src/size.ts", "old": '"small" | "large"', "new": union}]
        answer = project.ask("tcg_diagnostics", edits=edits)
        return answer["total"], answer["new_total"]

    assert tried('"large" | "small"') == (1, 0)
    assert tried('"large" | "tiny"') == (1, 1)
