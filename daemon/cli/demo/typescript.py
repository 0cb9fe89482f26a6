"""The scene of the `typescript` toolset: will this edit compile, and what will it break?"""

from ..client import Json
from .compiler import lend_compiler
from .stage import Stage

_BEFORE, _AFTER = "total(): number {", "total(discount: number): number {"


def play(stage: Stage) -> None:
    stage.title("TypeScript: the project's own compiler, kept warm")
    if not lend_compiler(stage, "project"):
        return
    with stage.attach("project") as client:
        stage.say("The first call starts the compiler. Names do in place of columns.")
        answer = stage.ask(client, "tcg_type", {"file": "src/receipt.ts", "symbol": "order.total"})
        if "display" not in answer:
            stage.show(answer["message"], style="red")
            return
        stage.show(answer["display"], answer["documentation"])
        clock = client.ask("tcg_diagnostics")["clock"]

        stage.say(f"Would `{_AFTER}` compile? Ask before saving it.")
        order = (stage.workspace / "project/src/order.ts").read_text("utf-8")
        unsaved = {"file": "src/order.ts", "content": order.replace(_BEFORE, _AFTER)}
        _show_errors(stage, stage.ask(client, "tcg_diagnostics", unsaved))

        stage.say("Save it anyway. The very next call sees it, and the feed has the event.")
        stage.edit("project/src/order.ts", _BEFORE, _AFTER)
        for event in stage.ask(client, "changes", {"since": clock})["events"]:
            stage.show(event["summary"], *event.get("diff", ()))

        stage.say("Find the callers, and mend them.")
        uses = stage.ask(client, "tcg_references", {"file": "src/order.ts", "symbol": "total"})
        stage.show(*(f"{use['file']}:{use['line']}  {use['text']}" for use in uses["references"]))
        stage.edit("project/src/receipt.ts", "order.total()", "order.total(0)")
        _show_errors(stage, stage.ask(client, "tcg_diagnostics"))

        stage.say("The compiler also knows which calls are the standard's.")
        answer = stage.ask(client, "tcg_spec", {"file": "src/receipt.ts", "symbol": "toSorted"})
        stage.show(answer["symbol"], answer.get("url") or _UNFETCHED)


_UNFETCHED = "With ECMA-262 fetched, this names its clause, first edition and test262 count."


def _show_errors(stage: Stage, answer: Json) -> None:
    for error in answer["diagnostics"]:
        place = f"{error['file']}:{error['line']}"
        stage.show(f"{place}  TS{error['code']} {error['message']}", style="red")
    if not answer["diagnostics"]:
        stage.show("no errors", style="green")
