"""What `tcg_type` says beyond the hover: declarations, tags, overloads and members."""

import pytest
from support import write
from support.toolchain import link_compiler
from support.typescript import tsconfig

LIB = """\
/** @deprecated Use {@link fresh}. */
export function old(): void {}
export function fresh(): void {}
/** Rounds a number.
 * @deprecated Pass a string. */
export function tidy(x: number): number;
/**
 * Trims a string.
 * @param x what to trim
 */
export function tidy(x: string): string;
export function tidy(x: unknown) { return x; }
interface Base { id: string }
export interface Options extends Base {
  /** @deprecated */
  "max-age"?: number;
  done?(error: Error): void;
  [key: `x-${string}`]: unknown;
}
export type Size = "small";
export interface Box<T> { value: T }
export class Jar<T> {
  /** Empty. */
  constructor();
  /** Filled. */
  constructor(content: T);
  constructor(public content?: T) {}
  /** @deprecated Twist it. */
  open(): void {}
}
export class Big extends Jar<number> { override open() {} }
export enum Unit { Each = 1, Kilo }
export default (n: number) => n * 2;
export { /** @deprecated Import fresh. */ fresh as legacy };
"""
USE = """\
import { old, tidy, legacy, Jar, Big, Unit, type Options, type Box } from "./lib";
old(); tidy(" a "); legacy();
tidy(1);
tidy(true);
const options: Options = { id: "", "max-age": 1 };
const { "max-age": age } = options;
declare const box: Box<string>;
new Jar(1);
new Big().open();
Unit.Kilo;
(() => 1)( );
"""
FILES = {
    "tsconfig.json": tsconfig({"allowJs": True}),
    "src/lib.ts": LIB,
    "src/use.ts": USE,
    "src/till.ts": """\
export default class Till { constructor(public sum = 0) {} }
export const Coin = { of: 1 };
export type Coin = { cents: number };
""",
    "src/pay.ts": """\
import Drawer, { Coin } from "./till";
new Drawer().sum;
declare const coins: Array<Coin>;
Coin.of;
interface Coins extends Array<number> {}
""",
    "src/bill.js": "/**\n * @typedef {object} Bill\n * @property {number} sum\n */\nexport {};\n",
}
OPTIONS = """\
{
  [key: `x-${string}`]: unknown;
  "max-age"?: number; // deprecated
  done?: (error: Error) => void;
  id: string;
}"""


@pytest.fixture
def describe(project):
    project.become(FILES)
    return lambda file="use.ts", **place: project.ask("tcg_type", file=f"src/{file}", **place)


def deprecation(answer):
    return [tag["text"] for tag in answer.get("tags", []) if tag["name"] == "deprecated"]


def test_a_deprecation_is_found_wherever_it_is_written(describe):
    assert deprecation(describe(symbol="old")) == ["Use {@link fresh}."]
    assert deprecation(describe(symbol="legacy", line=2)) == ["Import fresh."]
    assert deprecation(describe(symbol="open")) == ["Twist it."]
    assert deprecation(describe(symbol="max-age", line=5)) == [""]
    assert deprecation(describe(symbol="age")) == [""]
    assert deprecation(describe("lib.ts", symbol="fresh")) == []


def test_one_overloads_deprecation_is_not_the_others(describe):
    found = [deprecation(describe(symbol="tidy", line=line)) for line in (1, 2, 3, 4)]
    assert found == [[], [], ["Pass a string."], []]


def test_every_overload_is_listed_and_the_chosen_one_leads(describe):
    answer = describe(symbol="tidy", line=2)
    assert answer["overloads"] == [
        {
            "signature": "(x: number): number",
            "documentation": "Rounds a number.",
            "deprecated": "Pass a string.",
        },
        {"signature": "(x: string): string", "chosen": True, "documentation": "Trims a string."},
    ]
    assert answer["documentation"] == "Trims a string."
    assert answer["tags"] == [{"name": "param", "text": "x what to trim"}]
    assert answer["declarations"][0] == {"file": "src/lib.ts", "line": 11, "character": 16}
    assert answer["at"] == {"file": "src/use.ts", "line": 2, "character": 7}


@pytest.mark.parametrize(
    ("place", "chosen"),
    [
        ({"symbol": "tidy", "line": 4}, []),
        ({"symbol": "Jar", "line": 8}, ["<T>(content: T): Jar<T>"]),
        ({"file": "lib.ts", "symbol": "constructor", "line": 24}, ["<T>(): Jar<T>"]),
    ],
    ids=["none fits", "new", "declared"],
)
def test_an_overload_is_marked_only_where_it_is_in_use(describe, place, chosen):
    overloads = describe(**place)["overloads"]
    assert len(overloads) == 2
    assert [each["signature"] for each in overloads if each.get("chosen")] == chosen


def test_a_named_type_is_expanded_one_level(describe):
    assert describe(symbol="Options", line=1)["expanded"] == OPTIONS
    assert describe(symbol="options", line=5)["expanded"] == OPTIONS
    assert describe(symbol="Box", line=7)["expanded"] == "{\n  value: string;\n}"
    assert describe(symbol="Unit", line=10)["expanded"] == "{\n  Each = 1,\n  Kilo = 2,\n}"
    assert "expanded" not in describe("lib.ts", symbol="Size")
    assert "sum: number" in describe("bill.js", symbol="Bill")["display"]


def test_a_name_of_both_a_type_and_a_value_is_shown_as_it_is_used(describe):
    for line in (3, 5):
        array = describe("pay.ts", symbol="Array", line=line)
        assert (array["display"], array.get("overloads")) == ("interface Array<T>", None)
    assert describe("pay.ts", symbol="Coin", line=3)["display"].startswith("(alias) type Coin = {")
    assert describe("pay.ts", symbol="Coin", line=4)["display"].startswith("(alias) const Coin: {")


def test_a_default_class_names_its_members(describe):
    shown = describe("pay.ts", symbol="sum")["display"]
    assert shown in ("(property) Till.sum: number", "(property) Drawer.sum: number")


@pytest.mark.parametrize(
    ("place", "shown"),
    [
        ({"position": "2:13"}, "tidy(x: string): string"),
        ({"position": "2:4"}, "old(): void"),
        ({"position": "8:8"}, "Jar<number>(content: number): Jar<number>"),
        ({"position": "11:10"}, "(): number"),
        ({"file": "lib.ts", "position": "26:4"}, "constructor Jar<T>(content: T): Jar<T>"),
        ({"file": "lib.ts", "symbol": "default"}, "(n: number) => number"),
    ],
)
def test_a_place_with_no_name_has_a_signature(describe, place, shown):
    assert shown in describe(**place)["display"]


async def test_the_text_form(sandbox, inline):
    write(sandbox.project, FILES)
    link_compiler(sandbox.project, "7")

    async def lines(**place):
        return (await inline.text("tcg_type", file="src/use.ts", **place)).split("\n")[:-1]

    assert await lines(symbol="tidy", line=3) == [
        "function tidy(x: number): number (+1 overload)",
        "  @deprecated Pass a string.",
        "  Rounds a number.",
        "2 overloads:",
        "  chosen (x: number): number // @deprecated Pass a string.",
        "  (x: string): string // Trims a string.",
        "declared at src/lib.ts:6,11,12",
    ]
    assert await lines(symbol="Box", line=1) == [
        "interface Box<T> { value: T; }",
        "declared at src/lib.ts:21",
    ]
    assert await lines(symbol="Options") == [
        *f"interface Options {OPTIONS}".split("\n"),
        "declared at src/lib.ts:14",
    ]


def test_an_errors_related_place_follows_an_edit_that_moves_it(project):
    lib = "export function pad() {BODY}\nexport function price(cents: number) {}\n"
    user = 'import { price } from "./lib";\nprice();\n'
    project.become({"src/lib.ts": lib.replace("BODY", ""), "src/use.ts": user})

    def related():
        (error,) = project.ask("tcg_diagnostics")["diagnostics"]
        return [(each["file"], each["line"], each["character"]) for each in error["related"]]

    assert related() == [("src/lib.ts", 2, 22)]
    project.write({"src/lib.ts": lib.replace("BODY", "\n\n")})
    assert related() == [("src/lib.ts", 4, 22)]


def test_a_class_is_expanded_to_its_public_members(project):
    members = "#a = 1; private b = 1; protected c = 1; static d = 1; e = 1; f(): void {}"
    project.become({"src/box.ts": f"export class Box {{ {members} }}\n"})
    expanded = project.ask("tcg_type", file="src/box.ts", symbol="Box")["expanded"]
    assert expanded == "{\n  e: number;\n  f: () => void;\n}"
