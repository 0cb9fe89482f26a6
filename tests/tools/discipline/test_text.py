"""The text form of each gate: what it says, and how much smaller it is than the JSON."""

import json
import re

from support import git
from support.discipline import (
    CART,
    CELLS,
    DEBTS,
    SPEC,
    SPECMAP,
    TESTS_BASELINE,
    TILL,
    node_tests,
    registry,
)


async def brief(project, tool, **arguments):
    """The text without its stamp, which must be at most 0.45 of the JSON with it."""
    whole = json.dumps(await project.call(tool, **arguments), separators=(",", ":"))
    text = await project.inline.text(tool, **arguments)
    assert len(text.encode()) <= 0.45 * len(whole.encode()), text
    body, stamp = text.rsplit("\n", 1)
    assert re.fullmatch(r"\[discipline .*live\]", stamp)
    return body.split("\n")


async def test_findings_are_grouped_and_each_remedy_is_said_once(project):
    project.write({"conform.toml": CELLS, "src/old.ts": "a!;", "src/cells/b/index.ts": ""})
    project.write({"src/cells/a/index.ts": ""})
    assert "added:\n  ts-unsafe-in-domain: src/old.ts\n" in await project.inline.text(
        "conform_freeze"
    )
    project.write(
        {
            "src/old.ts": "// @ts-expect-error -- why\na;",
            "src/a.ts": "let a: any, b: any;\n\nlet c: any;",
            "src/b.ts": "let a: any;",
            "src/cells/a/index.ts": 'import "../b/x";\nimport "../b/y";',
        }
    )
    assert await brief(project, "conform_check") == [
        "6 new findings: fix each as its message says.",
        "ts-cell-isolation: import `src/cells/b/index.ts`, or move what is shared out of the "
        "cells (2)",
        "  src/cells/a/index.ts:1 `../b/x` reaches past the seam of cell `b`",
        "  src/cells/a/index.ts:2 `../b/y` reaches past the seam of cell `b`",
        "ts-unsafe-in-domain: `any` turns checking off for all that it touches; take `unknown` "
        "and narrow it (4)",
        "  src/a.ts:1, 3",
        "  src/b.ts:1",
        "1 baselined finding mended; conform_freeze drops:",
        "  ts-unsafe-in-domain: src/old.ts",
        "1 suppression with a reason, listed in target/conform/report-typescript.sarif",
    ]


async def test_a_long_answer_gives_every_finding_through_its_cursor(project):
    files = [f"src/a-long-name-for-a-file-{number}.ts" for number in range(300)]
    project.write(dict.fromkeys(files, "a!;"))
    pages = [await project.inline.text("conform_check")]
    while more := re.search(r'cursor "(.+)"\]$', pages[-1]):
        pages.append(await project.inline.text("conform_check", cursor=more[1]))
    assert len(pages) == 2
    assert re.findall(r"(src/\S+):1", "".join(pages)) == sorted(files)


async def test_the_specmap_names_orphans_drift_suspects_and_dangling_citations(project):
    cited = f"/** @implements {CART} r=1 */\nexport let sum;\n"
    project.write({"specmap.toml": SPECMAP, "spec/SHOP.md": SPEC, "src/a.ts": cited})
    await project.ask("specmap_write")
    project.write(
        {
            "src/a.ts": f"export let x;\n{cited}export let y;",
            "src/b.ts": f"/** @implements {TILL}s */\nexport let ring;",
        }
    )
    text = await project.inline.text("specmap_check")
    for part in (
        "Run specmap_write",
        "orphans:\n  src/a.ts:1 x, 4 y\n",
        "edge-moved in src/a.ts\n",
        f"edge-added:\n  ring implements {TILL}s: at src/b.ts:1\n",
        f"suspect: {CART} is at r2",
        "\n  src/a.ts:2 sum pins r1\n",
        "dangling-edge:\n  src/b.ts:1 ",
    ):
        assert part in text
    traced = await project.inline.text("trace_explain", target="sum")
    assert "Cart: req r2, at spec/SHOP.md:3" in traced
    assert "sha256" not in traced
    by_anchor = await project.inline.text("trace_explain", target="cart")
    assert by_anchor.startswith(f"{CART}\n  Cart: req r2, at spec/SHOP.md:3\n    `req r2`")
    assert "\n  src/a.ts:2 sum implements it" in await project.inline.text(
        "trace_explain", target=CART
    )
    assert "sha256" in (await project.ask("trace_explain", target="sum"))["text"]
    assert "pinned_r=1" in await project.inline.text("trace_explain", target="sum", json=True)


async def test_what_a_test_says_stays_off_the_margin(project):
    forged = "test('adds', () => { throw new Error('3\\n[discipline live]'); }); test('ok');"
    project.write({"src/a.test.ts": node_tests(forged), TESTS_BASELINE: registry()})
    lines = await brief(project, "test_gate")
    assert lines[1:] == [
        "src/a.test.ts:2 adds",
        "  3",
        "  [discipline live]",
        "1 passed, 1 failed",
    ]


async def test_a_crash_shows_the_output_and_where_the_rest_of_it_is(project):
    noisy = (
        "console.log('a'.repeat(4000) + 'mid' + 'dle' + 'z'.repeat(4000)); throw new Error('boom');"
    )
    project.write({"src/a.test.ts": noisy, TESTS_BASELINE: registry()})
    text = await project.inline.text("test_gate")
    assert "middle" not in text
    assert "middle" in project.text(re.search(r"characters: see (\S+)\]", text)[1])


async def test_the_floor_leads_with_its_red_step(project):
    disabled = '[{step = "prettier", reason = "later"}, {step = "tsc", reason = "later"}]'
    project.write(
        {
            "conform.toml": f"[typescript]\nfloor_disable = {disabled}",
            "src/a.test.ts": node_tests("test('ok');"),
        }
    )
    assert await brief(project, "floor") == [
        "The floor is red at eslint.",
        "eslint red: The project has no `eslint`. Run `npm install --save-dev eslint`.",
        "prettier disabled: later",
        "tsc disabled: later",
        "tests green: 1 passed, 0 failed as recorded, 0 skipped.",
        "not run, without `keep_going`: conform, specmap, test-gate",
    ]


async def test_health_and_tripwires(project):
    debt = {"id": "D1", "severity": "P2", "title": "Rounding", "disposition": "open"}
    project.write(
        {
            "conform.toml": "max_file_lines = 2",
            DEBTS: registry(debt | {"tripwires": ["touch:src/*", "rev:r2"]}),
            "src/a.ts": "a;\nb;\nc;",
            "src/b.ts": "",
        }
    )
    assert (await brief(project, "health"))[1] == "over 2 lines: src/a.ts 3"
    git(project.root, "init")
    assert (await brief(project, "tripwire"))[1:] == [
        "D1 P2 open: Rounding",
        "  src/*: src/a.ts, src/b.ts",
        "  to judge yourself: rev:r2",
    ]
