"""`tcg_references` by a bare name, what each use does, its filters, and callers of callers."""

from support.typescript import tsconfig

SHAPES = """\
export interface Shape { area(): number; sides: number }
export class Base { sides = 0 }
export let count = 0;
export function View(props: { sides: number }) { return null }
export function reset() {
  count = 0;
  count++;
  [count] = [1];
  ({ count } = { count: 2 });
  return { count };
}
"""
SQUARE = """\
import { Base, View, type Shape } from "./shapes";
export { Base };
export class Square extends Base implements Shape {
  area() { return (new Base() as Base).sides; }
  draw = () => <View sides={4}></View>;
}
export function make(sides: number): Shape {
  const made = new Square();
  [1].forEach(() => made.area());
  made.area.call(made);
  return { sides, area: () => 1 };
}
let copy: typeof Base = Base;
"""
CHAIN = {
    "src/tax.ts": "export const tax = (n: number) => n;\n",
    "src/cart.ts": 'import { tax } from "./tax";\nexport class Cart {\n'
    "  total(): number { return tax(1) + this.total(); }\n}\n"
    "export const all = () => [1].map(tax);\n",
    "src/ui/till.ts": 'import { Cart } from "../cart";\n'
    "export default function () { return new Cart().total(); }\n",
    "src/ui/main.ts": 'import ring from "./till";\nring();\n',
}


def uses(project, symbol, **arguments):
    answer = project.ask("tcg_references", symbol=symbol, **arguments)
    return [(use["line"], use["kind"], use["in"]) for use in answer["references"]]


def test_each_use_has_its_kind_and_its_declaration(project):
    config = tsconfig({"jsx": "preserve"})
    project.become({"tsconfig.json": config, "src/shapes.ts": SHAPES, "src/square.tsx": SQUARE})
    assert uses(project, "Base") == [
        *((1, "import", None), (2, "export", None), (3, "extends", "Square")),
        *((4, "new", "Square.area"), (4, "type", "Square.area")),
        *((13, "type", "copy"), (13, "read", "copy")),
    ]
    assert uses(project, "Shape")[1:] == [(3, "implements", "Square"), (7, "type", "make")]
    assert [kind for _, kind, _ in uses(project, "count")] == [*["write"] * 4, "read"]
    assert uses(project, "View")[1:] == [(5, "call", "Square.draw"), (5, "read", "Square.draw")]
    assert uses(project, "Shape.area") == [
        *((4, "implements", "Square"), (9, "call", "make"), (10, "call", "make")),
        (11, "write", "make"),
    ]
    assert (11, "write", "make") in uses(project, "Shape.sides")


def test_commonjs_has_imports_and_exports_too(project):
    project.become(
        {
            "lib/tax.js": "function tax() {}\nmodule.exports = { tax };\n",
            "lib/use.js": 'const { tax } = require("./tax");\nexports.pay = () => tax();\n',
        }
    )
    assert uses(project, "tax") == [(2, "export", None), (1, "import", None), (2, "call", "pay")]


def test_a_name_needs_a_file_only_where_it_is_not_unique(project):
    project.become({**CHAIN, "src/other.ts": "export function f() { const tax = 1; return tax; }"})
    answer = project.ask("tcg_references", symbol="tax")
    assert (answer["definitions"][0]["file"], answer["locals"]) == ("src/tax.ts", 1)

    project.write({"src/other.ts": "export interface Rates {\n  tax: number }"})
    refused = project.refused("tcg_references", symbol="tax")
    assert refused["reason"] == "ambiguous_symbol"
    assert refused["candidates"] == [
        {"symbol": "tax", "kind": "const", "file": "src/tax.ts", "line": 1},
        {"symbol": "Rates.tax", "kind": "property", "file": "src/other.ts", "line": 2},
    ]
    for each in refused["candidates"]:
        asked = {name: each[name] for name in ("symbol", "file", "line")}
        assert project.ask("tcg_references", **asked)["definitions"][0]["file"] == each["file"]
    assert project.ask("tcg_references", symbol="Rates.tax")["total"] == 0
    assert project.refused("tcg_references", symbol="Carts")["suggestions"][0] == "Cart"
    assert project.refused("tcg_references", position="1:0")["reason"] == "invalid_argument"

    project.write({"src/other.ts": "const text = `\nexport const tax = 2;"})
    assert list(project.ask("tcg_references", symbol="tax")["not_searched"]) == ["src/other.ts"]


def test_a_bare_name_may_be_merged_inherited_or_a_packages(project):
    project.become(
        {
            "src/a.ts": "export interface Env { a: 1 }\nexport class A { run() {} }\n"
            "export class B extends A {}\nexport const Id = 1;\nexport type Id = 1;\n"
            "new B().run();",
            "src/b.ts": 'import { bake } from "oven";\nbake();\n'
            'declare module "./a" { interface Env { b: 1 } }\n',
            "src/c.ts": 'import * as all from "./a";\nconst { Id } = all;\n',
            "node_modules/oven/index.d.ts": "export declare function bake(): void;\n",
        }
    )
    assert len(project.ask("tcg_references", symbol="Env")["definitions"]) == 2
    assert project.ask("tcg_references", symbol="Id")["name"] == "Id"
    assert uses(project, "B.run") == [(6, "call", None)]
    assert uses(project, "bake") == [(1, "import", None), (2, "call", None)]


def test_filters_say_what_they_left_out(project):
    project.become(CHAIN)
    answer = project.ask("tcg_references", symbol="tax", kind="call")
    assert (answer["total"], answer["filtered_out"], answer["kinds"]) == (1, 2, {"call": 1})
    assert uses(project, "Cart.total", path="src/ui") == [(2, "call", "default")]
    assert project.refused("tcg_references", symbol="tax", path="src/u")["reason"] == "no_such_file"
    first = project.ask("tcg_references", symbol="tax", limit=2)
    assert [use["kind"] for use in first["references"]] == ["call", "read"]
    assert uses(project, "tax", limit=2, cursor=first["next_cursor"]) == [(1, "import", None)]


def test_depth_follows_callers_of_callers_once_each(project):
    def callers(**arguments):
        answer = project.ask("tcg_references", symbol="tax", **arguments)
        assert answer["complete"]
        return [
            (each["name"], each["depth"], [use["file"] for use in each["references"]])
            for each in answer["callers"]
        ]

    project.become(CHAIN)
    second = [("Cart.total", 2, ["src/cart.ts", "src/ui/till.ts"]), ("all", 2, [])]
    assert callers(depth=2) == second
    assert callers(depth=9) == [*second, ("default", 3, ["src/ui/main.ts"])]
    assert callers(depth=9, path="src/ui/main.ts") == [("default", 3, ["src/ui/main.ts"])]


def test_a_name_that_cannot_leave_its_file_is_sought_nowhere_else(project):
    module = """\
export interface Box<Held> { item: Held }
const hidden = 1;
export function open(size: number, { item }: Box<number>) { return size + item + hidden; }
"""
    adding = 'export {};\ndeclare module "./module" { interface Box<Held> { spare: Held } }\n'
    project.become(
        {
            "src/module.ts": module,
            "src/adding.ts": adding,
            "src/user.ts": 'import { size, hidden } from "missing";\n',
            "src/Card.vue": "<template>{{ size + hidden + item }}</template>\n",
        }
    )

    def search(position):
        answer = project.ask("tcg_references", file="src/module.ts", position=position)
        return {it["file"] for it in answer["references"]}, answer["complete"]

    assert search("3:21") == search("2:6") == ({"src/module.ts"}, True)
    # The one is also a property, and the other is shared by all the parts of its interface.
    assert search("3:37") == ({"src/module.ts"}, False)
    assert search("1:21") == ({"src/module.ts", "src/adding.ts"}, True)
    renamed = project.ask(
        "tcg_refactor", action="rename", file="src/module.ts", position="1:21", to="Kept"
    )
    assert [it["file"] for it in renamed["files"]] == ["src/adding.ts", "src/module.ts"]


def test_a_name_that_an_alias_or_a_wrapper_exports_is_sought_elsewhere(project):
    project.become(
        {
            "src/size.ts": "enum Size { Large }\nexport import Loaf = Size;\n",
            "src/wrapped.cjs": "(function () {\nfunction bake() {}\nexports.bake = bake;\n})();\n",
            "tools/package.json": '{"name": "tools"}',
            "tools/till.cjs": 'require("../src/wrapped.cjs").bake();\n',
            "src/Card.vue": "<template>{{ Size }}</template>\n",
        }
    )
    assert not project.ask("tcg_references", file="src/size.ts", position="1:5")["complete"]
    found = project.ask("tcg_references", file="src/wrapped.cjs", position="2:9")
    assert "tools/till.cjs" in {it["file"] for it in found["references"]}
