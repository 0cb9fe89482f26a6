"""The prompts. Each scripts a few tool calls, written out with the arguments that they take."""

import json
from collections.abc import Mapping

from ...stores.base.refusal import Refusal
from ..declaration import Prompt, PromptArgument

Given = Mapping[str, str]

_ID = PromptArgument("id", "A clause's id, name or number", required=True)
_SPEC = PromptArgument("spec", "262 (the default) or 402")
_EDITION = PromptArgument("edition", "esYYYY, latest (the default), main, local or proposal-NAME")

_SWITCHES = ("search_steps", "include_cross_spec")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def _call(tool: str, given: Given, *names: str, **fixed: str) -> str:
    """What the user typed goes in as JSON, so that it stays an argument."""
    arguments: dict[str, object] = {name: given[name] for name in names if name in given}
    for name in set(_SWITCHES) & arguments.keys():
        if (truth := _TRUTH.get(given[name].lower())) is None:
            raise Refusal("invalid_argument", f"`{name}` is true or false.")
        arguments[name] = truth
    return f"`{tool}` with {json.dumps(arguments | fixed, ensure_ascii=False)}"


def _script(goal: str, *steps: str) -> str:
    numbered = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
    closing = "Rely on the answers, not on memory. If one is marked stale, say so."
    return f"{goal}\n\n{numbered}\n\n{closing}"


def _read_clause(given: Given) -> str:
    return f"Call {_call('clause_get', given, 'id', 'spec', 'edition')}."


def _explain_clause(given: Given) -> str:
    return _script(
        "Explain a clause to someone who writes JavaScript but seldom reads its specification.",
        _read_clause(given),
        "Read the subclauses and operations that its meaning rests on. `depth` adds callees.",
        "Say what it is for, then go through what it does, including each way that it can throw. "
        "Give a short example of any behaviour that may surprise.",
        "Cite the edition, the section number and the step labels.",
    )


def _compare_editions(given: Given) -> str:
    return _script(
        "Tell me how a clause differs between two editions.",
        f"Call {_call('spec_diff', given, 'id', 'spec', 'from', 'to')}.",
        "If it says that this is the clause's own text only, pass the clause as `under` too.",
        "Separate the changes that a program could observe from those of wording alone. Quote the "
        "former with their step labels, and show code that each one affects.",
    )


def _find_and_read(given: Given) -> str:
    tool = "spec_search" if "spec" in given else "spec_global_search"
    return _script(
        "Find what the specification says on a subject.",
        f"Call {_call(tool, given, 'query', 'spec', 'edition', 'search_steps')}.",
        "Choose the best hit by its title and snippet. If none fits, search again in other words.",
        "Read it with `clause_get`, passing its number as `id`, its spec and the same edition.",
        "Answer from that text, cite its section number, and name any other hit worth reading.",
    )


def _trace_crossrefs(given: Given) -> str:
    names = ("id", "spec", "edition", "direction", "include_cross_spec")
    return _script(
        "Show me what a clause depends on and what depends on it.",
        f"Call {_call('spec_crossrefs', given, *names)}. Follow the cursor to the end.",
        "Group the references by what they are for, and give the step at which each call is made.",
        "Read the most important with `clause_get`, and say what a change here would reach.",
    )


def _proposal_status(given: Given) -> str:
    return _script(
        "Tell me where a TC39 proposal stands.",
        f"Call {_call('proposal_list', given, 'stage', contains=given['query'])}.",
        f"If that finds none, call {_call('proposal_get', given, name=given['query'])}, and try "
        "its suggestions if it fails.",
        "Report the stage and what that means, the champions, the latest notes and the link.",
    )


def _test262_for_feature(given: Given) -> str:
    if not given.keys() & {"query", "esid"}:
        raise Refusal("invalid_argument", "test262-for-feature needs `query` or `esid`.")
    return _script(
        "Tell me how test262 covers a feature.",
        f"Call {_call('test262_search', given, 'query', 'esid')}.",
        "Read two or three typical tests with `test262_get`.",
        "Give the number of tests, their folders, and the features and flags that they need. "
        "Compare them with the clause's steps, from `clause_get`, and name any that seem untested.",
    )


def _cite_reproducibly(given: Given) -> str:
    return _script(
        "Write a citation of a clause that will lead to the same text in years to come.",
        _read_clause(given),
        f"Call {_call('spec_snapshots', given, 'spec', 'edition')} for the edition's whole commit.",
        "Give the specification, edition, section number, title and id, with that commit. "
        "An id that is not shown is `sec-` and the clause's name in lower case. "
        "`clause_get` takes the commit as `at`.",
        "If the source is marked edited or dirty, warn me that the commit lacks some of the text.",
    )


PROMPTS = [
    Prompt(
        name="explain-clause",
        title="Explain a clause",
        description="Read a clause and explain it in plain words.",
        arguments=[_ID, _SPEC, _EDITION],
        render=_explain_clause,
    ),
    Prompt(
        name="compare-editions",
        title="Compare editions",
        description="Say how a clause changed, and whether programs can tell.",
        arguments=[
            _ID,
            _SPEC,
            PromptArgument("from", "An edition or a commit; latest by default"),
            PromptArgument("to", "An edition or a commit; main by default"),
        ],
        render=_compare_editions,
    ),
    Prompt(
        name="find-and-read",
        title="Find and read",
        description="Search for a subject and answer from the best clause.",
        arguments=[
            PromptArgument("query", "A name, words or a question", required=True),
            PromptArgument("spec", "262 or 402; both by default"),
            _EDITION,
            PromptArgument("search_steps", "true to look for the query verbatim in steps"),
        ],
        render=_find_and_read,
    ),
    Prompt(
        name="trace-crossrefs",
        title="Trace cross-references",
        description="Map a clause's callers and callees.",
        arguments=[
            _ID,
            _SPEC,
            _EDITION,
            PromptArgument("direction", "in, out or both (the default)"),
            PromptArgument("include_cross_spec", "true to cross between 262 and 402"),
        ],
        render=_trace_crossrefs,
    ),
    Prompt(
        name="proposal-status",
        title="Proposal status",
        description="Give a proposal's stage, people and link.",
        arguments=[
            PromptArgument("query", "All or part of its name", required=True),
            PromptArgument("stage", "0, 1, 2, 2.7, 3, finished, active or inactive"),
        ],
        render=_proposal_status,
    ),
    Prompt(
        name="test262-for-feature",
        title="Tests for a feature",
        description="Survey the test262 tests of a feature or a clause. Give one argument or both.",
        arguments=[
            PromptArgument("query", "Words, or a feature's name"),
            PromptArgument("esid", "A clause's id or name"),
        ],
        render=_test262_for_feature,
    ),
    Prompt(
        name="cite-reproducibly",
        title="Cite a clause",
        description="Write a citation that names the commit.",
        arguments=[_ID, _SPEC, _EDITION],
        render=_cite_reproducibly,
    ),
]
