"""A package that is imported through its build is read from its sources."""

import json
import os
import subprocess
import time

import pytest
from support.typescript import tsconfig

MONEY = "packages/money"
EUROS = "export function euros(cents: number) {\n  return cents / 100;\n}\n"
BROKEN = EUROS.replace("cents: number", "cents: number, _unit: string")
CART = "packages/web/src/cart.ts"
BUILT = {"declaration": True, "rootDir": "src", "outDir": "dist"}
BY_TSC = {"exports": {"types": "./dist/index.d.ts", "default": "./dist/index.js"}}


def manifest(name, *dependencies, **fields):
    needs = dict.fromkeys(dependencies, "*")
    return json.dumps({"name": name, "type": "module", "dependencies": needs, **fields})


def workspace(project, files=None, *, money=BY_TSC, options=BUILT):
    project.become(
        {
            "tsconfig.json": None,
            ".gitignore": "dist\n",
            "package.json": json.dumps({"workspaces": ["packages/*"]}),
            f"{MONEY}/package.json": manifest("money", **money),
            f"{MONEY}/tsconfig.json": tsconfig(options),
            f"{MONEY}/src/index.ts": EUROS,
            "packages/web/package.json": manifest("web", "money"),
            "packages/web/tsconfig.json": tsconfig({"module": "nodenext", "noEmit": True}),
            CART: 'import { euros } from "money";\neuros(250);\n',
            **(files or {}),
        }
    )
    (project.root / "node_modules/money").symlink_to(f"../{MONEY}")


def build(project, *flags):
    argv = ["node", "node_modules/typescript/bin/tsc", "-p", MONEY, *flags]
    subprocess.run(argv, cwd=project.root, check=True)


def used_at(project, file=f"{MONEY}/src/index.ts", **place):
    answer = project.ask("tcg_references", file=file, **(place or {"symbol": "euros"}))
    assert answer["complete"], answer["not_searched"]
    return [f"{use['file']}:{use['line']}" for use in answer["references"]]


def test_a_build_that_is_missing_fresh_or_stale_changes_only_what_is_said_of_tsc(project):
    workspace(project)
    answer = project.ask("tcg_diagnostics")
    assert (answer["total"], answer["complete"]) == (0, True)
    assert ["money" in each and "missing" in each for each in answer["caveats"]] == [True]
    assert used_at(project) == [f"{CART}:1", f"{CART}:2"]

    build(project, "--declarationMap")
    assert "caveats" not in project.ask("tcg_diagnostics")
    assert used_at(project) == used_at(project, CART) == [f"{CART}:1", f"{CART}:2"]
    tried = project.ask("tcg_diagnostics", file=f"{MONEY}/src/index.ts", content=BROKEN)
    assert [(it["file"], it["code"], it["new"]) for it in tried["diagnostics"]] == [
        (CART, 2554, True)
    ]
    assert "caveats" not in project.ask("tcg_diagnostics")

    project.write({f"{MONEY}/src/index.ts": BROKEN})
    os.utime(project.root / MONEY / "src/index.ts", (time.time() + 1,) * 2)
    assert project.broken() == [(CART, 2554)]
    for answer in (project.ask("tcg_diagnostics"), project.refused("tcg_validate", file=CART)):
        (caveat,) = answer["caveats"]
        assert f"older than {MONEY}/src/index.ts" in caveat
    refused = project.refused("tcg_type", file=f"{MONEY}/dist/index.d.ts", symbol="euros")
    assert f"built from {MONEY}/src/index.ts" in refused["message"]


@pytest.mark.parametrize(
    ("fields", "specifier", "source"),
    [
        ({"exports": {"import": {"types": "./dist/index.d.mts"}}}, "money", "src/index.ts"),
        ({"main": "dist/money.cjs.js", "types": "dist/types/money.d.ts"}, "money", "src/index.ts"),
        ({"exports": {"./eu": "./dist/esm/rates/eu.mjs"}}, "money/eu", "src/rates/eu.ts"),
        ({"exports": {"./*": "./dist/*.js"}}, "money/rates/eu", "src/rates/eu.tsx"),
        ({"exports": {"source": "./a/b.ts", "default": "./dist/c.js"}}, "money", "a/b.ts"),
    ],
    ids=["tsdown", "main and types", "a subpath", "a pattern", "a source condition"],
)
def test_a_bundlers_entry_point_is_traced_to_its_source(project, fields, specifier, source):
    files = {
        f"{MONEY}/tsconfig.json": tsconfig({"noEmit": True, "jsx": "preserve"}, include=["**/*"]),
        f"{MONEY}/src/index.ts": "export {};\n",
        f"{MONEY}/{source}": EUROS,
        CART: f'import {{ euros }} from "{specifier}";\neuros("250");\n',
    }
    workspace(project, files, money=fields)
    assert project.broken() == [(CART, 2345)]
    assert used_at(project, f"{MONEY}/{source}") == [f"{CART}:1", f"{CART}:2"]


def test_a_packages_sources_keep_their_own_options(project):
    loose = {**BUILT, "strict": False, "paths": {"@/*": ["./src/*"]}}
    files = {
        f"{MONEY}/src/index.ts": 'export * from "@/rate";\nexport * from "./round";\n',
        f"{MONEY}/src/rate.ts": "export const rate = 1.1;\n",
        f"{MONEY}/src/round.ts": "export const round = (n) => Math.round(n);\n",
        "packages/web/tsconfig.json": tsconfig(
            {"module": "nodenext", "paths": {"@/*": ["./src/*"]}, "composite": True}
        ),
        "packages/web/src/rate.ts": 'export const rate = "high";\n',
        CART: 'import { rate, round } from "money";\nrate.toFixed();\nround(rate).nope;\n',
    }
    workspace(project, files, options=loose)
    assert [(line, code) for _, line, _, code in project.errors()] == [(3, 2339)]


def test_a_default_export_is_followed_as_it_comes_and_goes(project):
    workspace(project, {CART: 'import sum from "money";\nsum(1);\n'})
    assert project.broken() == [(CART, 1192)]
    project.write({f"{MONEY}/src/index.ts": f"{EUROS}export default euros;\n"})
    assert project.broken() == []
    assert f"{CART}:2" in used_at(project)
    assert used_at(project, CART, position="1:18") == [f"{CART}:1"]
    project.write({f"{MONEY}/src/index.ts": "export default (n: number) => n;\n"})
    assert f"{CART}:2" in used_at(project, symbol="default")
    project.write({f"{MONEY}/src/index.ts": f"{EUROS}// export default euros;\n"})
    assert project.broken() == [(CART, 1192)]


def test_a_package_written_in_javascript_is_read_from_its_sources_or_says_not(project):
    source = "/** @param {number} cents */\nexport const euros = (cents) => cents / 100;\n"
    files = {f"{MONEY}/src/index.ts": None, f"{MONEY}/src/index.js": source}
    workspace(project, files, options={**BUILT, "allowJs": True, "checkJs": True})
    if project.major == "7.0":
        build(project)
        assert "read from its build" in project.ask("tcg_diagnostics")["caveats"][0]
        return
    assert project.broken() == []
    project.write(
        {f"{MONEY}/src/index.js": source.replace("number", "bigint").replace("0;", "0n;")}
    )
    assert project.broken() == [(CART, 2345)]


def test_a_build_imported_by_its_path_is_read_from_its_sources(project):
    project.become(
        {
            "tsconfig.json": tsconfig({"rootDir": "src", "outDir": "lib"}),
            "src/euros.ts": EUROS,
            "lib/euros.js": "export function euros(cents) {}\n",
            "test/a.js": 'const { euros } = require("../lib/euros");\neuros(1);\n',
            "e2e/tsconfig.json": tsconfig({"composite": True, "rootDir": "."}, include=["*"]),
            "e2e/b.ts": 'import { euros } from "../lib/euros.js";\neuros("1");\n',
        }
    )
    assert used_at(project, "src/euros.ts") == [
        "e2e/b.ts:1",
        "e2e/b.ts:2",
        "test/a.js:1",
        "test/a.js:2",
    ]
    assert project.broken(project="e2e") == [("e2e/b.ts", 2345)]


def test_a_call_from_inside_one_package_knows_of_the_workspace(project, daemon):
    workspace(project)
    inside = daemon.attach("--tools", "typescript", root=project.root / MONEY)
    cart = str(project.root / CART)
    answer = inside.ask("tcg_references", file="src/index.ts", symbol="euros")
    assert [use["file"] for use in answer["references"]] == [cart, cart]
    tried = inside.ask("tcg_diagnostics", file="src/index.ts", content=BROKEN)
    assert [error["file"] for error in tried["diagnostics"]] == [cart]
    assert "not checked: ../web" in inside.ask("tcg_diagnostics")["caveats"][0]
    project.write({f"{MONEY}/src/index.ts": BROKEN})
    assert inside.ask("tcg_diagnostics", project="../web")["total"] == 1
    assert inside.refused("tcg_diagnostics", project="../../..")["reason"] == "outside_root"
    project.write({"tsconfig.json": tsconfig(include=["packages"]), f"{MONEY}/build.ts": ""})
    (gap,) = inside.ask("tcg_diagnostics")["not_checked"]
    assert gap.startswith("build.ts: only in ../../tsconfig.json")


def test_uses_that_cannot_be_linked_to_the_source_make_the_search_incomplete(project):
    def not_searched():
        answer = project.ask("tcg_references", file=f"{MONEY}/src/euros.ts", symbol="euros")
        assert not answer["complete"]
        return answer["not_searched"]

    declared = "export declare function euros(cents: number): number;\n"
    files = {f"{MONEY}/src/index.ts": None, f"{MONEY}/src/euros.ts": EUROS}
    workspace(project, files, money={"types": "dist/all.d.ts"}, options={"noEmit": True})
    assert "does not resolve" in not_searched()[CART]

    project.write({f"{MONEY}/dist/all.d.ts": declared})
    assert "could not be traced" in not_searched()[f"{MONEY}/dist/all.d.ts"]
    (caveat,) = project.ask("tcg_type", file=CART, symbol="euros")["caveats"]
    assert "money was read from its build" in caveat

    (project.root / "node_modules/money").unlink()
    copy = {"package.json": '{"types": "a.d.ts"}', "a.d.ts": declared}
    project.write({f"node_modules/money/{name}": text for name, text in copy.items()})
    assert "installed copy of money" in not_searched()["packages/web/package.json"]


def test_projects_that_share_an_installed_package_each_read_it_by_their_own_options(project):
    conditions = {"#unit": {"metric": "./metric.d.ts", "default": "./imperial.d.ts"}}
    use = 'import { unit } from "units";\nunit satisfies "m";\n'
    project.become(
        {
            "tsconfig.json": None,
            "a/tsconfig.json": tsconfig({"customConditions": ["metric"], "target": "es2020"}),
            "b/tsconfig.json": tsconfig({"paths": {"~/*": ["./src/*"]}}),
            "a/src/use.ts": use,
            "b/src/use.ts": use,
            "node_modules/units/package.json": json.dumps({"imports": conditions}),
            "node_modules/units/index.d.ts": 'export { unit } from "#unit";',
            "node_modules/units/metric.d.ts": 'export const unit: "m";',
            "node_modules/units/imperial.d.ts": 'export const unit: "ft";',
        }
    )
    assert project.broken() == [("b/src/use.ts", 1360)]
    project.write({"node_modules/units/index.d.ts": 'export const unit: "yd";'})
    assert project.broken() == [("a/src/use.ts", 1360), ("b/src/use.ts", 1360)]


def test_a_dependants_config_that_is_deleted_is_gone_from_the_next_answer(project):
    top = json.dumps({"workspaces": ["packages/*"], "dependencies": {"money": "*"}})
    workspace(project, {"package.json": top, "tsconfig.json": tsconfig(), "src/a.ts": "export {};"})

    def checked():
        return [each["config"] for each in project.ask("tcg_diagnostics")["projects"]]

    assert checked() == ["tsconfig.json"]
    project.write({"tsconfig.json": None})
    assert checked() == [f"{MONEY}/tsconfig.json", "packages/web/tsconfig.json"]


@pytest.mark.parametrize(
    ("config", "text", "specifier"),
    [
        ("tsconfig.json", tsconfig(include=["packages"]), "../../money/src/index"),
        ("packages/shop/tsconfig.json", tsconfig({"paths": {"~": ["../money/src"]}}), "~"),
    ],
    ids=["the top lists both", "an alias"],
)
def test_a_patch_is_checked_where_it_is_used_with_no_dependency(project, config, text, specifier):
    till = "packages/shop/src/till.ts"
    shop = {
        "packages/shop/package.json": manifest("shop"),
        till: f'import {{ euros }} from "{specifier}";\neuros(1);\n',
    }
    workspace(project, {**shop, "tsconfig.json": tsconfig(), "src/a.ts": "", config: text})
    tried = project.ask("tcg_diagnostics", file=f"{MONEY}/src/index.ts", content=BROKEN)
    assert (till, 2554) in [
        (it["file"], it["code"]) for it in tried["diagnostics"] if it.get("new")
    ]


def shared_by_two(project, first, second):
    config = tsconfig({"paths": {"size": ["./src/size"]}}, include=["src", "../shared"])
    project.become(
        {
            "tsconfig.json": json.dumps(
                {"files": [], "references": [{"path": "a"}, {"path": "b"}]}
            ),
            "a/tsconfig.json": config,
            "b/tsconfig.json": config,
            "a/src/size.ts": SIZE.format(first),
            "b/src/size.ts": SIZE.format(second),
            "shared/use.ts": 'import type { Size } from "size";\nlet u: Size["unit"] = "yd";',
        }
    )


SIZE = "export type Size = {{ unit: {} }};"


def test_a_union_that_two_projects_print_in_other_orders_makes_one_error(project):
    shared_by_two(project, '"m" | "ft"', '"ft" | "m"')
    assert project.broken(project="tsconfig.json").count(("shared/use.ts", 2322)) == 1


@pytest.mark.parametrize(("second", "tried", "new"), [('"yd"', '"ft"', 1), ('"ft"', '"yd"', 0)])
def test_each_project_has_its_own_errors_in_a_shared_file(project, second, tried, new):
    shared_by_two(project, '"m"', second)
    file = "b/src/size.ts" if new else "a/src/size.ts"
    answer = project.ask("tcg_diagnostics", file=file, content=SIZE.format(tried))
    assert sum(bool(it.get("new")) for it in answer["diagnostics"]) == new
    assert len([it for it in answer["diagnostics"] if it["code"] == 2322]) == 1 + new


def beside_its_tests(project, specifier, options):
    project.become(
        {
            "tsconfig.json": tsconfig({"rootDir": "src", "outDir": "lib", "declaration": True}),
            ".gitignore": "lib\n",
            "src/euros.ts": EUROS,
            "a-test/tsconfig.json": json.dumps(
                {"extends": "../tsconfig.json", "include": ["."], "compilerOptions": options}
            ),
            "a-test/euros.ts": f'import {{ euros }} from "{specifier}";\neuros(1);\n',
        }
    )


@pytest.mark.parametrize("options", [{"noEmit": True}, {}])
def test_a_config_that_inherits_the_output_folder_does_not_claim_the_build(project, options):
    beside_its_tests(project, "../lib/euros.js", {"rootDir": ".", **options})
    assert used_at(project, "src/euros.ts") == ["a-test/euros.ts:1", "a-test/euros.ts:2"]


@pytest.mark.parametrize("specifier", ["../src/euros", "../lib/euros.js"])
def test_a_patch_is_checked_in_a_project_that_reaches_it_by_a_relative_path(project, specifier):
    beside_its_tests(project, specifier, {"rootDir": "..", "noEmit": True})
    assert project.broken(file="src/euros.ts", content=BROKEN) == [("a-test/euros.ts", 2554)]


@pytest.mark.parametrize(
    ("files", "user"),
    [
        (
            {"tsconfig.node.json": tsconfig(include=["vite.config.ts", "test"]), "test/a.ts": ""}
            | {"vite.config.ts": 'import { euros } from "./src/euros";\neuros(1);'},
            "vite.config.ts",
        ),
        (
            {f"{name}/package.json": manifest(name) for name in "bc"}
            | {f"{name}/tsconfig.json": tsconfig() for name in "bc"}
            | {"b/src/b.ts": 'export * from "../../src/euros";'}
            | {"c/src/c.ts": 'import { euros } from "../../b/src/b";\neuros(1);'},
            "c/src/c.ts",
        ),
    ],
    ids=["from the same folder", "through another package"],
)
def test_a_patch_is_followed_along_relative_paths(project, files, user):
    project.become({"src/euros.ts": EUROS, **files})
    assert project.broken(file="src/euros.ts", content=BROKEN) == [(user, 2554)]


def test_an_import_that_only_the_builds_own_options_resolve_is_named(project):
    beside_its_tests(project, "../lib/euros.js", {"rootDir": "..", "noEmit": True, "paths": {}})
    options = {"rootDir": "src", "outDir": "lib", "paths": {"~/*": ["./src/*"]}}
    source = f'export * from "~/rate";\n{EUROS}'
    project.write({"tsconfig.json": tsconfig(options), "src/euros.ts": source, "src/rate.ts": ""})
    caveats = project.ask("tcg_diagnostics", project="a-test")["caveats"]
    assert any('"~/rate" in src/euros.ts does not resolve' in each for each in caveats)


def test_a_variant_config_that_resolves_nothing_leaves_a_search_complete(project):
    variant = json.dumps({"compilerOptions": {"module": "commonjs"}, "include": ["src"]})
    project.become(
        {
            "tsconfig.json": tsconfig({"paths": {"other": ["./src/other.ts"]}}),
            "tsconfig.plugin.json": variant,
            "src/euros.ts": EUROS,
            "src/other.ts": EUROS,
            "src/user.ts": 'import { euros } from "other";\n',
        }
    )
    assert used_at(project, "src/euros.ts") == []
