import pytest
from support.typescript import tsconfig

CART = """\
/** What a customer has picked. */
export class Cart {
  lines: Line[] = [];
  private secret = 1;
  note?: string;
  /** The price in cents. */
  total(rate: number): number {
    const sum = this.lines.length * this.secret;
    return sum * rate;
  }
  empty(): void {}
}
export interface Line { sku: string }
export type Size = "s" | "m";
export enum Unit { Each = 1 }
export const loose = { any: 1, word: "any" as const, raw: JSON.parse("1"), bag: [] as any[],
  shape: { any: 1 }, take(value: any) {} };
"""
MAIN = """\
import { Cart, loose } from "./cart";
const cart = new Cart();
export function checkout(rate: number) {
  const due = cart.total(rate);
  return { due, loose };
}
export function refund(rate: string | null) {
  if (rate) return rate;
}
"""
FILES = {"src/cart.ts": CART, "src/main.ts": MAIN}
TOTAL = "(method) Cart.total(rate: number): number"


@pytest.fixture
def shop(project):
    project.become(FILES)
    return project


@pytest.mark.parametrize(
    ("file", "place", "display"),
    [
        ("main", {"position": "4:19"}, TOTAL),
        ("main", {"position": {"line": 4, "character": 23}}, TOTAL),
        ("main", {"position": '{"line": 4, "character": 8}'}, "const due: number"),
        ("main", {"position": "4:29"}, "(parameter) rate: number"),
        ("cart", {"position": "13:7"}, "interface Line"),
        ("main", {"symbol": "cart.total"}, TOTAL),
        ("main", {"symbol": "Cart.total"}, TOTAL),
        ("main", {"symbol": "total"}, TOTAL),
        ("main", {"symbol": "cart.empty"}, "(method) Cart.empty(): void"),
        ("main", {"symbol": "cart"}, "const cart: Cart"),
        ("main", {"symbol": "rate", "line": 4}, "(parameter) rate: number"),
        ("main", {"symbol": "refund.rate"}, "(parameter) rate: string | null"),
        ("main", {"position": "8:19"}, "(parameter) rate: string"),
        ("main", {"symbol": "Cart"}, "(alias) class Cart\nimport Cart"),
        ("main", {"symbol": "refund"}, "function refund(rate: string | null): string | undefined"),
        ("cart", {"symbol": "note"}, "(property) Cart.note?: string | undefined"),
        ("cart", {"symbol": "this.lines"}, "(property) Cart.lines: Line[]"),
        ("cart", {"symbol": "Line"}, "interface Line"),
        ("cart", {"symbol": "Size"}, 'type Size = "m" | "s"'),
        ("cart", {"symbol": "Unit.Each"}, "(enum member) Unit.Each = 1"),
    ],
)
def test_the_type_of_a_name(shop, file, place, display):
    answer = shop.ask("tcg_type", file=f"src/{file}.ts", **place)
    # The order of a union's members is the compiler's own affair.
    assert answer["display"].replace('"s" | "m"', '"m" | "s"') == display
    if display == TOTAL:
        assert answer["documentation"] == "The price in cents."


@pytest.mark.parametrize(
    ("place", "reason"),
    [
        ({"position": "2:25"}, "bad_position"),
        ({"position": "11:0"}, "bad_position"),
        ({"position": "0:0"}, "bad_position"),
        ({"position": "here"}, "bad_position"),
        ({"position": {"line": 1, "character": -1}}, "bad_position"),
        ({"position": "6:1"}, "no_such_symbol"),
        ({"symbol": "rate"}, "ambiguous_symbol"),
        ({"symbol": "cart", "line": 7}, "no_such_symbol"),
        ({"symbol": "loose.total"}, "no_such_symbol"),
        ({"symbol": "cart", "position": "1:0"}, "invalid_argument"),
        ({}, "invalid_argument"),
    ],
)
def test_a_place_is_never_guessed(shop, place, reason):
    assert shop.refused("tcg_type", file="src/main.ts", **place)["reason"] == reason


def test_a_miss_offers_ways_on(shop):
    assert shop.refused("tcg_type", file="src/main.ts", symbol="chekout")["suggestions"][0] == (
        "checkout"
    )
    candidates = shop.refused("tcg_type", file="src/main.ts", symbol="rate")["candidates"]
    assert [(each["symbol"], each["line"]) for each in candidates] == [
        ("checkout.rate", 3),
        ("refund.rate", 7),
    ]


def test_scope_ranks_the_nearest_first_and_says_what_it_cut(shop):
    shop.write({"tsconfig.json": tsconfig({"lib": ["es2023", "webworker"]})})
    answer = shop.ask("tcg_scope", file="src/main.ts", position="5:2")
    assert [(each["name"], each["kind"]) for each in answer["symbols"][:7]] == [
        ("due", "const"),
        ("rate", "parameter"),
        ("Cart", "alias"),
        ("cart", "const"),
        ("checkout", "function"),
        ("loose", "alias"),
        ("refund", "function"),
    ]
    assert answer["symbols"][0]["type_text"] == "number"
    assert answer["truncated"]
    assert len(answer["symbols"]) == 200 < answer["total"]
    at_end = [each["name"] for each in shop.ask("tcg_scope", file="src/main.ts")["symbols"]]
    assert "cart" in at_end[:5]
    assert "rate" not in at_end


@pytest.mark.parametrize(("tool", "field"), [("tcg_scope", "symbols"), ("tcg_complete", "entries")])
def test_names_past_the_limit_come_in_pages(shop, tool, field):
    asked = {"file": "src/main.ts", "position": "5:2"}
    counted = shop.ask(tool, **asked, max=0)
    assert (counted[field], counted.get("next_cursor")) == ([], None)
    pages = [shop.ask(tool, **asked, max=40)]
    while cursor := pages[-1].get("next_cursor"):
        pages.append(shop.ask(tool, **asked, max=40, cursor=cursor))
    names = [each["name"] for page in pages for each in page[field]]
    assert len(names) == counted["total"] > 40
    assert {"due", "Math", "parseInt"} <= set(names)
    assert [page["truncated"] for page in pages] == [True] * (len(pages) - 1) + [False]


@pytest.mark.parametrize(
    "place",
    [
        {"position": "4:19"},
        {"symbol": "cart.total"},
        {"symbol": "cart"},
        {"symbol": "cart."},
        {"position": "10:5", "content": f"{MAIN}cart."},
    ],
    ids=["position", "member", "owner", "dot", "unfinished"],
)
def test_completions_have_types(shop, place):
    entries = shop.ask("tcg_complete", file="src/main.ts", **place)["entries"]
    assert [(each["name"], each["kind"], each["type_text"]) for each in entries] == [
        ("empty", "method", "(method) Cart.empty(): void"),
        ("lines", "property", "(property) Cart.lines: Line[]"),
        ("note", "property", "(property) Cart.note?: string | undefined"),
        ("total", "method", TOTAL),
    ]


def test_completions_are_filtered_cut_and_led_by_locals(shop):
    answer = shop.ask("tcg_complete", file="src/main.ts", position="5:2", max=3)
    assert [each["name"] for each in answer["entries"]] == ["arguments", "cart", "Cart"]
    assert answer["truncated"]
    answer = shop.ask("tcg_complete", file="src/main.ts", symbol="cart", prefix="t")
    assert ([each["name"] for each in answer["entries"]], answer["truncated"]) == (["total"], False)


def test_a_prefix_that_fits_only_the_members_of_a_dotted_name_asks_for_those(shop):
    def names(prefix):
        answer = shop.ask("tcg_complete", file="src/main.ts", symbol="cart.lines", prefix=prefix)
        return [each["name"] for each in answer["entries"]]

    shop.write({"src/main.ts": f"{MAIN}cart.lines;\n"})
    assert (names("em"), names("pu")) == (["empty"], ["push"])


def test_unsafe_is_the_checkers_word(shop):
    entries = shop.ask("tcg_complete", file="src/main.ts", symbol="loose")["entries"]
    assert {each["name"]: each["unsafe"] for each in entries} == {
        "any": False,
        "word": False,
        "shape": False,
        "raw": True,
        "bag": True,
        "take": True,
    }


@pytest.mark.parametrize("file", ["src/main.ts", "src/cart.ts"])
def test_references_give_the_definition_and_the_uses(shop, file):
    answer = shop.ask("tcg_references", file=file, symbol="total")
    (definition,) = answer["definitions"]
    assert (definition["file"], definition["line"], definition["character"]) == (
        "src/cart.ts",
        7,
        2,
    )
    assert definition["text"] == CART[CART.index("/** The price") : CART.index("\n  empty")]
    use = {"file": "src/main.ts", "line": 4, "character": 19}
    assert answer["references"] == [
        {**use, "text": "const due = cart.total(rate);", "kind": "call", "in": "checkout"}
    ]


def test_references_go_through_renamed_and_default_exports(project):
    project.become(
        {
            "src/a.ts": "export default function first() {}\n",
            "src/b.ts": 'export { default as second } from "./a";\n',
            "src/c.ts": 'import { second as third } from "./b";\nthird();\n',
        }
    )
    answer = project.ask("tcg_references", file="src/c.ts", position="2:0")
    assert answer["definitions"][0]["text"] == "export default function first() {}"
    assert ("src/c.ts", 2) in [(use["file"], use["line"]) for use in answer["references"]]


def test_the_most_used_symbol_comes_in_pages(project):
    project.become({"src/a.ts": "export function tick() {}\n" + "tick();\n" * 1500})
    pages = [project.ask("tcg_references", file="src/a.ts", position="1:16")]
    while cursor := pages[-1].get("next_cursor"):
        pages.append(project.ask("tcg_references", file="src/a.ts", position="1:16", cursor=cursor))
    assert len(pages) > 1
    assert [use["line"] for page in pages for use in page["references"]] == list(range(2, 1502))


@pytest.mark.parametrize(
    ("symbol", "members"),
    [
        ("Size", ["Large"]),
        ("Cart", ["empty", "prototype"]),
        ("cart", ["total"]),
        ("this", ["total"]),
    ],
)
def test_a_name_that_is_also_a_type_completes_as_the_value(project, symbol, members):
    text = "enum Size { Large }\nclass Cart { static empty = 0; total = () => this; }\n"
    project.become({"src/a.ts": f"{text}export declare const cart: Cart, size: Size;\n"})
    entries = project.ask("tcg_complete", file="src/a.ts", symbol=symbol)["entries"]
    assert [entry["name"] for entry in entries] == members


def test_a_default_export_goes_by_its_declared_name(project):
    user = 'import Basket from "./cart";\nnew Basket();\n'
    project.become({"src/cart.ts": "export default class Cart {}\n", "src/a.ts": user})
    assert project.ask("tcg_references", file="src/a.ts", symbol="Basket")["name"] == "Cart"
    assert project.ask("tcg_type", file="src/cart.ts", symbol="Cart")["display"] == "class Cart"
