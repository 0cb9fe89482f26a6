"""The scene of the `discipline` toolset: old debts pass, new ones fail, and code cites its spec."""

from ..client import Json
from .compiler import lend_compiler
from .stage import Stage

_TILL = "src/cells/till/index.ts"
_INSIDE = 'import { CENTS } from "../prices/list.ts";'


def play(stage: Stage) -> None:
    stage.title("Discipline: gates that keep a project safe to change")
    if not lend_compiler(stage, "cells"):
        return
    with stage.attach("cells") as client:
        stage.say("This project has one unchecked `!`. Accept it as the baseline.")
        answer = stage.ask(client, "conform_freeze")
        _show_verdict(stage, answer, *answer.get("added", ()))
        if not answer["ok"]:
            return
        client.ask("specmap_write")

        stage.say("The baseline counts findings, so moving that line is no new one.")
        stage.edit("cells/src/cells/prices/index.ts", "  return", "  item = item.trim();\n  return")
        _show_verdict(stage, stage.ask(client, "conform_check"))

        stage.say("Reaching past another cell's seam compiles, and is caught before it is saved.")
        till = (stage.workspace / "cells" / _TILL).read_text("utf-8")
        answer = stage.ask(client, "tcg_validate", {"file": _TILL, "content": f"{_INSIDE}\n{till}"})
        _show_verdict(stage, answer, *(each["message"] for each in answer["conform_findings"]))

        stage.say("When a requirement is revised, the code that cites the old one is suspect.")
        stage.edit("cells/spec/SHOP.md", "r1`\n\nA total is", "r2`\n\nBefore tax, a total is")
        _show_verdict(stage, stage.ask(client, "specmap_check"))
        traced = stage.ask(client, "trace_explain", {"target": "spec://shop/SHOP#totals"})
        stage.show(*traced["text"].splitlines())


def _show_verdict(stage: Stage, answer: Json, *details: str) -> None:
    stage.show(answer["message"], style="green" if answer["ok"] else "red")
    stage.show(*details)
