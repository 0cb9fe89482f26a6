"""The scene of the `discipline` toolset: old debts pass, new ones fail, and code cites its spec."""

from .compiler import lend_compiler
from .stage import Stage

_TILL = "src/cells/till/index.ts"
_INSIDE = 'import { CENTS } from "../prices/list.ts";'


def play(stage: Stage) -> None:
    stage.title("Discipline: gates that keep a project safe to change")
    if not lend_compiler(stage, "cells"):
        return
    with stage.attach("cells", "lines") as client:
        stage.say("This project has one unchecked `!`. Accept it, so that only new ones fail.")
        if not stage.call(client, "conform_freeze"):
            return
        client.read("specmap_write", {})

        stage.say("The baseline counts findings, so moving that line is no new one.")
        stage.edit("cells/src/cells/prices/index.ts", "  return", "  item = item.trim();\n  return")
        stage.call(client, "conform_check")

        stage.say("Reaching past another cell's seam compiles, but the gate catches it.")
        stage.edit(f"cells/{_TILL}", "import {", f"{_INSIDE}\nimport {{")
        stage.call(client, "conform_check")

        stage.say("When a requirement is revised, the code that cites the old one is suspect.")
        stage.edit("cells/spec/SHOP.md", "r1`\n\nA total is", "r2`\n\nBefore tax, a total is")
        stage.call(client, "specmap_check")
        stage.call(client, "trace_explain", target="spec://shop/SHOP#totals")
