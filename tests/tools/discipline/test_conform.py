"""The conform gate: its policy, its ratchet and its SARIF."""

import os
import sys

import anyio
import pytest
from groundwire.stores.base.files import locked
from support.discipline import BASELINE, CELLS, NEW_PROJECT
from support.toolchain import link_compiler

ANY = "ts-unsafe-in-domain|src/a.ts|any_type"
SARIF = "target/conform/report-typescript.sarif"


@pytest.mark.parametrize(
    ("after", "new", "stale"),
    [
        ("let a: any;\nlet b: any;", [], []),
        ("\n\n\nlet a: any;\n\nlet b: any;", [], []),
        ("let a: any, b: any;", [], []),
        ("let a: any;\nlet b: any;\n\n\nlet c: any;", [f"{ANY}#5"], []),
        ("let a: any;\nlet b: any, c: any;", [f"{ANY}#2~2"], []),
        ("let a: any;\nlet b = a!;", ["ts-unsafe-in-domain|src/a.ts|non_null#2"], [f"{ANY}#2"]),
        ("", [], [f"{ANY}#1", f"{ANY}#2"]),
    ],
)
async def test_the_ratchet_counts_findings_and_ignores_their_lines(project, after, new, stale):
    project.write({"src/a.ts": "let a: any;\nlet b: any;"})
    await project.ask("conform_freeze")
    assert project.text(BASELINE) == (
        f'{{\n  "schema": 1,\n  "findings": [\n    "{ANY}#1",\n    "{ANY}#2"\n  ]\n}}\n'
    )
    project.write({"src/a.ts": after.encode()})
    assert await project.new_findings() == new
    assert (await project.call("conform_check"))["stale"] == stale


async def test_the_finding_far_from_any_frozen_one_is_called_new(project):
    project.write({"src/a.ts": "let x;\n" * 20 + "let old: any;"})
    await project.ask("conform_freeze")
    project.write({"src/a.ts": "let fresh: any;\n" + project.text("src/a.ts")})
    assert await project.new_findings() == [f"{ANY}#1"]


async def test_a_baseline_does_not_follow_a_finding_to_another_file(project):
    project.write({"src/a.ts": "let a: any;"})
    await project.ask("conform_freeze")
    project.write({"src/a.ts": None, "src/new/b.ts": "let a: any;"})
    assert await project.new_findings() == ["ts-unsafe-in-domain|src/new/b.ts|any_type#1"]


async def test_freezing_keeps_the_entries_of_a_file_that_does_not_parse(project):
    project.write({"src/a.ts": "let a: any;", "src/b.ts": "a!;"})
    await project.ask("conform_freeze")
    project.write({"src/a.ts": "let a: {{{", "src/b.ts": "a;"})
    assert (await project.refused("conform_check"))["stale"] == [
        "ts-unsafe-in-domain|src/b.ts|non_null#1"
    ]
    frozen = await project.ask("conform_freeze")
    assert frozen["unparsed"][0]["file"] == "src/a.ts"
    assert project.json(BASELINE)["findings"] == [f"{ANY}#1"]
    assert (await project.refused("conform_check"))["reason"] == "unparsed_files"


SILENCED = {
    "ruleId": "eqeqeq",
    "locations": [{"physicalLocation": {"artifactLocation": {"uri": "src/cells/a/x.ts"}}}],
    "suppressions": [{}],
}


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ({"lint.sarif": None}, "lint.sarif does not exist"),
        ({"lint.sarif": "{"}, "was skipped"),
        ({"reports/lint.sarif": None}, "holds no SARIF"),
        ({"tsconfig.json": '/*\n*/ {\n"compilerOptions" {}}'}, "line 3"),
    ],
)
async def test_freezing_keeps_the_entries_of_a_rule_whose_input_is_lost(project, damage, words):
    project.write(
        {
            "conform.toml": f'sarif_reports = ["lint.sarif", "reports"]\n{CELLS}',
            "lint.sarif": {"runs": [{"results": [SILENCED]}]},
            "reports/lint.sarif": {"runs": [{"results": [SILENCED]}]},
            "tsconfig.json": {"compilerOptions": {"paths": {"@b/*": ["./src/cells/b/*"]}}},
            "src/cells/a/x.ts": 'import "@b/inner";',
            "src/cells/b/index.ts": "let a: any;",
        }
    )
    assert (await project.ask("conform_freeze"))["entries"] == 4
    project.write(damage | {"src/cells/b/index.ts": ""})
    checked, frozen = await project.ask("conform_check"), await project.ask("conform_freeze")
    assert words in checked["notices"][0]
    mended = ["ts-unsafe-in-domain|src/cells/b/index.ts|any_type#1"]
    assert (checked["stale"], frozen["dropped"], frozen["entries"]) == (mended, mended, 3)


async def test_without_a_compiler_nothing_is_judged_or_written(project):
    project.write({"src/a.ts": "let a: any;"})
    await project.ask("conform_freeze")
    (project.root / "node_modules/typescript").unlink()
    for tool in ("conform_check", "conform_freeze", "specmap_write"):
        assert "npm install" in (await project.refused(tool))["message"]
    assert project.json(BASELINE)["findings"] == [f"{ANY}#1"]
    link_compiler(project.root, "6")
    assert (await project.ask("conform_check"))["freshness"][0]["revision"].startswith("6.")


async def test_an_edit_that_keeps_size_and_mtime_is_seen(project):
    path = project.root / "src/a.ts"
    for text, expected in [("let a: Any;", []), ("let a: any;", [f"{ANY}#1"])] * 5:
        project.write({"src/a.ts": text})
        os.utime(path, (1, 1))
        assert await project.new_findings() == expected


async def test_one_text_is_judged_by_each_path_that_has_it(project):
    project.write(dict.fromkeys(["src/a.test.ts", "src/a.ts", "src/__tests__/b.ts"], "let a: any;"))
    assert await project.new_findings() == [f"{ANY}#1"]


@pytest.mark.parametrize(
    ("policy", "files"),
    [
        ("", ["src/a.ts", "src/gen/b.ts"]),
        ('roots = ["."]', ["lib/one/c.ts", "lib/top.ts", "src/a.ts", "src/gen/b.ts"]),
        ('roots = ["./src/", "src/gen"]', ["src/a.ts", "src/gen/b.ts"]),
        ('roots = ["lib/*", "absent"]', ["lib/one/c.ts"]),
        ('skip_dirs = ["gen"]', ["src/a.ts"]),
        ('exclude_substrings = ["a.ts"]', ["src/fixtures/d.ts", "src/gen/b.ts"]),
        (
            'cells_dir = "src"\ngated = ["gen", "dist"]',
            ["src/a.ts", "src/dist/e.ts", "src/gen/b.ts"],
        ),
    ],
)
async def test_the_gate_and_the_oracle_cover_the_same_files(project, policy, files):
    everything = "src/a.ts src/gen/b.ts src/fixtures/d.ts src/dist/e.ts src/.cache/f.ts"
    everything += " lib/top.ts lib/one/c.ts"
    project.write(dict.fromkeys(everything.split(), "export let a: any;"))
    project.write({"conform.toml": f"[typescript]\n{policy}", ".gitignore": "dist\n.cache/"})
    project.write(
        {"tsconfig.json": {"compilerOptions": {"lib": ["es5"]}, "files": everything.split()}}
    )
    assert [entry.split("|")[1] for entry in await project.new_findings()] == files
    red = [
        name
        for name in everything.split()
        if (await project.call("tcg_validate", file=name)).get("reason")
    ]
    assert sorted(red) == files


async def test_a_link_never_leads_the_gate_out_of_the_root(project, tmp_path):
    (tmp_path / "secret.ts").write_text("let a: any;")
    project.write({"src/a.ts": ""})
    (project.root / "src/file.ts").symlink_to(tmp_path / "secret.ts")
    (project.root / "src/loop").symlink_to(project.root)
    answer = await project.ask("conform_check")
    assert sum("symbolic link" in notice for notice in answer["notices"]) == 2

    project.write({"shared/b.ts": "let b: any;"})
    (project.root / "src/shared").symlink_to("../shared")
    assert await project.new_findings() == ["ts-unsafe-in-domain|src/shared/b.ts|any_type#1"]


@pytest.mark.skipif(sys.platform == "darwin", reason="its file systems refuse such names")
async def test_a_name_that_no_baseline_could_hold_is_refused(project):
    project.write({os.fsdecode(b"src/\xff.ts"): ""})
    assert (await project.refused("conform_check"))["reason"] == "bad_file_name"


async def test_scope_filters_the_findings_and_the_baseline(project):
    project.write({"src/a.ts": "let a: any;", "src/b/c.ts": ""})
    await project.ask("conform_freeze")
    project.write({"src/d.ts": "let a: any;", "src/e.ts": "{"})
    answer = await project.ask("conform_check", scope="./src/b/")
    assert (answer["files"], answer["stale"]) == (1, [])
    assert (await project.refused("conform_check", scope="src/typo"))["reason"] == "empty_scope"


async def test_an_exempt_cell_is_still_checked(project):
    policy = '[typescript]\ncells_dir = "src"\n[[typescript.exempt]]\nunit = "a"\nreason = "old"'
    project.write({"conform.toml": policy, "src/a/index.ts": "let a: any;"})
    assert len(await project.new_findings()) == 1


async def test_a_directory_import_is_a_breach_where_the_seam_is_not_the_index(project):
    project.write(
        {
            "conform.toml": CELLS + 'seam = "api"',
            "src/cells/a/api.ts": 'import "../b/api.ts";\nimport "../b";',
            "src/cells/b/api.ts": "",
        }
    )
    assert await project.new_findings() == ["ts-cell-isolation|src/cells/a/api.ts|../b#2"]


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ("max_file_line = 1", "unknown field `max_file_line`"),
        ('roots = ["src"]', "use [typescript] roots"),
        ('max_file_lines = "many"', "max_file_lines"),
        ("[typescript", "line 1|end of document"),
        ('[typescript]\nroots = ["../other"]', "not a path inside"),
        ('[typescript]\ncells_dir = "/etc"', "not a path inside"),
        ('[typescript]\nseam = "../x"', "seam"),
        ('[[typescript.floor_disable]]\nstep = "lint"\nreason = "x"', "'lint'"),
        ('[typescript]\ncells_dir = "src/cells"\ngated = ["a"]', "`b` is neither gated nor exempt"),
        (CELLS.replace('"b"', '"b", "c"'), "`c` is not a directory"),
        (CELLS + 'exempt = [{unit = "b", reason = "x"}]', "`b` is listed more than once"),
        (CELLS.replace(', "b"', "") + 'exempt = [{unit = "b", reason = " "}]', "has no reason"),
        ("a = 1".encode("utf-16"), "not UTF-8"),
    ],
)
async def test_a_bad_policy_is_named_and_freezes_nothing(project, policy, words):
    project.write({"conform.toml": policy, "src/cells/a/x.ts": "", "src/cells/b/x.ts": ""})
    for tool in ("conform_check", "conform_freeze"):
        answer = await project.refused(tool)
        assert answer["reason"] == "bad_config"
        assert any(each in answer["message"] for each in words.split("|")), answer
    assert not (project.root / BASELINE).exists()


async def test_files_saved_on_windows_are_read_alike(project):
    project.write(
        {
            "conform.toml": b"\xef\xbb\xbfmax_file_lines = 1\r\n\r\n[rust]\r\nroots = ['x']\r\n",
            BASELINE: b'\xef\xbb\xbf{\r\n"schema": 1, "findings": ["file-length|src/a.ts"]}\r\n',
            "src/a.ts": b"let a;\r\n",
        }
    )
    assert (await project.ask("conform_check"))["baselined"] == 1


@pytest.mark.parametrize(
    ("tool", "arguments", "reason"),
    [
        ("conform_freeze", {"baseline": "../escape.json"}, "outside_root"),
        ("conform_freeze", {"baseline": "src/a.ts"}, "bad_config"),
        ("conform_check", {"baseline": "/etc/hostname"}, "outside_root"),
        ("conform_check", {"language": "rust"}, "wrong_language"),
        ("health", {"out": "../escape.json"}, "outside_root"),
        ("health", {"out": "src/a.ts"}, "would_overwrite"),
        ("test_gate", {"baseline": "../escape.json"}, "outside_root"),
        ("tripwire", {"debt": "../escape.json"}, "outside_root"),
        ("tripwire", {"base": "--output=escape"}, "invalid_argument"),
        ("tcg_bench", {"corpus": "..", "report": "report.json"}, "outside_root"),
        ("tcg_bench", {"corpus": ".", "report": "../escape.json"}, "outside_root"),
    ],
)
async def test_arguments_cannot_reach_or_damage_other_files(project, tool, arguments, reason):
    project.write({"src/a.ts": "let a: any;"})
    assert (await project.refused(tool, **arguments))["reason"] == reason
    assert project.text("src/a.ts") == "let a: any;"
    assert not (project.root.parent / "escape.json").exists()


async def test_roots_that_do_not_exist_are_not_clean(project):
    assert (await project.refused("conform_freeze"))["reason"] == "no_sources"


async def test_sarif_in_and_out(project):
    def result(uri, line, *suppressions):
        place = {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}
        return {
            "ruleId": "eqeqeq",
            "locations": [{"physicalLocation": place}],
            "suppressions": suppressions,
        }

    results = [
        result((project.root / "src/a b.ts").as_uri(), 9, {"justification": " "}),
        result("src/a%20b.ts", 3, {"justification": "null and undefined alike"}),
        result("src/a%20b.ts", 1),
        {"suppressions": [{}]},
    ]
    project.write(
        {
            "conform.toml": 'sarif_reports = ["reports", "absent.sarif", "target"]',
            "reports/lint.sarif": {
                "runs": [{"tool": {"driver": {"name": "ESLint"}}, "results": results}]
            },
            "reports/broken.json": "{",
            "src/a b.ts": "",
        }
    )
    await project.call("conform_check")
    answer = await project.refused("conform_check")
    fingerprint = "lint-suppression-needs-reason|src/a b.ts|ESLint:eqeqeq#1"
    assert [finding["fingerprint"] for finding in answer["new"]] == [fingerprint]
    assert len(answer["notices"]) == 3

    (run,) = project.json(SARIF)["runs"]
    acknowledged, live = run["results"]
    assert len(run["tool"]["driver"]["rules"]) == 8
    assert acknowledged["suppressions"] == [
        {"kind": "inSource", "justification": "null and undefined alike"}
    ]
    assert live["partialFingerprints"] == {"vibevmConform/v1": fingerprint}
    assert live["properties"]["vibevmConform/status"] == "live"
    assert live["locations"][0]["physicalLocation"]["region"] == {"startLine": 9}
    assert (await project.ask("conform_freeze"))["added"] == [fingerprint]


async def test_concurrent_freezes_take_turns(project):
    project.write({"src/a.ts": "let a: any;"})
    added = []

    async def freeze():
        added.extend((await project.ask("conform_freeze"))["added"])

    async with anyio.create_task_group() as tasks:
        for _ in range(5):
            tasks.start_soon(freeze)
    assert added == [f"{ANY}#1"]


async def test_a_long_red_answer_is_cut_and_gives_its_total(project):
    project.write({"src/a.ts": "a!;" * 3000})
    answer = await project.refused("conform_check")
    assert answer["truncated"]
    assert 0 < len(answer["new"]) < answer["page"]["totals"]["new"] == 3000
    assert len(project.json(SARIF)["runs"][0]["results"]) == 3000


async def test_a_check_does_not_wait_for_a_writer(project):
    project.write({"src/a.ts": ""})
    async with locked(project.root):
        await project.ask("conform_check")


async def test_validate_gives_the_verdict_of_the_gate(project):
    project.write(
        {"tsconfig.json": {"compilerOptions": {"lib": ["es5"]}}, "src/a.ts": "export let a: any;"}
    )
    assert "conform_findings" not in await project.ask("tcg_validate", file="src/a.ts")

    project.write({"conform.toml": '[typescript]\ncomposition_root = "src/main.ts"'})
    answer = await project.refused("tcg_validate", file="./src/a.ts")
    assert [(f["rule"], f["baselined"]) for f in answer["conform_findings"]] == [
        ("ts-unsafe-in-domain", False)
    ]
    assert answer["advice"]
    assert {"fact": "ts_unsafe", "kind": "any_type", "line": 1, "reason": None} in answer["facts"]

    await project.ask("conform_freeze")
    for text, green in [
        ("\n\nexport let a: any;", True),
        ("export let a: any, b: any;", False),
        ("// @ts-expect-error -- a trial\nexport let a: 1 = 2;", True),
        ("declare const process: { env: { A: 1 } };\nexport let a = process.env.A;", False),
        ("export type E = { kind: 1 } | { kind: 2 };", False),
        ("export {};" + "\n" * 60 + "// NEVER: this" + "\n" * 60, False),
    ]:
        unsaved = await project.call("tcg_validate", file="./src/a.ts", content=text)
        project.write({"src/a.ts": text.encode()})
        assert ("reason" not in unsaved) == (await project.call("conform_check"))["ok"] == green, (
            text
        )


async def test_validate_keeps_its_diagnostics_under_a_broken_policy(project):
    project.write({"tsconfig.json": {}, "conform.toml": "[", "src/a.ts": "export let a = 1;"})
    answer = await project.refused("tcg_validate", file="src/a.ts")
    assert answer["diagnostics"] == []
    assert "conform.toml" in answer["message"]


async def test_scope_names_the_cell_and_the_brands_of_every_seam(project):
    project.install("@types/node")
    project.write(
        NEW_PROJECT
        | {
            "conform.toml": CELLS,
            "src/cells/a/inner.ts": 'export type Hidden = string & { __brand: "h" };',
            "src/cells/b/index.ts": """
                export type Sku = string & { readonly __brand: "Sku" };
                type Own = string & { __brand: "Own" };
                export type Plain = Own & { size: 1 };
            """,
            "src/main.ts": "export {};",
        }
    )
    inside = await project.ask("tcg_scope", file="src/cells/a/inner.ts")
    assert (inside["cell"], inside["seam_file"]) == ("a", "src/cells/a/index.ts")
    assert inside["branded"] == [{"name": "Sku", "seam": "src/cells/b/index.ts", "heuristic": True}]
    outside = await project.ask("tcg_scope", file="src/main.ts")
    assert (outside["cell"], outside["seam_file"]) == (None, None)


async def test_the_feed_tells_of_new_findings_but_not_of_moved_ones(project):
    project.write({"conform.toml": "", "src/a.ts": "let a: any;"})
    await project.call("conform_check")
    clock = (await project.ask("changes"))["clock"]
    project.write({"src/a.ts": b"\nlet a: any;\na!;"})
    events = (await project.ask("changes", since=clock, subjects=["discipline"]))["events"]
    assert [
        event["details"]["appeared"] for event in events if event["kind"] == "findings_changed"
    ] == [["src/a.ts:3 ts-unsafe-in-domain"]]
