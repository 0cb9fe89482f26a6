"""`tcg_refactor`'s quick fixes and ordering of imports, on every compiler."""

from support.refactoring import saved

MODULES = {
    "package.json": '{"dependencies": {"oven": "1"}}',
    "node_modules/oven/package.json": '{"name": "oven", "version": "1.0.0", "types": "index.d.ts"}',
    "node_modules/oven/index.d.ts": "export declare function bake(): number;\n",
    "src/tax.ts": "export const tax = 1;\nexport const rate = 2;\nexport const round = 3;\n",
    "src/math.ts": "export const round = 4;\nexport const zero = 0;\n",
}


def test_missing_imports_are_added_and_choices_are_listed(project):
    text = "import { zero } from './math'\r\n\r\nexport const a = [zero, tax, rate, tax]\r\n"
    text += "export const b = [bake(), round, nowhere]\r\n"
    project.become({**MODULES, "src/till.ts": text})
    asked = {"action": "fix", "file": "src/till.ts"}
    answer = project.ask("tcg_refactor", **asked)
    assert len(answer["cleared_errors"]) == 4, answer
    several, none = answer["unfixed"]
    assert (several["line"], len(several["fixes"]), none["fixes"]) == (4, 2, [])
    (chosen,) = (fix["id"] for fix in several["fixes"] if "./tax" in fix["title"])
    assert project.refused("tcg_refactor", **asked, choose="f")["reason"] == "no_such_fix"
    assert project.ask("tcg_refactor", **asked, choose=chosen, apply=True)["applied"]
    (fixed,) = saved(project.root, ["src/till.ts"]).values()
    assert fixed.split("\r\n")[:3] == [
        "import { bake } from 'oven'",
        "import { zero } from './math'",
        "import { rate, round, tax } from './tax'",
    ]
    assert project.broken() == [("src/till.ts", 2304)]


def test_a_fix_can_be_held_to_one_line(project):
    text = "interface Till {\n\topen(): void;\n}\nexport class Desk implements Till {}\ntax;\n"
    project.become({**MODULES, "src/till.ts": text})
    project.ask("tcg_refactor", action="fix", file="src/till.ts", line=4, apply=True)
    assert "\topen(): void {" in (project.root / "src/till.ts").read_text()
    assert project.broken() == [("src/till.ts", 2304)]


def test_imports_are_sorted_merged_and_pruned(project):
    text = 'import { tax } from "./tax";\nimport { zero, round } from "./math";\n'
    text += 'import { rate } from "./tax";\n\nexport const a = tax + rate + zero;\n'
    project.become({**MODULES, "src/till.ts": text})
    asked = {"action": "organize_imports", "file": "src/till.ts", "apply": True}
    assert project.ask("tcg_refactor", **asked)["applied"]
    assert (project.root / "src/till.ts").read_text() == (
        'import { zero } from "./math";\nimport { rate, tax } from "./tax";\n\n'
        "export const a = tax + rate + zero;\n"
    )
    assert project.ask("tcg_refactor", **asked)["files"] == []
