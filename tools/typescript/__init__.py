"""The `typescript` toolset: a project's own compiler as a warm oracle.

Invariants: only a call of one of these tools starts the compiler. Every answer that the compiler
had a part in carries its stamp, failures included.
"""

from ...stores.base.source import Source
from ...stores.compat.check import CompatCheck
from ...stores.typescript.refactor.writing import recover
from ...stores.typescript.store import Oracle
from ..call import Call
from ..declaration import Toolset
from .affected import tcg_affected
from .compat import tcg_compat
from .description import tcg_type
from .diagnostics import tcg_diagnostics
from .find import tcg_find
from .names import tcg_complete, tcg_scope
from .refactor import tcg_refactor
from .references import tcg_references
from .standard import tcg_spec
from .validate import tcg_validate


async def sources(call: Call) -> list[Source]:
    return [Oracle.of(call.runtime, call.session), CompatCheck.of(call.runtime, call.session)]


TOOLSET = Toolset(
    name="typescript",
    tools=[
        tcg_validate,
        tcg_diagnostics,
        tcg_find,
        tcg_type,
        tcg_complete,
        tcg_scope,
        tcg_references,
        tcg_affected,
        tcg_spec,
        tcg_refactor,
        tcg_compat,
    ],
    instructions=(
        "TypeScript: before saving, pass `edits` to tcg_validate (one file) or "
        "tcg_diagnostics (what breaks elsewhere). After saving, pass tcg_diagnostics its last "
        "`clock` as `since`, and ask tcg_affected which tests to run. Use tcg_find in place of "
        "grep, or of reading a whole file. Ask the others by `symbol` rather than `position`."
    ),
    sources=sources,
    resume=recover,
)
