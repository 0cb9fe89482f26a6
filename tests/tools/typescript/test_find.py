"""`tcg_find`: declarations by name, outlines, maps and packages, on every compiler."""

import json
import random

from support.typescript import tsconfig

CART = """\
import { price } from "./price";
export interface Line {
  sku: string;
  count: number;
}
export class Cart {
  lines: Line[] = [];
  constructor(private readonly owner: string) {}
  /** @deprecated Use total. */
  sum(): number {
    return this.total();
  }
  total(
    // In cents.
    discount = 0,
  ): number {
    const subtotal = price(this.lines.length);
    return subtotal - discount;
  }
}
export function add(sku: string): void;
export function add(line: Line): void;
export function add(item: unknown) {}
const totalOf = (cart: Cart): number => cart.total();
export { totalOf as grandTotal };
export * from "./price";
"""
PRICE = "export const price = (cents: number): number => cents;\nexport enum Unit { Cent, Euro }\n"
LEGACY = """\
/** @typedef {{cents: number}} Coin */
const fs = require("node:fs");
function Till() {}
Till.prototype.open = function (key) {};
class Drawer {
  constructor() {
    this.coins = [];
  }
}
exports.close = () => {};
module.exports = { Till };
"""
SHOP = {"src/cart.ts": CART, "src/price.ts": PRICE, "scripts/till.js": LEGACY}

OVEN = """\
/** Bakes a loaf. It takes an hour. */
export declare function bake(name: string): Loaf;
/** @deprecated Pass a name. */
export declare function bake(id: number): Loaf;
/** @deprecated Use bake. */
export declare function cook(): void;
declare class Base$1 {
  cool(minutes: number): void;
  private secret;
}
declare class Oven$1 extends Base$1 {
  constructor(degrees: number);
}
export interface Loaf { name: string }
export { Oven$1 as Oven };
"""


def package(name, files, **manifest):
    files = {"package.json": json.dumps({"name": name, "version": "1.2.3", **manifest}), **files}
    return {f"node_modules/{name}/{path}": text for path, text in files.items()}


def found(project, **arguments):
    return [each["name"] for each in project.ask("tcg_find", **arguments)["declarations"]]


def test_a_name_is_found_anywhere_and_the_very_name_comes_first(project):
    project.become(SHOP)
    answer = project.ask("tcg_find", name="total")
    assert (answer["total"], answer["exact"], answer["complete"]) == (3, 1, True)
    assert answer["declarations"][0] == {
        "name": "Cart.total",
        "kind": "method",
        "file": "src/cart.ts",
        "line": 13,
        "character": 2,
        "end_line": 19,
        "signature": "total(discount = 0): number",
        "exact": True,
    }
    assert found(project, name="total") == ["Cart.total", "totalOf", "grandTotal"]
    assert found(project, name="subtotal") == ["Cart.total.subtotal"]
    assert found(project, name="cart.SUM") == ["Cart.sum"]
    assert found(project, name="total grand") == ["grandTotal"]
    assert found(project, name="till close") == ["close"]
    assert found(project, name="c", file="src/price.ts") == ["Unit.Cent", "price"]
    assert project.ask("tcg_find", name="Carts")["suggestions"][0] == "Cart"


def test_an_outline_is_in_source_order_with_line_ranges(project):
    project.become(SHOP)
    answer = project.ask("tcg_find", file="src/cart.ts")
    assert [(it["name"], it["line"], it["end_line"]) for it in answer["declarations"]] == [
        *(("Line", 2, 5), ("Line.sku", 3, 3), ("Line.count", 4, 4)),
        *(("Cart", 6, 20), ("Cart.lines", 7, 7), ("Cart.constructor", 8, 8), ("Cart.owner", 8, 8)),
        *(("Cart.sum", 10, 12), ("Cart.total", 13, 19)),
        *(("add", 21, 23), ("totalOf", 24, 24), ("grandTotal", 25, 25)),
    ]
    by_name = {each["name"]: each for each in answer["declarations"]}
    assert (by_name["add"]["overloads"], by_name["Cart.sum"]["deprecated"]) == (2, True)
    assert answer["reexports"] == [{"name": "*", "module": "./price", "line": 26}]

    legacy = project.ask("tcg_find", file="scripts/till.js")["declarations"]
    assert [(each["name"], each.get("exported", False)) for each in legacy] == [
        *(("Coin", True), ("Till", True), ("Till.open", False), ("Drawer", False)),
        *(("Drawer.constructor", False), ("Drawer.coins", False), ("close", True)),
        ("default", True),
    ]


def test_files_as_users_save_them_have_the_same_outline(project):
    project.become(SHOP)
    plain = project.ask("tcg_find", file="src/cart.ts")["declarations"]
    for encoding in ("utf-8-sig", "utf-16"):
        (project.root / "src/cart.ts").write_bytes(CART.replace("\n", "\r\n").encode(encoding))
        assert project.ask("tcg_find", file="src/cart.ts")["declarations"] == plain


def test_whatever_is_cut_from_a_file_each_name_is_at_its_place(project):
    chance = random.Random(15)
    files = {}
    for number in range(60):
        text, suffix = chance.choice([(CART, "ts"), (LEGACY, "js"), (OVEN, "d.ts"), (CART, "vue")])
        start = chance.randrange(len(text))
        text = text[:start] + text[start + chance.randrange(40) :]
        script = f"<p>\n</p><script>{text}</script>" if suffix == "vue" else text
        files[f"cut/{number}.{suffix}"] = script
    project.become(files)
    declarations = project.ask("tcg_find", name="a", limit=5000)["declarations"]
    assert len(declarations) > 200
    for each in declarations:
        lines = files[each["file"]].split("\n")
        own = each["name"].rpartition(".")[2]
        assert own == "default" or lines[each["line"] - 1].startswith(own, each["character"]), each
        assert each["line"] <= each["end_line"] <= len(lines)


def test_a_write_shows_in_the_next_search(project):
    project.become(SHOP)
    assert found(project, name="refund") == []
    project.write({"src/price.ts": f"{PRICE}function refund() {{}}", "new/a.mjs": "let refunds;"})
    assert found(project, name="refund") == ["refund", "refunds"]
    project.write({"src/price.ts": None})
    assert found(project, name="refund") == ["refunds"]


def test_what_was_not_read_is_named_where_it_may_hold_the_name(project):
    project.become(
        {
            **SHOP,
            "src/broken.ts": "const text = `\nexport function refund() {}\n",
            "docs/page.mdx": "export const refund = 1\n",
            ".gitignore": "src/generated\n",
            "src/generated/client.ts": "export class Client {}\n",
        }
    )
    answer = project.ask("tcg_find", name="refund")
    assert (answer["total"], answer["complete"]) == (0, False)
    assert set(answer["not_searched"]) == {"src/broken.ts", "docs/page.mdx"}
    answer = project.ask("tcg_find", name="Client")
    assert (answer["total"], answer["complete"]) == (1, True)
    assert not project.ask("tcg_find", file="src/broken.ts")["complete"]
    assert set(project.ask("tcg_find")["not_searched"]) == {"src/broken.ts", "docs/page.mdx"}


def test_components_are_read_without_a_checker(project):
    project.become(
        {
            "src/Tag.vue": "<!-- <script>let no</script> -->\n<template>é😀</template>\n"
            '<script setup lang="ts" generic="T extends Array<1>">\n'
            "const shown = () => 1\n</script>",
            "src/Bar.svelte": '<script type="application/ld+json">{"a": 1}</script>\n'
            "<script>export let shownAt;</script>",
            "src/Page.astro": "---\nconst shownOn = 1;\n---\n<p>don't</p>",
        }
    )
    answer = project.ask("tcg_find", name="shown")
    assert answer["complete"]
    assert [(it["file"], it["line"], it["character"]) for it in answer["declarations"]] == [
        *(("src/Tag.vue", 4, 6), ("src/Bar.svelte", 2, 19), ("src/Page.astro", 2, 6)),
    ]
    assert found(project, file="src/Tag.vue") == ["Tag", "shown"]


def test_a_map_opens_folders_while_it_stays_short(project):
    many = {f"src/icons/i{n}.ts": f"export const icon{n} = {n};" for n in range(50)}
    users = {"src/a.test.ts": 'import { icon7 } from "./icons/i7";'}
    project.become({**SHOP, **many, **users})
    answer = project.ask("tcg_find")
    assert (answer["files"], answer["tests"]) == (53, 1)
    rows = {row["path"]: row for row in answer["modules"]}
    assert list(rows) == ["scripts/till.js", "src/cart.ts", "src/price.ts", "src/icons/"]
    icons = rows["src/icons/"]
    assert (icons["files"], icons["exports"][0], icons["more_exports"]) == (50, "icon7", 45)
    inside = project.ask("tcg_find", file="src/icons")
    assert (len(inside["modules"]), "next_cursor" in inside) == (40, True)


def test_a_package_is_read_though_nothing_imports_it(project):
    exports = {".": {"types": "./oven.d.ts"}, "./tins": {"types": "./tins.d.ts"}}
    files = {"oven.d.ts": OVEN, "tins.d.ts": "export declare const tin: 1;"}
    project.become({**SHOP, **package("oven", files, exports=exports)})
    answer = project.ask("tcg_find", package="oven")
    assert (answer["version"], answer["subpaths"]) == ("1.2.3", ["tins"])
    assert [(it["signature"], it.get("deprecated")) for it in answer["exports"]] == [
        ("function bake(name: string): Loaf", None),
        ("function cook(): void", "Use bake."),
        ("class Oven extends Base$1", None),
        ("interface Loaf", None),
    ]
    (bake,) = project.ask("tcg_find", package="oven", name="bake")["exports"]
    assert bake["documentation"] == "Bakes a loaf. It takes an hour."
    assert [each.get("deprecated") for each in bake["overloads"]] == [None, "Pass a name."]
    (oven,) = project.ask("tcg_find", package="oven", name="Oven")["exports"]
    assert oven["overloads"][0]["signature"] == "constructor(degrees: number)"
    assert [each["name"] for each in oven["members"]] == ["Oven.cool"]
    for name in ("cool", "Oven.cool"):
        (cool,) = project.ask("tcg_find", package="oven", name=name)["exports"]
        assert cool["signature"] == "cool(minutes: number): void"
    assert project.ask("tcg_find", package="oven/tins")["exports"][0]["name"] == "tin"
    assert project.refused("tcg_find", package="oven/pans")["suggestions"] == ["oven/tins"]

    project.write({"node_modules/oven/tins.d.ts": "export declare const pan: 1;"})
    assert project.ask("tcg_find", package="oven/tins")["exports"][0]["name"] == "pan"
    assert project.errors() == []


def test_packages_of_the_older_kinds(project):
    types = "declare function mill(grain: string): void;\n"
    types += "declare namespace mill { const speed: number }\nexport = mill;\n"
    project.become(
        {
            "tsconfig.json": tsconfig(),
            "package.json": '{"dependencies": {"mill": "1"}}',
            **package("mill", {"index.js": ""}),
            **package("@types/mill", {"index.d.ts": types}),
            **package("sieve", {"index.js": "exports.sift = function (flour) { return 1; };"}),
        }
    )
    mill = project.ask("tcg_find", package="mill")
    assert mill["types"] == "@types/mill 1.2.3"
    assert [(each["name"], each["signature"]) for each in mill["exports"]] == [
        ("default", "function mill(grain: string): void"),
        ("speed", "const speed: number"),
    ]
    sieve = project.ask("tcg_find", package="sieve", name="sift")
    assert "flour" in sieve["exports"][0]["signature"]
    assert "ships no types" in sieve["caveats"][0]
    missing = project.refused("tcg_find", package="mil")
    assert (missing["reason"], missing["suggestions"]) == ("no_such_package", ["mill"])
    assert project.refused("tcg_find", package="../up")["reason"] == "invalid_argument"


def test_a_file_that_cannot_be_outlined_is_refused(project):
    project.become({**SHOP, "notes.txt": ""})
    assert project.refused("tcg_find", file="src/crat.ts")["suggestions"][0] == "src/cart.ts"
    assert project.refused("tcg_find", file="notes.txt")["reason"] == "not_checked"
    assert project.refused("tcg_find", file="..")["reason"] == "outside_root"
