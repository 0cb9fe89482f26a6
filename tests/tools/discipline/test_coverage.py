"""Which sources a gate reads, and what it says of the rest."""

import pytest
from support import git
from support.discipline import BASELINE, CART, NEW_PROJECT, SPECMAP, node_tests

LOOSE = "export let a: any;"


async def files_with_findings(project):
    return [entry.split("|")[1] for entry in await project.new_findings()]


async def test_no_folder_is_skipped_for_its_name(project):
    files = [f"src/{name}/a.ts" for name in (".hidden", "build", "coverage", "dist", "target")]
    project.write(dict.fromkeys(files, LOOSE) | {"specmap.toml": SPECMAP})
    assert await files_with_findings(project) == files
    assert [each["file"] for each in (await project.ask("specmap_write"))["orphans"]] == files
    assert (await project.ask("health"))["health"]["files_in_scope"] == len(files)


async def test_what_is_ignored_or_is_output_is_skipped_and_named(project):
    sources = ["src/a.ts", "src/gen/a.ts", "src/gen/kept.ts", "src/made/a.ts", "src/b.gen.ts"]
    project.write(
        dict.fromkeys(sources, LOOSE)
        | {
            ".gitignore": "gen/\n*.gen.ts",
            "base.json": {"compilerOptions": {"outDir": "src/made"}},
            "tsconfig.build.json": {"extends": "./base.json"},
            "src/view.vue": "",
            "src/fixtures/a.ts": LOOSE,
        }
    )
    assert await files_with_findings(project) == ["src/a.ts"]
    assert (await project.call("conform_check"))["notices"][1:] == [
        "Skipped as excluded by conform.toml: src/fixtures.",
        "Skipped as ignored by git's rules: src/b.gen.ts, src/gen.",
        "Skipped as the compiler's output: src/made.",
        "Only TypeScript is checked, which leaves out 1 file: src/view.vue.",
    ]
    git(project.root, "init")
    git(project.root, "add", "--force", "src/gen/kept.ts")
    assert await files_with_findings(project) == ["src/a.ts", "src/gen/kept.ts"]
    project.write({".gitignore": "src"})
    assert len(await files_with_findings(project)) == 4


@pytest.mark.parametrize("other", [{}, {"lib/a.js": ""}, {"lib/a.d.ts": ""}])
async def test_a_root_with_no_source_is_red_and_forgets_nothing(project, other):
    project.write({"conform.toml": '[typescript]\nroots = ["src", "libs"]'})
    project.write({"src/a.ts": "", "libs/a.ts": LOOSE})
    await project.ask("conform_freeze")
    project.write(other | {"conform.toml": '[typescript]\nroots = ["src", "lib"]'})
    project.write({"specmap.toml": SPECMAP.replace('"src"', '"src", "lib"')})
    await project.ask("specmap_write")
    for tool in ("conform_check", "specmap_check"):
        answer = await project.refused(tool)
        assert answer["reason"] == "no_sources"
        assert "under lib." in answer["message"]
        assert ("Did you mean libs?" in answer["message"]) == (not other)
    assert (await project.ask("conform_freeze"))["entries"] == 1


async def test_the_types_step_names_the_sources_that_tsconfig_leaves_out(project):
    project.write(
        {
            "conform.toml": '[typescript]\nfloor_disable = [{step = "prettier", reason = "-"}]',
            "tsconfig.json": {"compilerOptions": {"lib": ["es5"]}, "files": ["src/a.ts"]},
            "src/a.ts": "",
            "src/b.ts": "const b: 1 = 2;",
        }
    )
    report = (await project.refused("floor"))["reports"]["tsc"]
    assert "unchecked: src/b.ts." in report["notices"][0]
    assert report["output"][0]["stdout"] == ""


async def test_a_long_file_that_grows_is_named(project):
    async def notices(lines):
        project.write({"src/a.ts": "a;\n" * (lines - 1)})
        return (await project.ask("conform_check")).get("notices", [])

    project.write({"conform.toml": "max_file_lines = 5"})
    project.write({BASELINE: {"schema": 1, "findings": ["file-length|src/a.ts"]}})
    assert "src/a.ts (10 lines)" in (await notices(10))[0]
    await project.ask("conform_freeze")
    assert project.json(BASELINE) == {"schema": 1, "findings": ["file-length|src/a.ts"]}
    assert await notices(10) == await notices(8) == []
    assert "src/a.ts from 10 to 2,010 lines" in (await notices(2010))[0]


async def test_the_debts_of_moved_files_are_carried_over_and_nothing_else(project):
    owing = "export let a: any, b: any;\na!;\n"
    project.write({"src/a.ts": owing, "src/x/index.ts": "a!;", "src/gone.ts": "// @ts-ignore\n"})
    await project.ask("init")
    await project.ask("adopt")
    project.write(dict.fromkeys(["src/a.ts", "src/x/index.ts", "src/gone.ts"]))
    project.write(
        {"src/b.ts": f"{owing}b!;", "src/y/index.ts": "\n\na!;", "src/new.ts": "let n: any;"}
    )
    answer = await project.refused("conform_check")
    assert answer["moved"] == [
        {"old": "src/a.ts", "new": "src/b.ts", "count": 3},
        {"old": "src/x/index.ts", "new": "src/y/index.ts", "count": 1},
    ]
    assert "4 of them seem to have moved" in answer["message"]
    assert "moves_only" in (await project.refused("specmap_check"))["message"]

    await project.ask("adopt", moves_only=True)
    assert await files_with_findings(project) == ["src/b.ts", "src/new.ts"]
    assert (await project.ask("specmap_check"))["counts"]["dispositioned"] == 2


async def test_adopt_says_briefly_what_it_accepted_and_which_tests_it_found(project):
    project.write({f"src/{n}.ts": LOOSE for n in range(50)})
    project.write(
        {
            "package.json": {"scripts": {"test": "npm run unit", "unit": "node --test"}},
            **dict.fromkeys(["test/a.js", "test/b.js", "src/c.test.ts"], node_tests("test('a');")),
        }
    )
    await project.ask("init")
    assert (await project.inline.text("adopt")).split("\n")[:-1] == [
        "Accepted 50 findings and 50 orphans. Review the changed files and commit them.",
        "findings: ts-unsafe-in-domain 50",
        "test files for node:test: 1 in src/, 2 in test/",
        "test command: node --test",
    ]
    await project.ask("conform_check")
    await project.ask("specmap_check")


@pytest.mark.parametrize(
    ("options", "words"),
    [({"allowImportingTsExtensions": False}, "or use Vitest"), ({"types": []}, "node:")],
)
async def test_a_cell_that_would_not_compile_is_not_left_behind(project, options, words):
    project.install("@types/node")
    config = NEW_PROJECT["tsconfig.json"]
    config = config | {"compilerOptions": config["compilerOptions"] | options}
    project.write(NEW_PROJECT | {"tsconfig.json": config})
    await project.ask("init", namespace="shop")
    before = sorted(project.root.rglob("*")), project.text("conform.toml")
    answer = await project.refused("codemod_add_cell", cell="cart", spec_uri=CART)
    assert words in answer["message"]
    assert (sorted(project.root.rglob("*")), project.text("conform.toml")) == before
