"""The `specs` toolset: ECMA-262, ECMA-402, test262, proposals and meeting notes.

Invariants: a handler reads an edition only through `editions`, which cites its stamp. Following the
sources fetches nothing, and parses nothing that is not loaded.
"""

from ...stores.base.source import Source
from ...stores.compat.store import CompatData
from ...stores.notes.store import Notes
from ...stores.proposals.store import Proposals
from ...stores.test262.suite import Suite
from ..call import Call
from ..declaration import Toolset
from . import (
    clauses,
    contents,
    crossrefs,
    diff,
    grammar,
    proposals,
    search,
    symbols,
    tables,
    test262,
    test262_run,
)
from .about import spec_about, spec_snapshots
from .completion import complete
from .editions import library
from .feature import feature_get
from .history import spec_history
from .notes import notes_search
from .prompts import PROMPTS
from .resources import RESOURCES
from .sdo_index import spec_sdo_index


async def sources(call: Call) -> list[Source]:
    documents = library(call, fetch=False)
    found = documents.sources()
    if suite := await Suite.at_hand(documents.locator):
        found.append(suite.source)
    if listed := await Proposals.at_hand(documents.locator):
        found.append(listed)
    if support := await CompatData.at_hand(documents.locator):
        found.append(support)
    if minutes := await Notes.at_hand(documents.locator):
        found.append(minutes)
    return found


TOOLSET = Toolset(
    name="specs",
    tools=[
        # Clauses
        clauses.clause_get,
        contents.clause_list,
        contents.clause_outline,
        # Search and diff
        search.spec_search,
        search.spec_global_search,
        diff.spec_diff,
        # References, grammar and tables
        crossrefs.spec_crossrefs,
        symbols.spec_symbol_resolve,
        symbols.spec_well_known_intrinsics,
        tables.spec_tables,
        grammar.spec_grammar,
        spec_sdo_index,
        # test262 and proposals
        test262.test262_search,
        test262.test262_get,
        test262_run.test262_run,
        proposals.proposal_list,
        proposals.proposal_get,
        notes_search,
        feature_get,
        # Sources
        spec_history,
        spec_about,
        spec_snapshots,
    ],
    instructions=(
        "Before stating what ECMA-262 or ECMA-402 says, read it, and cite its number and step "
        "labels. Name clauses to clause_get (ToNumber, Array.prototype.at, 7.1.4), or find them "
        "with spec_search. In every spec tool, `spec` is 262 (the default) or 402 (Intl), and "
        "`edition` is latest (the default: the newest yearly one), esYYYY, main (the draft), local "
        "(this project) or proposal-NAME. `limit: 0` gives only counts."
    ),
    prompts=PROMPTS,
    resources=RESOURCES,
    complete=complete,
    sources=sources,
)
