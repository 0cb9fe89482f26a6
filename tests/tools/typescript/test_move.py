"""`tcg_refactor`'s move, on every compiler."""

import json

import pytest
from support.refactoring import after, before, move, saved
from support.typescript import tsconfig


def marked_config(*options, **fields):
    return json.dumps(json.loads(tsconfig(*options, **fields)), ensure_ascii=False)


PATHS = {"@/*": ["./src/*"], "#till": ["./src/«shop/till|desk/cash/till».ts"]}
FILE = {
    "tsconfig.json": marked_config({"paths": PATHS}),
    "src/shop/till.ts": """\
/// <reference path="«../env.d.ts|../../env.d.ts»" />
import { tax } from "«.|../../shop»";
import { rate } from "@/shop/index";
import "«./till.css?inline|../../shop/till.css?inline»";
export const till = tax + rate;
""",
    "src/shop/till.css": "",
    "src/env.d.ts": 'declare module "*?inline";\ndeclare const vi: { mock(path: string): void };\n',
    "src/shop/index.ts": "export const tax = 1, rate = 2;\n",
    "src/main.ts": """\
export { till } from '«./shop/till.js|./desk/cash/till.js»';
export { till as b } from "«@/shop/till|@/desk/cash/till»";
export { till as c } from "#till";
export type T = typeof import("«./shop/till|./desk/cash/till»");
vi.mock("«./shop/till|./desk/cash/till»");
""",
    "scripts/seed.cjs": 'require("«../src/shop/till|../src/desk/cash/till»");\n',
}
FOLDER = {
    "tsconfig.json": marked_config(include=["src", "«src/shop|src/a/store»/**/*.json"]),
    "src/shop/index.ts": 'export * from "./till";\nexport * from "«../tax|../../tax»";\n',
    "src/shop/till.ts": "export const till = 1;\n",
    "src/shop/logo.svg": "<svg/>",
    "src/tax.ts": "export const tax = 1;\n",
    "src/main.ts": 'import "«./shop|./a/store»";\nimport "«./shop/till|./a/store/till»";\n',
}
INDEX = {
    "src/shop/index.ts": "export const a = 1;\n",
    "src/shop/b.ts": 'export { a } from "«.|./main»";\n',
    "src/c.ts": 'export { a } from "«./shop|./shop/main»";\n',
}
WORKSPACE = {
    "package.json": '{"workspaces": ["lib"], "dependencies": {"lib": "*"}}',
    "lib/package.json": json.dumps({"name": "lib", "exports": {"./*": "./dist/*.js"}}),
    "lib/tsconfig.json": tsconfig({"outDir": "dist", "rootDir": "src", "declaration": True}),
    "lib/src/tax.ts": "export const tax = 1;\n",
    "lib/src/index.ts": 'export * from "«./tax|./money/tax»";\n',
    "src/a.ts": 'export { tax } from "«lib/tax|lib/money/tax»";\n',
}
CASES = {
    "file": (FILE, "src/shop/till.ts", "src/desk/cash/till.ts"),
    "folder": (FOLDER, "src/shop", "src/a/store"),
    "index": (INDEX, "src/shop/index.ts", "src/shop/main.ts"),
    "workspace": (WORKSPACE, "lib/src/tax.ts", "lib/src/money/tax.ts"),
}


@pytest.mark.parametrize("case", CASES)
def test_every_import_follows_in_its_own_manner(project, case):
    files, path, to = CASES[case]
    project.become(before(files))
    if "lib/package.json" in files:
        (project.root / "node_modules/lib").symlink_to("../lib")
    answer = project.call("tcg_refactor", **move(path, to), apply=True)
    assert answer.get("applied"), answer
    expected = {name.replace(path, to): text for name, text in after(files).items()}
    assert saved(project.root, expected) == expected
    assert not (project.root / path).exists()
    assert (answer["mentions"], project.broken()) == ([], [])


@pytest.mark.parametrize("project", ["7"], indirect=True)
def test_paths_that_are_no_imports_are_listed(project):
    project.become(
        {
            "src/shop/till.ts": 'export const data = "./till.txt";\nexport const n: string = 1;\n',
            "src/shop/till.txt": "",
            "src/main.ts": '// See src/shop/till.ts.\nexport const worker = "./shop/till.js";\n',
            "package.json": '{"bin": "./dist/shop/till.js",\n"name": "till"}',
        }
    )
    answer = project.ask("tcg_refactor", **move("src/shop/till.ts", "src/desk/"))
    assert [(it["file"], it["line"], it["kind"]) for it in answer["mentions"]] == [
        ("src/main.ts", 2, "string"),
        ("src/shop/till.ts", 1, "string"),
        ("package.json", 1, "config"),
        ("src/main.ts", 1, "comment"),
    ]
    assert (answer["new_errors"], answer["cleared_errors"]) == ([], [])
    out = project.refused("tcg_refactor", **move("src/shop/till.ts", "till.ts"), apply=True)
    assert (out["reason"], "`include`" in out["not_checked"][0]) == ("incomplete", True)


def test_a_relative_jsx_runtime_is_followed(project):
    files = {
        "tsconfig.json": tsconfig({"jsx": "react-jsx"}),
        "src/jsx/jsx-runtime.ts": "export namespace JSX { export type IntrinsicElements = any }",
        "src/jsx/view.tsx": "/** @jsxImportSource «./|../jsx» */\n"
        "export const view = <p>@jsxImportSource .</p>;\n",
    }
    project.become(before(files))
    project.ask("tcg_refactor", **move("src/jsx/view.tsx", "src/views/"), apply=True)
    assert (project.root / "src/views/view.tsx").read_text() == after(files)["src/jsx/view.tsx"]


@pytest.mark.parametrize(
    "asked", [move("src/shop", "src/store"), move("src/shop/till.ts", "src/store/")]
)
def test_imports_of_what_the_compiler_writes_follow_its_source(project, asked):
    files = {
        "tsconfig.json": tsconfig({"rootDir": "src", "outDir": "lib", "declaration": True}),
        ".gitignore": "lib\n",
        "package.json": '{"main": "lib/shop/till.js"}',
        "src/shop/till.ts": "export const till = 1;\n",
        "test/tsconfig.json": marked_config(
            {"paths": {"till": ["../lib/«shop|store»/till"]}}, include=["."]
        ),
        "test/till.ts": 'export { till } from "../lib/«shop|store»/till.js";\n',
        "bin/run.js": 'require("../lib/«shop|store»/till");\n',
    }
    project.become(before(files))
    answer = project.ask("tcg_refactor", **asked, apply=True)
    users = ["test/tsconfig.json", "test/till.ts", "bin/run.js"]
    assert saved(project.root, users) == {name: after(files)[name] for name in users}
    assert [it["file"] for it in answer["mentions"]] == ["package.json"]


@pytest.mark.parametrize(
    ("options", "asked", "main", "till"),
    [
        ({}, move("src/index.ts", "src/shop/all.ts"), "lib/all", "lib/till"),
        ({"rootDir": "src"}, move("src/index.ts", "src/all.ts"), "lib/all", "lib/shop/till"),
        ({"noEmit": True}, move("src/shop/till.ts", "src/desk/"), "lib", "lib/shop/till"),
    ],
    ids=["the common folder changes", "the index", "a bundler's"],
)
def test_the_build_is_expected_where_the_compiler_will_write_it(
    project, options, asked, main, till
):
    if project.major != "5" and "rootDir" not in options:
        pytest.skip("From TypeScript 6 on, the root of the sources is not implied by them.")
    run = 'const a = require("../{}"), b = require("../{}");\n'
    project.become(
        {
            "tsconfig.json": tsconfig({"outDir": "lib", **options}),
            ".gitignore": "lib\n",
            "src/index.ts": "export const all = 1;\n",
            "src/shop/till.ts": "export const till = 1;\n",
            "bin/run.js": run.format("lib", "lib/shop/till"),
        }
    )
    project.ask("tcg_refactor", **asked, apply=True)
    assert (project.root / "bin/run.js").read_text() == run.format(main, till)


def test_snapshots_and_paths_from_the_files_folder_are_listed(project):
    test = (
        'declare const join: any, __dirname: string;\njoin(__dirname, "..", "fonts");\nexport {};'
    )
    project.become({"src/a.test.ts": test, "src/__snapshots__/a.test.ts.snap": ""})

    def mentions(to):
        answer = project.ask("tcg_refactor", **move("src/a.test.ts", to))
        return sorted((it["file"], it["line"]) for it in answer["mentions"])

    snapshots = ("src/__snapshots__/a.test.ts.snap", 1)
    assert mentions("src/deep/") == [snapshots, ("src/a.test.ts", 2)]
    assert mentions("src/b.test.ts") == [snapshots]
