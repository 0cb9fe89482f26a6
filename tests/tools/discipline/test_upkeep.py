"""`init`, the codemod, tripwires, health and the oracle's bench."""

import subprocess
import tomllib

import pytest
from support.discipline import (
    BASELINE,
    CART,
    DEBTS,
    NEW_PROJECT,
    SPEC,
    SPECMAP,
    TESTS_BASELINE,
    registry,
    write_files,
)


async def test_init_describes_the_project_that_it_finds(project):
    project.write(
        {
            "src/cells/cart/index.ts": "",
            'src/cells/odd "name"/index.ts': "",
            "vibedeps/b/1.0/vibe.toml": '[package]\nname = "pay"',
            "vibedeps/b/1.0/spec/A.md": "",
            "vibedeps/a/1.0/vibe.toml": '[package]\nname = "no-spec"',
        }
    )
    assert len((await project.ask("init"))["written"]) == 6
    conform = tomllib.loads(project.text("conform.toml"))["typescript"]
    assert (conform["cells_dir"], conform["gated"]) == ("src/cells", [])
    assert [each["unit"] for each in conform["exempt"]] == ["cart", 'odd "name"']
    specmap = tomllib.loads(project.text("specmap.toml"))
    assert specmap["namespace"] == project.root.name
    assert specmap["external_specs"] == [{"namespace": "pay", "root": "vibedeps/b/1.0/spec"}]
    assert project.json(DEBTS) == registry()
    await project.ask("conform_check")
    assert (await project.ask("init", namespace="other"))["written"] == []
    assert (await project.refused("init", namespace="a b"))["reason"] == "invalid_argument"


async def test_force_resets_the_policies_and_keeps_what_was_recorded(project):
    recorded = {
        BASELINE: "1",
        TESTS_BASELINE: "2",
        DEBTS: "3",
        "discipline/registry/intent.json": "4",
    }
    carried = '[[dispositioned]]\nsymbol = "a.ts::a"\ndebt = "DBT-0001"'
    project.write(recorded | {"conform.toml": "[", "specmap.toml": SPECMAP + carried})
    answer = await project.ask("init", namespace="org/new", force=True)
    assert answer["written"] == ["conform.toml", "specmap.toml"]
    assert {name: project.text(name) for name in recorded} == recorded
    specmap = tomllib.loads(project.text("specmap.toml"))
    assert (specmap["namespace"], len(specmap["dispositioned"])) == ("org/new", 1)


async def test_force_leaves_the_policies_of_other_languages(project):
    project.write({"conform.toml": 'max_file_lines = 9\n[[rust.exempt]]\nunit = "a"\n[go]\nx = 1'})
    await project.ask("init", force=True)
    policy = tomllib.loads(project.text("conform.toml"))
    assert policy["max_file_lines"] == 600
    assert (policy["rust"], policy["go"]) == ({"exempt": [{"unit": "a"}]}, {"x": 1})


POLICY = '# Ours.\r\n[typescript]\r\ncells_dir = "src/cells"\r\nseam = "api" # Not index.\r\n'


@pytest.mark.parametrize(
    ("cell", "uri"),
    [
        *(
            (name, CART)
            for name in ("2fa", "class", "Cart", "../up", "", "a\n", "dist", "fixtures", "taken")
        ),
        *(("cart", uri) for uri in ("cart", "spec://shop#cart", "spec://a/*/x()/*#b")),
    ],
)
async def test_add_cell_refuses_what_would_not_pass(project, cell, uri):
    project.write({"conform.toml": POLICY.encode(), "src/cells/taken/api.ts": ""})
    answer = await project.refused("codemod_add_cell", cell=cell, spec_uri=uri)
    assert answer["reason"] in ("invalid_argument", "cell_exists")
    assert [path.name for path in (project.root / "src/cells").iterdir()] == ["taken"]


async def test_add_cell_keeps_the_policy_as_written_and_follows_the_project(project):
    project.install("vitest")
    project.write(
        {
            "package.json": {"type": "module", "devDependencies": {"vitest": "*"}},
            "tsconfig.json": {"compilerOptions": {"module": "nodenext", "skipLibCheck": True}},
            "conform.toml": POLICY.encode(),
            "specmap.toml": SPECMAP,
        }
    )
    answer = await project.ask("codemod_add_cell", cell="gift-card", spec_uri=CART)
    assert project.text("conform.toml") == POLICY + 'gated = ["gift-card"]\r\n'
    assert "export function gift_card()" in project.text("src/cells/gift-card/api.ts")
    assert '"vitest"' in project.text("src/cells/gift-card/api.test.ts")
    (dangling,) = answer["notices"]
    assert CART in dangling
    assert '"./api.js"' in project.text("src/cells/gift-card/api.test.ts")


async def test_add_cell_leaves_nothing_when_its_test_cannot_pass(project):
    project.write({"conform.toml": POLICY.encode(), "package.json": {"type": "commonjs"}})
    answer = await project.refused("codemod_add_cell", cell="cart", spec_uri=CART)
    assert answer["reason"] == "rolled_back"
    assert '"type": "module"' in answer["message"]
    assert "import" in answer["output"][0]["stdout"]
    assert not (project.root / "src").exists()
    assert project.text("conform.toml") == POLICY


@pytest.mark.parametrize("module_type", ["module", "commonjs"])
async def test_add_cell_loses_nothing_that_is_saved_while_it_runs(project, module_type):
    meanwhile = "#!/bin/sh\necho '# Saved.' >> conform.toml; echo > src/saved.ts"
    project.write(
        {
            "conform.toml": "",
            "package.json": {"type": module_type},
            "node_modules/.bin/prettier": meanwhile,
        }
    )
    (project.root / "node_modules/.bin/prettier").chmod(0o755)
    answer = await project.call("codemod_add_cell", cell="cart", spec_uri=CART)
    assert answer["ok"] == (project.root / "src/cells").exists() == (module_type == "module")
    assert "# Saved." in project.text("conform.toml")
    assert (project.root / "src/saved.ts").exists()


async def test_add_cell_does_not_guess_the_layout_of_existing_code(project):
    project.write({"conform.toml": "", "src/a.ts": ""})
    answer = await project.refused("codemod_add_cell", cell="cart", spec_uri=CART)
    assert answer["reason"] == "no_cells_dir"


def debt(name, *wires, disposition="open"):
    return {
        "id": name,
        "severity": "P2",
        "title": "t",
        "disposition": disposition,
        "tripwires": wires,
    }


async def test_tripwire_in_a_subdirectory_of_a_repository(inline):
    def git(*arguments):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
        subprocess.run(
            ["git", *identity, *arguments], cwd=inline.root.parent, check=True, capture_output=True
        )

    async def fired(**arguments):
        answer = await inline.ask("tripwire", **arguments)
        return {each["id"]: [hit["path"] for hit in each["hits"]] for each in answer["fired"]}

    debts = registry(
        debt("deep", "touch:src/**/pay*.ts", "rev:anything"),
        debt("star", "Touch: *é.ts"),
        debt("fixed", "touch:**", disposition="Fixed"),
        debt("case", "touch:SRC/*", "touch:src"),
    )
    write_files(inline.root, {DEBTS: debts, "src/pay.ts": "1", "src/x/café.ts": "2"})
    assert (await inline.refused("tripwire"))["reason"] == "git_failed"
    git("init", "-b", "main")
    assert await fired() == {"deep": ["src/pay.ts"], "star": ["src/x/café.ts"]}
    git("add", "project")
    git("commit", "-m", "first")
    assert await fired() == {}

    git("checkout", "-b", "work")
    git("mv", "project/src/pay.ts", "project/src/moved.ts")
    git("commit", "-m", "second")
    write_files(inline.root, {"src/x/café.ts": "3"})
    assert await fired() == {"star": ["src/x/café.ts"]}
    assert await fired(base="main") == {"deep": ["src/pay.ts"], "star": ["src/x/café.ts"]}
    assert (await inline.refused("tripwire", base="absent"))["reason"] == "git_failed"
    write_files(inline.root, {DEBTS: registry(debt("bad", "touch:src/[a"))})
    assert "never closed" in (await inline.refused("tripwire"))["message"]


async def test_health(project):
    project.write(
        {
            "conform.toml": 'max_file_lines = 10\n[typescript]\nroots = ["."]',
            "specmap.toml": SPECMAP,
            "spec/SHOP.md": SPEC,
            "src/a.ts": "/** @example a */\nexport let a: any;\nexport let b = '@example';",
            "src/a.test.ts": "// @ts-expect-error -- why\nexport let t = a!;",
            "src/fixtures/skipped.ts": "let a: any;",
            **{f"lib/{lines}.ts": b"\n" * (lines - 1) for lines in (8, 9, 10, 11)},
        }
    )
    answer = await project.ask("health")
    assert project.json(answer["out"]) == answer["health"] == {
        "schema": 1,
        "collector": "typescript-ai-native health",
        "files_in_scope": 6,
        "file_length": {
            "budget": 10,
            "danger_floor": 9,
            "over_budget": [{"file": "lib/11.ts", "lines": 11}],
            "danger_band": [{"file": "lib/10.ts", "lines": 10}, {"file": "lib/9.ts", "lines": 9}],
        },
        "unsafe_census": {"reasoned": 1, "unreasoned": 2},
        "export_doc_examples": {"exports": 2, "with_examples": 1},
        "orphan_backlog": ["src/a.ts::a (src/a.ts:2)", "src/a.ts::b (src/a.ts:3)"],
    }  # fmt: skip
    project.write({"src/a.ts": "{"})
    assert (await project.ask("health"))["health"]["unparsed"][0]["file"] == "src/a.ts"


async def test_bench(project):
    assert (await project.refused("tcg_bench", corpus="corpus", report="r.json"))[
        "reason"
    ] == "no_cases"
    project.install("@types/node")
    case = {"file": "src/a.ts", "content_file": "wrong.txt"}
    project.write(
        NEW_PROJECT
        | {
            "src/a.ts": "export let a = 1;",
            "corpus/wrong.txt": "export let a: 1 = 2, b: 1 = 3;",
            "corpus/cases/1.json": {"name": "disk", "file": "src/a.ts"},
            "corpus/cases/2.json": {"name": "seeded", "expect_codes": [2322], **case},
            "corpus/cases/3.json": {"name": "mistaken", "expect_codes": [2304], **case},
        }
    )
    await project.ask("tcg_bench", corpus="corpus", report="out/r.json")
    report = project.json("out/r.json")
    assert [(each["agree"], each["got"]) for each in report["cases"]] == [
        (True, []),
        (True, [2322]),
        (False, [2322]),
    ]
    times = sorted(each["ms"] for each in report["cases"])
    assert [report["validate_p50_ms"], report["validate_p95_ms"]] == times[1:]
    assert report["agreement_pct"] == pytest.approx(200 / 3)
