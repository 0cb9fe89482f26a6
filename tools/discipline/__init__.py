"""The discipline toolset: each gate of `stores.discipline` as a tool.

Invariant: a handler decides nothing. It calls the function that `groundwire ts` calls, and a red
report becomes a failure that keeps the whole report.
"""

from ..declaration import Toolset
from . import editing, gates, inspecting
from .projects import sources

#: Listed wherever there is TypeScript, since it is how a project gets the other toolset.
ADOPTION = Toolset(name="adoption", tools=[editing.init, editing.adopt])

TOOLSET = Toolset(
    name="discipline",
    tools=[
        gates.floor,
        gates.conform_check,
        editing.conform_freeze,
        gates.specmap_check,
        editing.specmap_write,
        inspecting.trace_explain,
        gates.test_gate,
        gates.tripwire,
        inspecting.health,
        gates.fast_loop,
        editing.codemod_add_cell,
        inspecting.tcg_bench,
    ],
    instructions=(
        "Quality gates: after each edit run conform_check (instant) and fast_loop on the cell; "
        "before finishing, floor. Start a cell with codemod_add_cell and import others only by "
        "their seam. Tag exports `@implements spec://…` (trace_explain shows the spec), then "
        "specmap_write. Fix new findings; conform_freeze only if the user accepts them."
    ),
    sources=sources,
)
