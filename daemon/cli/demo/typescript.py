"""The scene of the `typescript` toolset: will this edit compile, and what will it break?"""

from .compiler import lend_compiler
from .stage import Stage

_BEFORE, _AFTER = "total(): number {", "total(discount: number): number {"


def play(stage: Stage) -> None:
    stage.title("TypeScript: the project's own compiler, kept warm")
    if not lend_compiler(stage, "project"):
        return
    with stage.attach("project", "lines") as client, stage.attach("project") as program:
        stage.say("The first call starts the compiler. Names do in place of columns.")
        if not stage.call(client, "tcg_type", file="src/receipt.ts", symbol="order.total"):
            return
        clock = program.ask("tcg_diagnostics")["clock"]

        stage.say(f"Would `{_AFTER}` compile? Ask before saving it.")
        edit = {"file": "src/order.ts", "old": _BEFORE, "new": _AFTER}
        stage.call(client, "tcg_diagnostics", edits=[edit])

        stage.say("Save it anyway. The very next call sees it, and the feed has the event.")
        stage.edit("project/src/order.ts", _BEFORE, _AFTER)
        stage.call(client, "changes", since=clock, subjects="typescript")

        stage.say("Find the callers, and mend them.")
        stage.call(client, "tcg_references", file="src/order.ts", symbol="total")
        stage.edit("project/src/receipt.ts", "order.total()", "order.total(0)")
        stage.call(client, "tcg_diagnostics")

        stage.say("Rename across files. A dry run shows that this name is taken.")
        rename = {"action": "rename", "symbol": "Order.total"}
        stage.call(client, "tcg_refactor", **rename, to="add")
        stage.say("With a free name, it writes every file or none.")
        stage.call(client, "tcg_refactor", **rename, to="price", apply=True)

        stage.say("The compiler also knows which calls are the standard's.")
        stage.call(client, "tcg_spec", file="src/receipt.ts", symbol="toSorted")
