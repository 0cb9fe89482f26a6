"""`tcg_refactor`: rename, move, fix and organize imports, checked before anything is written."""

import difflib
import posixpath
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from ...stores.base.refusal import Refusal
from ...stores.base.text import clip
from ...stores.typescript.model import Position
from ...stores.typescript.refactor import planning
from ...stores.typescript.refactor.model import Move, Plan, Rewrite
from ...stores.typescript.refactor.refactoring import Objection, Outcome, refactor
from ...stores.typescript.store import Oracle
from ..call import Call
from ..declaration import Arguments, Red, about, tool
from ..text.lines import Lines
from .arguments import AtPlace, consulting, place_of
from .errors import reported
from .gaps import as_sentences
from .paths import file_in_root, path_in_root
from .refactor_answer import MENTION_KINDS, Changed, Refactored, refactored_lines

_MOST_MENTIONS = 100
_LONGEST_DIFF = 4000

_TAKES = {
    "rename": {"symbol", "line", "position", "to"},
    "move": {"to"},
    "fix": {"line", "choose"},
    "organize_imports": set[str](),
}
_OBJECTIONS: dict[Objection, str] = {
    "changed_meanwhile": "files have changed since the dry run. Repeat the call to apply this",
    "new_errors": "new errors would appear. `force` accepts them",
    "name_conflict": "the new name is taken. Choose another, or pass `force`",
    "incomplete": "some code could not be searched or checked. `force` accepts that",
}


class Refactor(Arguments, frozen=True, kw_only=True):
    action: Literal["rename", "move", "fix", "organize_imports"]
    file: str | None = None
    symbol: str | None = None
    line: Annotated[int, msgspec.Meta(ge=1)] | None = None
    position: str | Position | None = None
    to: str | None = None
    choose: Annotated[tuple[str, ...], about("Ids of fixes")] = ()
    apply: bool = False
    force: bool = False


def refactored_text(answer: Refactored, asked: Refactor) -> Lines:
    return refactored_lines(answer, was_to_apply=asked.apply)


@tool("Refactor", text=refactored_text, writes=True, destructive=True)
async def tcg_refactor(call: Call, arguments: Refactor) -> Refactored | Red[Refactored]:
    """Rename `symbol` or move `file` (or a folder) `to`, everywhere; add `file`'s missing imports
    and other quick fixes. A checked dry run unless `apply`."""
    _refuse_stray_arguments(arguments)
    with consulting(call) as oracle:
        outcome = await refactor(
            oracle,
            replace(arguments, apply=False, force=False),
            lambda: _plan(call, oracle, arguments),
            apply=arguments.apply,
            force=arguments.force,
            report=call.progress,
        )
    answer = _answer(outcome)
    if not arguments.apply or answer.refusal is None:
        return answer
    reason = outcome.barred.reason if outcome.barred else str(outcome.objection)
    return Red(reason, f"Not applied: {answer.refusal}", answer)


def _refuse_stray_arguments(asked: Refactor) -> None:
    takes = _TAKES[asked.action]
    for name in sorted(set[str]().union(*_TAKES.values()) - takes):
        if getattr(asked, name):
            raise Refusal("invalid_argument", f"`{name}` does not go with {asked.action}.")
    if "to" in takes and not asked.to:
        what = "name" if asked.action == "rename" else "path"
        raise Refusal("invalid_argument", f"Give the new {what} as `to`.")
    is_bare_name = asked.symbol is not None and asked.position is None
    if asked.file is None and not is_bare_name:
        raise Refusal("invalid_argument", "Give the argument `file`.")


async def _plan(call: Call, oracle: Oracle, asked: Refactor) -> Plan:
    file, to = asked.file or "", asked.to or ""
    match asked.action:
        case "rename":
            if asked.file is None:
                symbol = (asked.symbol or "").strip()
                place = await oracle.navigator.meaning(symbol, asked.line, checked=True)
            else:
                at = AtPlace(
                    file=file, symbol=asked.symbol, line=asked.line, position=asked.position
                )
                place = place_of(call, at)
            return await planning.plan_rename(
                oracle, place, to.strip(), call.remember, call.progress
            )
        case "move":
            return await planning.plan_move(oracle, _move(call, file, to), call.progress)
        case "fix":
            file = file_in_root(call, file)
            return await planning.plan_fixes(oracle, file, asked.line, asked.choose)
        case "organize_imports":
            return await planning.plan_import_order(oracle, file_in_root(call, file))


def _move(call: Call, file: str, to: str) -> Move:
    """As with `mv`, a file goes into a folder that is there, or that a slash says is one."""
    root = call.session.project()
    path, destination = path_in_root(call, file), path_in_root(call, to)
    if (root / path).is_file() and (to.endswith("/") or (root / destination).is_dir()):
        destination = posixpath.normpath(f"{destination}/{posixpath.basename(path)}")
    elif (
        (root / path).is_file()
        and "." in posixpath.basename(path)
        and "." not in posixpath.basename(destination)
    ):
        message = "`to` has no extension. Give one, or end it with a slash to name a folder."
        raise Refusal("invalid_argument", message)
    return Move(path, destination)


def _answer(outcome: Outcome) -> Refactored:
    plan, checked = outcome.plan, outcome.checked
    worked = plan.worked
    mentions = sorted(worked.mentions, key=lambda it: (MENTION_KINDS.index(it.kind), it.file))
    refusal = outcome.objection and f"{_OBJECTIONS[outcome.objection]}."
    shows_diff = plan.renamed is None and plan.move is None
    return Refactored(
        applied=outcome.is_applied,
        refusal=outcome.barred.message if outcome.barred else refusal,
        renamed=plan.renamed and f"{plan.renamed.kind} {plan.renamed.name}",
        moved=plan.move,
        files=[
            Changed(
                file=plan.destination(each.file) if outcome.is_applied else each.file,
                lines=each.lines,
                diff=_diff(each) if shows_diff else None,
            )
            for each in plan.rewrites
        ],
        fixed=[fix.title for fix in worked.made],
        unfixed=[replace(error, message=clip(error.message, 400)) for error in worked.open],
        checked=checked is not None,
        new_errors=reported(checked.difference.appeared if checked else ()),
        cleared_errors=reported(checked.difference.cleared if checked else ()),
        conflicts=worked.conflicts,
        mentions=mentions[:_MOST_MENTIONS],
        mentions_total=len(mentions),
        complete=not outcome.gaps,
        not_searched=as_sentences(worked.gaps),
        not_checked=as_sentences([*checked.blind, *checked.unchecked] if checked else ()),
    )


def _diff(rewrite: Rewrite) -> str:
    before, after = (
        it.text.replace("\r\n", "\n").split("\n") for it in (rewrite.before, rewrite.after)
    )
    lines = list(difflib.unified_diff(before, after, n=0, lineterm=""))[2:]
    return clip("\n".join(each for each in lines if not each.startswith("@@")), _LONGEST_DIFF)
