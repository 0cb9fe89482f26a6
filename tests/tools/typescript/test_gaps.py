"""Whatever an answer did not read is counted and named in it, and all else is read."""

import os

import pytest
from support import write
from support.toolchain import link_compiler
from support.typescript import codes, tsconfig

PING = {"src/ping.ts": "export function ping() {\n  return 1;\n}\n"}


def caller(specifier):
    return f'import {{ ping }} from "{specifier}";\nping();\n'


def search(project):
    return project.ask("tcg_references", file="src/ping.ts", symbol="ping")


def users(answer):
    return sorted({use["file"] for use in answer["references"]})


def test_files_in_no_tsconfig_are_searched_and_named_unless_they_are_ignored(project):
    loose = {
        ".storybook/main.mjs": caller("../src/ping.js"),
        "a/b/c/d/e/f/deep.cjs": 'require("../../../../../../src/ping").ping();\n',
        "vite.config.ts": caller("~/ping"),
    }
    config = tsconfig({"module": "nodenext", "paths": {"~/*": ["./src/*"]}})
    ignored = {".gitignore": "tmp\n", "tmp/a.ts": caller("../src/ping")}
    project.become({"tsconfig.json": config, **PING, **loose, **ignored})
    answer = search(project)
    assert (users(answer), answer["complete"]) == (list(loose), True)
    checked = project.ask("tcg_diagnostics")
    assert checked["not_checked"] == [f"{', '.join(loose)}: in no tsconfig; add to `include`."]
    assert not checked["complete"]
    assert (
        "in no tsconfig" in project.ask("changes")["not_covered"]["typescript/.storybook/main.mjs"]
    )
    described = project.ask("tcg_type", file="vite.config.ts", symbol="ping", line=2)
    assert "(): number" in described["display"]
    assert "No tsconfig lists this file" in described["caveats"][0]

    project.write({".gitignore": "\n".join(loose)})
    assert users(search(project)) == ["tmp/a.ts"]
    project.write({"tmp/a.ts": None})
    assert project.ask("tcg_diagnostics")["complete"]


@pytest.mark.parametrize(
    ("passed_on", "taken"),
    [
        ("export { ping as pong };", "{ pong }"),
        ("export { ping as default };", "pong"),
        ("export default ping;", "pong"),
    ],
)
def test_a_project_that_knows_it_only_by_another_name_is_searched(project, passed_on, taken):
    files = {
        "z/tsconfig.json": tsconfig(include=["*"]),
        "z/relay.ts": f'import {{ ping }} from "../src/ping";\n{passed_on}\n',
        "a/tsconfig.json": tsconfig(include=["*"]),
        "a/use.ts": f'import {taken} from "../z/relay";\npong();\n',
    }
    project.become({**PING, **files})
    assert users(search(project)) == ["a/use.ts", "z/relay.ts"]


@pytest.mark.parametrize("specifier", ["../made/client", "api"])
def test_an_ignored_file_that_another_project_imports_is_searched(project, specifier):
    aliases = {"paths": {"api": ["../made/client.ts"]}} if specifier == "api" else {}
    files = {
        ".gitignore": "made\n",
        "made/client.ts": caller("../src/ping"),
        "app/tsconfig.json": tsconfig(aliases, include=["*"]),
        "app/main.ts": f'import "{specifier}";\n',
    }
    project.become({**PING, **files})
    assert users(search(project)) == ["made/client.ts"]


def test_a_global_is_found_in_a_file_of_no_tsconfig(project):
    project.become({"src/a.ts": "function tick() {}\n", "tool.js": "tick();\n"})
    assert users(project.ask("tcg_references", file="src/a.ts", symbol="tick")) == ["tool.js"]
    project.write({"page.html": '<a onclick="tick()">'})
    answer = project.ask("tcg_references", file="src/a.ts", symbol="tick")
    assert list(answer["not_searched"]) == ["page.html"]


def test_many_files_are_all_counted_and_the_compilers_output_is_not(project):
    loose = {f"scripts/{number:02}.js": "" for number in range(50)}
    built = dict.fromkeys(["out/ping.js", "out/ping.d.ts", "src/ping.js"], "")
    config = tsconfig({"outDir": "out", "rootDir": "src"})
    project.become({"tsconfig.json": config, **PING, **loose, **built})
    (gap,) = project.ask("tcg_diagnostics")["not_checked"]
    assert gap.startswith("scripts/00.js, scripts/01.js, ")
    assert "scripts/19.js and 30 more: in no tsconfig" in gap


def test_an_imported_file_that_goes_unchecked_is_named(project):
    files = {"src/a.ts": 'import "../b.js";\n', "b.js": "", "src/env.d.ts": ""}
    project.become({"tsconfig.json": tsconfig({"allowJs": True}), **files})
    answer = project.ask("tcg_diagnostics")
    assert ["b.js" in gap and "checkJs" in gap for gap in answer["not_checked"]] == [True]
    assert answer["caveats"] == ["With skipLibCheck, errors inside src/env.d.ts are not reported."]


def test_a_component_without_its_checker_is_named_by_every_tool(project):
    main = 'import Tag from "./Tag.vue";\nexport { Tag };\n'
    project.become({**PING, "src/Tag.vue": "<template>{{ ping }}</template>", "src/main.ts": main})
    assert "vue-tsc" in search(project)["not_searched"]["src/Tag.vue"]
    (gap,) = project.ask("tcg_diagnostics")["not_checked"]
    assert gap.startswith("src/Tag.vue: vue-tsc")
    for tool in ("tcg_validate", "tcg_scope"):
        assert "vue-tsc" in project.ask(tool, file="src/main.ts")["caveats"][0]
    assert "vue-tsc" in project.refused("tcg_validate", file="src/Tag.vue")["message"]


def test_code_of_another_format_matters_to_a_search_only_if_it_names_the_symbol(project):
    quoted = f'import A from "./a";\n\nWe ping.\n\n```ts\n{caller("../src/ping")}```\n'
    project.become({**PING, "docs/a.mdx": quoted, "index.html": "<p>ping</p>"})
    assert search(project)["complete"]
    assert project.ask("tcg_diagnostics")["not_checked"] == [
        "docs/a.mdx: the compiler cannot read .mdx."
    ]
    page = f'<script type="module">{caller("./src/ping.ts")}</script>'
    project.write({"docs/a.mdx": caller("../src/ping"), "index.html": page})
    assert list(search(project)["not_searched"]) == ["docs/a.mdx", "index.html"]


def test_a_command_with_no_extension_is_named_if_it_may_use_the_symbol(project):
    commands = {
        "bin/www": f"#!/usr/bin/env node\n{caller('../src/ping.js')}",
        "bin/other": "#!/usr/bin/env node\nrequire('fs');\n",
        "NOTES": caller("./src/ping.js"),
    }
    project.become({**PING, **commands})
    assert list(search(project)["not_searched"]) == ["bin/www"]
    assert project.ask("tcg_diagnostics")["not_checked"] == [
        "bin/other, bin/www: the compiler cannot read a script with no extension."
    ]


def test_a_template_that_binds_a_member_makes_its_search_incomplete(project):
    members = ["total", "pay", "open", "label", "inline", "busy", "idle"]
    component = (
        'import { Component } from "@angular/core";\n'
        "@Component({ template: `<b>{{ inline }}</b>`, host: { '[class.a]': 'busy' } })\n"
        f"export class Cart {{ {' '.join(f'{member} = 1;' for member in members)} }}\n"
    )
    page = '{{ total }} <a (click)="pay()">idle</a> @if (open) { <app-tag label="a" /> }'
    manifest = '{"dependencies": {"@angular/core": "*"}}'
    project.become({"package.json": manifest, "src/cart.ts": component, "src/cart.html": page})
    answers = [project.ask("tcg_references", file="src/cart.ts", symbol=it) for it in members]
    named = [list(answer.get("not_searched", ())) for answer in answers]
    assert named == [["src/cart.html"]] * 4 + [["src/cart.ts"]] * 2 + [[]]


def test_an_import_of_the_name_that_does_not_resolve_makes_the_search_incomplete(project):
    files = {
        "src/a.ts": caller("@/ping"),
        "src/b.ts": 'import * as all from "@/ping";\nall.ping();\n',
        "src/c.ts": f'import "./look.css";\nimport x from "absent";\n{caller("./ping")}',
    }
    project.become({**PING, **files})
    assert list(search(project)["not_searched"]) == ["src/a.ts", "src/b.ts"]


def test_an_import_that_does_not_resolve_need_not_spell_the_name_to_hide_a_use(project):
    hiding = {
        "src/all.ts": 'export * from "@/net";\n',
        "src/any.ts": 'import other from "@/net/ping.js";\nother();\n',
        "src/late.ts": 'import("~/net/ping").then((all) => all["ping"]());\n',
        "tool.cjs": 'require("@/net/ping").ping();\n',
    }
    files = {
        "src/net/ping.ts": "export function ping() {}\nexport default ping;\n",
        "src/idle.ts": 'export * from "absent";\nimport("@/pong");\nlet ping;\n',
    }
    project.become({**files, **hiding})
    answer = project.ask("tcg_references", file="src/net/ping.ts", symbol="ping")
    assert sorted(answer["not_searched"]) == list(hiding)


def test_javascript_with_no_config_has_every_tool(project):
    files = {
        "tsconfig.json": None,
        "sum.js": "/** @param {number} a */\nexport const sum = (a) => a + 1;\n",
        "lib/use.js": '// @ts-check\nimport { sum } from "../sum.js";\nsum("1");\n',
    }
    project.become(files)
    assert users(project.ask("tcg_references", file="sum.js", symbol="sum")) == ["lib/use.js"]
    assert codes(project.refused("tcg_validate", file="lib/use.js")) == [2345]
    assert project.ask("tcg_validate", file="new.js", content="export {};")["degraded"]
    assert project.ask("tcg_scope", file="sum.js")["symbols"][0]["name"] == "sum"
    answer = project.ask("tcg_diagnostics")
    assert (codes(answer), answer["projects"][0]["config"]) == ([2345], "no tsconfig")
    assert "sum.js" in answer["not_checked"][0]


def test_a_project_gets_the_toolset_once_a_compiler_is_installed(sandbox):
    write(sandbox.project, {"package.json": "{}", "a.js": "export const a = 1;\n"})
    host = sandbox.attach()
    assert "tcg_type" not in str(host.request("tools/list"))
    link_compiler(sandbox.project, "7")
    assert "tcg_type" in str(host.request("tools/list"))


def test_paths_that_typescript_cannot_spell_are_named_with_the_cause(project):
    project.become({**PING, "src/a\\b/c.ts": "", os.fsdecode(b"src/\xff/d.ts"): ""})
    (gap,) = project.ask("tcg_diagnostics")["not_checked"]
    assert gap.startswith("src/a\\b/c.ts, src/")
    assert "backslash" in gap
    assert len(search(project)["not_searched"]) == 2
    assert "backslash" in project.refused("tcg_validate", file="src/a\\b/c.ts")["message"]


def test_a_root_with_a_backslash_is_refused_with_the_cause(daemon):
    root = daemon.folder / "back\\slash"
    write(root, {"tsconfig.json": tsconfig(), **PING})
    link_compiler(root, "5")
    host = daemon.attach(root=root)
    assert "backslash" in host.refused("tcg_diagnostics")["message"]
    assert "backslash" in host.refused("tcg_validate", file="src/ping.ts")["message"]


# Makes Node's file system ignore case, as those of macOS and Windows do.
IGNORING_CASE = """
const fs = require("fs"), { dirname, basename, join } = require("path");
const { readdirSync, existsSync } = fs;
function spelt(path) {
  if (typeof path !== "string" || existsSync(path) || path === dirname(path)) return path;
  const folder = spelt(dirname(path)), name = basename(path);
  let names = [];
  try { names = readdirSync(folder); } catch {}
  return join(folder, names.find((it) => it.toLowerCase() === name.toLowerCase()) ?? name);
}
for (const name of ["statSync", "lstatSync", "readFileSync", "readdirSync"]) {
  const real = fs[name];
  fs[name] = (path, ...rest) => real(spelt(path), ...rest);
}
"""


async def test_unsaved_text_is_checked_under_any_spelling_of_its_file(sandbox, inline):
    options = {"forceConsistentCasingInFileNames": False}
    files = {"src/A.ts": 'import { size } from "./button";\nsize.toFixed();\n'}
    write(sandbox.project, {"tsconfig.json": tsconfig(options), **files})
    write(sandbox.project, {"src/Button.ts": "export const size = 1;\n"})
    write(sandbox.folder, {"case.cjs": IGNORING_CASE})
    link_compiler(sandbox.project, "5")
    sandbox.env["NODE_OPTIONS"] = f"--require {sandbox.folder / 'case.cjs'}"
    assert codes(await inline.ask("tcg_diagnostics")) == []
    for file in ("src/button.ts", "SRC/Button.ts"):
        assert codes(await inline.refused("tcg_validate", file=file, content="nope;")) == [2304]
        edit = {"file": file, "content": "export const size = true;"}
        assert codes(await inline.ask("tcg_diagnostics", **edit)) == [2339]
    assert codes(await inline.ask("tcg_diagnostics")) == []
