"""`tcg_affected`: importers however indirect, their tests, the command, and what it cannot see."""

import json
import os
import subprocess

import pytest
from support.toolchain import MODULES
from support.typescript import Project, tsconfig


def suite_of(target, runner="vitest"):
    return f'import {{ test }} from "{runner}";\nimport "{target}";\ntest("runs", () => {{}});\n'


def manifest(script=None, **fields):
    scripts = {"test": script} if script else {}
    return json.dumps({"type": "module", "scripts": scripts, **fields})


SHOP = {
    "package.json": manifest("tsc && vitest --pool forks", devDependencies={"vitest": "5"}),
    "src/tax.ts": "export const tax = 1;\n",
    "src/cart/index.ts": 'export * from "../tax.js";\nimport "./cart.css";\n',
    "src/cart/cart.css": "",
    "src/till.ts": 'export const load = () => import("./cart");\n',
    "src/till.test.ts": suite_of("./till"),
    "src/other.ts": "export {};\n",
    "src/other.test.ts": suite_of("./other"),
}


@pytest.fixture(scope="module")
def one(daemon):
    """For what no compiler has a part in."""
    return Project(daemon, daemon.folder / "affected", "6")


def modules(answer):
    return [(each["file"], each["depth"]) for each in answer["modules"]]


def test_importers_are_followed_to_the_tests(project):
    project.become(SHOP)
    answer = project.ask("tcg_affected", files="src/tax.ts")
    assert modules(answer) == [("src/cart/index.ts", 1), ("src/till.ts", 2)]
    assert (answer["tests"], answer["complete"]) == (["src/till.test.ts"], True)
    flags = "--pool forks --coverage.enabled=false"
    assert answer["command"] == f"npx vitest {flags} src/till.test.ts --run"
    for changed in ("src/cart/cart.css", "src/cart", "src/till.test.ts"):
        assert project.ask("tcg_affected", files=[changed])["tests"] == ["src/till.test.ts"]

    project.write({"src/other.ts": 'import type { tax } from "./tax";', "src/tax.ts": None})
    assert len(project.ask("tcg_affected", files="src/tax.ts")["tests"]) == 2
    assert project.refused("tcg_affected", files="src/tacks.ts")["reason"] == "no_such_file"


def test_every_way_of_loading_a_module_counts(project):
    ways = {
        "src/alias.ts": 'import "@/lib/tax";',
        "src/subpath.ts": 'import "#tax";',
        "src/required.cjs": 'require("./lib/tax");',
        "src/mocked.ts": 'export {};\nvi.mock("@/lib/tax");',
        "src/globbed.ts": 'export const all = import.meta.glob("./lib/*.ts");',
        "src/computed.ts": "export const load = (name: string) => import(`./lib/${name}.js`);",
        "src/typed.js": '/** @type {import("./lib/tax").Tax} */\nexport let a;',
        "src/referred.ts": '/// <reference path="lib/tax.ts" />\nexport {};',
        "src/Tag.vue": '<script setup>\nimport "@/lib/tax";\n</script>',
        "src/page.ts": 'import "@/Tag.vue";',
        "src/view.tsx": "/** @jsxImportSource ./ui */\nexport const a = <b />;",
        "src/ui/jsx-runtime.ts": 'import "../lib/tax";',
        "src/client.ts": 'import "../generated/client";',
        "generated/client.ts": 'import "../src/lib/tax";',
    }
    project.become(
        {
            **ways,
            ".gitignore": "generated\n",
            "package.json": manifest(imports={"#tax": "./src/lib/tax.ts"}),
            "tsconfig.json": tsconfig({"paths": {"@/*": ["./src/*"]}}),
            "src/lib/tax.ts": "export type Tax = 1;",
            "src/quoted.ts": '// import "./lib/tax";\nexport const a = \'import "./lib/tax"\';',
        }
    )
    answer = project.ask("tcg_affected", files="src/lib/tax.ts")
    assert ({file for file, _ in modules(answer)}, answer["complete"]) == (set(ways), True)


def test_a_package_is_followed_into_its_dependants(project, daemon):
    built = {"exports": {".": "./dist/index.js", "./extra": "./dist/extra.js"}}
    project.become(
        {
            "tsconfig.json": None,
            "package.json": manifest(workspaces=["packages/*"]),
            "packages/core/package.json": manifest("node --test", name="core", **built),
            "packages/core/tsconfig.json": tsconfig(
                {"outDir": "dist", "rootDir": "src", "declaration": True}
            ),
            "packages/core/src/index.ts": "export const a = 1;",
            "packages/core/src/extra.ts": "export const b = 1;",
            "packages/core/src/index.test.js": suite_of("./index.ts", "node:test"),
            "packages/app/package.json": manifest("jest", name="app", dependencies={"core": "*"}),
            "packages/app/tsconfig.json": tsconfig(),
            "packages/app/src/a.test.ts": suite_of("core", "@jest/globals"),
            "packages/app/src/b.test.ts": suite_of("core/extra", "@jest/globals"),
        }
    )
    (project.root / "node_modules/core").symlink_to("../packages/core")
    answer = project.ask("tcg_affected", files="packages/core/src/index.ts")
    assert answer["command"] == (
        "(cd packages/app && npx jest --coverage=false --runTestsByPath src/a.test.ts) && "
        "(cd packages/core && node --test ./src/index.test.js)"
    )
    assert "build it" in answer["not_seen"]["packages/core/package.json"]

    inside = daemon.attach("--tools", "typescript", root=project.root / "packages/core")
    answer = inside.ask("tcg_affected", files="src/extra.ts")
    assert answer["tests"] == [str(project.root / "packages/app/src/b.test.ts")]
    assert answer["command"].startswith("(cd ../app && npx jest ")
    assert inside.ask("tcg_find", package="core")["exports"][0]["signature"] == "const a: 1"


def test_what_imports_cannot_show_is_named(one):
    blind = {
        "src/plugins.ts": "export const load = (path: string) => import(path);",
        "src/pool.ts": 'export const url = new URL("./tax.ts", import.meta.url);',
        "src/cli.test.ts": suite_of("node:child_process"),
        "src/lost.ts": 'import "@db";',
        "src/guessed.ts": 'import "~/tax";',
        "src/broken.ts": "const text = `",
        "docs/page.mdx": 'import { tax } from "../src/tax"\n',
        "vitest.config.ts": 'export default { test: { setupFiles: ["src/till.ts"] } };',
    }
    changed = {"src/rates.csv": "", "src/globals.d.ts": "declare const RATE: 1;"}
    one.become({**SHOP, **blind, **changed, "e2e/a.spec.ts": suite_of("../src/tax", "bun:test")})
    answer = one.ask("tcg_affected", files=["src/tax.ts", "package.json", *changed])
    assert set(answer["not_seen"]) == {*blind, *changed, "package.json"}
    assert ("src/guessed.ts", 1) in modules(answer)
    assert (list(answer["not_run"]), answer["complete"]) == (["e2e/a.spec.ts"], False)

    one.become({**SHOP, "package.json": manifest("node --import ./src/tax.ts --test")})
    assert "every test" in one.ask("tcg_affected", files="src/tax.ts")["not_seen"]["src/tax.ts"]


def test_the_default_is_the_uncommitted_changes(one):
    def git(*arguments):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        subprocess.run(["git", *identity, *arguments], cwd=one.root, check=True)

    one.become(SHOP)
    assert one.refused("tcg_affected")["reason"] == "not_a_repository"
    git("init", "-q")
    git("add", "src", "package.json", "tsconfig.json")
    git("commit", "-qm", "Open")
    assert one.ask("tcg_affected")["changed"] == []
    git("mv", "src/tax.ts", "src/duty.ts")
    one.write({"src/new.test.ts": suite_of("./other")})
    answer = one.ask("tcg_affected")
    assert answer["changed"] == ["src/duty.ts", "src/new.test.ts", "src/tax.ts"]
    assert answer["tests"] == ["src/new.test.ts", "src/till.test.ts"]


@pytest.mark.parametrize("runner", ["vitest", "node:test"])
def test_the_command_runs_just_those_tests_whatever_their_names(one, runner):
    def marking(name, target):
        mark = f'import {{ writeFileSync }} from "node:fs";\nwriteFileSync("ran/{name}", "");\n'
        return mark + suite_of(target, runner)

    odd = ["it's $(touch hit) [id].test.js", "-a b.test.js"]
    one.become(
        {
            "package.json": manifest("vitest" if runner == "vitest" else "node --test"),
            "ran/.keep": "",
            "tax.js": "",
            "other.js": "",
            "other.test.js": marking("other", "./other.js"),
            **{name: marking(at, "./tax.js") for at, name in enumerate(odd)},
        }
    )
    (one.root / "node_modules/vitest").symlink_to(MODULES / "vitest")
    (one.root / "node_modules/.bin").mkdir()
    (one.root / "node_modules/.bin/vitest").symlink_to("../vitest/vitest.mjs")
    command = one.ask("tcg_affected", files="tax.js")["command"]
    env = {**os.environ, "npm_config_offline": "true", "npm_config_update_notifier": "false"}
    subprocess.run(["sh", "-c", command], cwd=one.root, env=env, check=True, timeout=120)
    assert sorted(os.listdir(one.root / "ran")) == [".keep", "0", "1"]
    assert not (one.root / "hit").exists()
