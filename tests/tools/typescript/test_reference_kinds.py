"""What has no plain name, or crosses a module in an unusual way, is found from either end."""

import re
import subprocess
import sys

import pytest
from support import CHECKOUT, write
from support.toolchain import installed
from support.typescript import tsconfig

FILES = {
    "tsconfig.json": tsconfig({"allowJs": True, "checkJs": True}),
    "src/jar.ts": """\
export class Jar {
  public constructor(public size: number) {}
  static one() { return new this(1); }
  label = "é😀";
}
export class Lid {}
""",
    "src/use.ts": """\
import { Jar, Lid } from "./jar";
import * as jars from "./jar";
class Big extends Jar { constructor() { super(9); } }
const jar: Jar = new Jar(1);
/* é😀 */ jar["label"];
new jars.Jar(2);
new Lid();
outer: for (;;) break outer;
""",
    "src/double.ts": "export default (n: number) => n * 2;\n",
    "src/anonymous.ts": "export default function () {}\n",
    "src/button.ts": """\
declare function memo<T>(component: T): T;
function Button() {}
export default memo(Button);
""",
    "src/a.ts": """\
import double from "./double";
import run from "./anonymous";
import Button from "./button";
double(1);
run();
Button();
""",
    "src/b.ts": """\
import twice from "./double";
import { default as go } from "./anonymous";
import * as button from "./button";
twice(2);
go();
button.default();
export const lazy = () => import("./button");
""",
    "src/c.ts": '/// <reference path="./jar.ts" />\nexport type L = import("./jar").Lid;\n',
    "src/tax.js": """\
function tax(n = 0) { return n; }
function fee() {}
module.exports = { tax, cost: fee };
""",
    "src/tip.js": "function tip() {}\nexports.tip = tip;\n",
    "src/whole.js": "module.exports = function () {};\n",
    "src/till.js": """\
const { tax, cost } = require("./tax");
const all = require("./tax");
const { tip } = require("./tip");
const whole = require("./whole");
tax(1);
all.tax(2);
cost();
tip();
whole();
""",
    "src/other.js": 'const entire = require("./whole");\nentire();\n',
    "src/sizes.ts": """\
export const sizes: Record<"small" | "large", number> = { small: 1, large: 2 };
sizes.small;
const { small } = sizes;
sizes["small"];
""",
    "src/shapes.js": "/** @typedef {{ sum: number }} Bill */\nexport {};\n",
    "src/bill.js": """\
/** @type {import("./shapes").Bill} */
export const bill = { sum: 1 };
""",
}
NEW_JAR = "jar.ts:3 use.ts:3 use.ts:4 use.ts:6"
DOUBLE = "a.ts:1 a.ts:4 b.ts:1 b.ts:4"
ANONYMOUS = "a.ts:2 a.ts:5 b.ts:2 b.ts:5"
BUTTON = "a.ts:3 a.ts:6 b.ts:6 b.ts:7"
MODULE = "c.ts:1 c.ts:2 use.ts:1 use.ts:2"
TAX = "tax.js:3 till.js:1 till.js:5 till.js:6"

# A file, a symbol or a position in it, and the lines of all the uses.
CASES = [
    ("jar.ts", "Jar.constructor", NEW_JAR),
    ("jar.ts", "2:12", NEW_JAR),
    ("use.ts", "Jar.constructor", NEW_JAR),
    ("use.ts", "Lid.constructor", "c.ts:2 use.ts:1 use.ts:7"),
    ("double.ts", "default", DOUBLE),
    ("double.ts", "1:9", DOUBLE),
    ("a.ts", "double", DOUBLE),
    ("anonymous.ts", "default", ANONYMOUS),
    ("anonymous.ts", "1:16", ANONYMOUS),
    ("b.ts", "go", ANONYMOUS),
    ("button.ts", "default", BUTTON),
    ("a.ts", "Button", BUTTON),
    ("button.ts", "Button", f"{BUTTON} button.ts:3"),
    ("use.ts", "1:28", MODULE),
    ("use.ts", "jars", f"{MODULE} use.ts:6"),
    ("use.ts", 'jar["label"]', "use.ts:5"),
    ("use.ts", "outer", "use.ts:8"),
    ("tax.js", "1:9", TAX),
    ("till.js", "5:0", TAX),
    ("tax.js", "fee", "tax.js:3 till.js:1 till.js:7"),
    ("tip.js", "1:9", "till.js:3 till.js:8 tip.js:2"),
    ("till.js", "whole", "other.js:1 other.js:2 till.js:4 till.js:9"),
    ("sizes.ts", "2:6", "sizes.ts:1 sizes.ts:2 sizes.ts:3 sizes.ts:4"),
    ("shapes.js", "Bill", "bill.js:1"),
    ("bill.js", "Bill", "bill.js:1"),
    ("shapes.js", "1:16", "bill.js:2"),
]


def place(file, name):
    return {"file": f"src/{file}", "position" if name[0].isdigit() else "symbol": name}


def lines(uses):
    return " ".join(dict.fromkeys(f"{use['file'].split('/')[-1]}:{use['line']}" for use in uses))


def test_each_kind_of_name_has_all_its_uses_and_no_others(project):
    project.become(FILES)
    found = [
        (file, name, lines(project.ask("tcg_references", **place(file, name))["references"]))
        for file, name, _ in CASES
    ]
    wrong = sorted(set(found) - set(CASES))
    assert not wrong, str(wrong)


@pytest.mark.parametrize(
    ("file", "name", "expected"),
    [
        ("jar.ts", "constructor", ("Jar.constructor", "constructor", "src/jar.ts", 2, 9)),
        ("a.ts", "double", ("default", "property", "src/double.ts", 1, 7)),
        ("a.ts", "run", ("default", "function", "src/anonymous.ts", 1, 7)),
        ("use.ts", "jars", ("src/jar.ts", "module", "src/jar.ts", 1, 0)),
    ],
)
def test_what_has_no_name_is_defined_at_its_keyword(project, file, name, expected):
    project.become(FILES)
    answer = project.ask("tcg_references", **place(file, name))
    (at,) = answer["definitions"]
    assert (answer["name"], answer["kind"], at["file"], at["line"], at["character"]) == expected


def test_a_quoted_name_is_placed_inside_its_quotes(project):
    project.become(FILES)
    (use,) = project.ask("tcg_references", file="src/jar.ts", symbol="label")["references"]
    assert (use["line"], use["character"]) == (5, 15)


def test_another_project_is_searched_for_the_member_that_a_literal_fits(project):
    project.become(
        {
            "src/options.ts": "export interface Options { retries: number }\n",
            "src/a.ts": 'import type { Options } from "./options";\n'
            "export const options: Options = { retries: 1 };\n",
            "app/tsconfig.json": tsconfig(include=["."]),
            "app/b.ts": 'import type { Options } from "../src/options";\n'
            "export const read = (options: Options) => options.retries;\n",
        }
    )
    answer = project.ask("tcg_references", file="src/a.ts", symbol="retries")
    assert lines(answer["references"]) == "b.ts:2 options.ts:1"


def test_another_project_is_searched_for_a_global_that_is_destructured(project):
    project.become(
        {
            "src/a.ts": "export const { isFinite } = globalThis;\n",
            "app/tsconfig.json": tsconfig(include=["."]),
            "app/b.ts": "isFinite(1);\n",
        }
    )
    answer = project.ask("tcg_references", file="src/a.ts", symbol="isFinite")
    assert "b.ts:1" in lines(answer["references"])


def test_a_name_is_followed_in_the_config_that_resolves_it(project):
    project.become(
        {
            "tsconfig.json": tsconfig({"paths": {"jar": ["./src/jar.ts"]}}, include=["src", "app"]),
            "src/jar.ts": "export const jar = { size: 1 };\n",
            "app/tsconfig.json": tsconfig(include=["."]),
            "app/use.ts": 'import { jar } from "jar";\njar.size;\njar.size;\n',
        }
    )
    for position in ("2:0", "2:4"):
        answer = project.ask("tcg_references", file="app/use.ts", position=position)
        assert lines(answer["definitions"]) == "jar.ts:1"
        assert lines(answer["references"]).endswith("use.ts:2 use.ts:3")


@pytest.mark.parametrize("major", ["5", "7"])
def test_no_name_misses_what_the_language_service_finds(tmp_path, major):
    """The short form of `python -m contrib.bench.references`, at every name of these files."""
    installed(f"typescript-{major}")
    write(tmp_path, FILES)
    command = [sys.executable, "-m", "contrib.bench.references", tmp_path, "--compiler", major]
    ran = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert int(re.search(r"(\d+) complete, and holds all", ran.stdout)[1]) > 90
