"""The text form of each tool: what it says, and that it is far shorter than the JSON."""

import json
import re

import pytest
from support import write
from support.toolchain import link_compiler
from support.typescript import tsconfig

PRICE = "/** In cents. */\nexport function price(n: number) {\n  return n;\n}\n"
FILES = {
    "tsconfig.json": tsconfig(),
    "src/price.ts": PRICE,
    "src/cart.ts": 'import { price } from "./price";\nprice(1);\nprice(1);\nprice(2).toFixed();\n',
    "src/till.ts": 'import { price } from "./price";\nexport const sum: string = price(3);\n',
}


@pytest.fixture
def text(sandbox, inline):
    write(sandbox.project, FILES)
    link_compiler(sandbox.project, "7")

    async def lines(tool, **arguments):
        *body, stamp = (await inline.text(tool, **arguments)).split("\n")
        assert re.fullmatch(r"\[typescript 7\.\S+ live\]", stamp)
        return [re.sub(r"; clock \w+:\d+$", "; clock", each) for each in body]

    return lines


async def test_errors_are_grouped_and_earlier_ones_only_counted(text):
    mismatch = "src/till.ts:2 TS2322 Type 'number' is not assignable to type 'string'."
    assert await text("tcg_diagnostics") == ["1 error; clock", mismatch]
    assert await text("tcg_validate", file="src/till.ts") == ["src/till.ts has 1 error.", mismatch]
    assert await text("tcg_validate", file="src/cart.ts") == ["no errors"]

    edit = {"file": "src/price.ts", "content": PRICE.replace("number", "number, unit: string")}
    assert await text("tcg_diagnostics", **edit) == [
        "4 new errors in 2 files, 1 from before; clock",
        "TS2554 Expected 2 arguments, but got 1. (4)",
        "  src/cart.ts:2, 3, 4",
        "  src/till.ts:2",
        "  see src/price.ts:2 An argument for 'unit' was not provided.",
    ]
    mended = await text("tcg_diagnostics", file="src/till.ts", content="export {};")
    assert mended == ["no new errors in 3 files, 1 cleared; clock"]
    assert "not a clock" in (await text("tcg_diagnostics", since="yesterday"))[1]


async def test_what_was_not_checked_is_never_called_clean(text, sandbox):
    write(sandbox.project, {"src/till.ts": "// @ts-nocheck\n"})
    assert await text("tcg_diagnostics") == [
        "no errors in 3 files; clock",
        "not checked: src/till.ts (it has @ts-nocheck)",
    ]
    assert await text("tcg_validate", file="src/till.ts") == [
        "no syntax errors",
        "Its types were not checked: it has @ts-nocheck.",
    ]


async def test_uses_are_grouped_by_file(text):
    assert await text("tcg_references", file="src/price.ts", symbol="price") == [
        "6 uses of function price: 4 call, 2 import",
        "defined at src/price.ts:2",
        *(f"  {each}" for each in PRICE.splitlines()),
        "src/cart.ts",
        "  2,3 price(1);",
        "  4 price(2).toFixed();",
        "src/till.ts:2 in sum: export const sum: string = price(3);",
    ]


async def test_a_long_definition_is_cut_to_its_head(text, sandbox):
    body = "  price(1);\n" * 9
    source = f'import {{ price }} from "./price";\nexport function pay(\n  n: 1,\n) {{\n{body}}}\n'
    write(sandbox.project, {"src/pay.ts": source, "src/cart.ts": 'import {pay} from "./pay";'})
    assert await text("tcg_references", symbol="pay") == [
        "1 use of function pay: 1 import",
        "defined at src/pay.ts:2-14",
        "  function pay(n: 1)",
        'src/cart.ts:1 import {pay} from "./pay";',
    ]


async def test_finding_gives_places_that_can_be_opened(text, sandbox):
    shelf = "export class Shelf {\n  size = 1;\n  priceOf(sku: string, n = 1) {\n  }\n}\n"
    test = 'import "./till";\nimport { test } from "vitest";\ntest("adds up", () => {\n});\n'
    write(sandbox.project, {"src/shelf.ts": shelf, "src/till.test.ts": test})
    assert await text("tcg_find", name="price") == [
        "2 declarations, 1 exact",
        "src/price.ts:2-4 export function price(n: number)",
        "src/shelf.ts:3-4 method Shelf.priceOf",
    ]
    assert await text("tcg_find", file="src/shelf.ts") == [
        "3 declarations in 5 lines",
        "1-5 export class Shelf { size }",
        "  3-4 priceOf(sku, n?)",
    ]
    assert (await text("tcg_find", file="src/till.test.ts"))[1:] == ["3-4 test adds up"]
    assert await text("tcg_find") == [
        "4 modules in src/, and 1 file of tests",
        *("cart.ts", "price.ts: price", "shelf.ts: Shelf", "till.ts: sum"),
    ]
    write(sandbox.project, {"package.json": '{"devDependencies": {"vitest": "5"}}'})
    assert await text("tcg_affected", files=["src/price.ts"]) == [
        "2 modules and 1 test file affected",
        "directly: src/{cart.ts, till.ts}",
        "run: npx vitest run --coverage.enabled=false src/till.test.ts",
    ]


async def test_names_come_with_their_types(text):
    described = await text("tcg_type", file="src/price.ts", symbol="price")
    assert described[:2] == ["function price(n: number): number", "  In cents."]
    completed = await text("tcg_complete", file="src/cart.ts", position="4:9", prefix="toF")
    assert completed == ["1 name", "toFixed(fractionDigits?: number): string"]
    assert "const sum: string" in await text("tcg_scope", file="src/till.ts", max=500)
    (told,) = await text("tcg_spec", file="src/cart.ts", symbol="price")
    assert told == "price is not ECMAScript's: it is user-defined. See src/price.ts"


async def test_the_text_is_under_half_the_json(text, inline):
    calls = [
        ("tcg_diagnostics", {}),
        ("tcg_validate", {"file": "src/till.ts"}),
        ("tcg_type", {"file": "src/price.ts", "symbol": "price"}),
        ("tcg_complete", {"file": "src/till.ts", "symbol": "sum"}),
        ("tcg_scope", {"file": "src/till.ts"}),
        ("tcg_references", {"file": "src/price.ts", "symbol": "price"}),
    ]
    texts = [await inline.text(tool, **given) for tool, given in calls]
    data = [await inline.ask(tool, **given) for tool, given in calls if tool != "tcg_validate"]
    assert len("".join(texts)) <= 0.45 * len(json.dumps(data, separators=(",", ":")))
