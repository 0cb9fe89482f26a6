import json
from typing import Annotated, Any, Literal

import msgspec
import pytest
from groundwire.stores.base.limits import MAX_ANSWER_BYTES
from groundwire.stores.base.stamp import Stamp
from groundwire.stores.base.text import CONTINUES
from groundwire.tools.boundary import invoke
from groundwire.tools.call import Call
from groundwire.tools.declaration import Answer, Arguments, Red, tool
from groundwire.tools.json_form import paginate, size
from groundwire.tools.schemas import input_schema
from groundwire.tools.text.lines import line
from hypothesis import given
from hypothesis import strategies as st

STAMP = Stamp(subject="fixture", source="files", state="live", as_of="2026-01-01T00:00:00Z")


class Asked(Arguments):
    name: str = ""
    limit: Annotated[int, msgspec.Meta(ge=1, le=5000)] = 200
    loud: bool = False
    way: Literal["in", "out"] | None = None
    tags: list[str] = msgspec.field(default_factory=list)


class Given(Answer):
    value: Any


def as_text(answer, _):
    return [line(repr(answer.value))]


@tool("Echo", text=as_text)
async def echo(call: Call, arguments: Asked) -> Given:
    return Given(arguments)


def lister(source):
    @tool("List", text=as_text)
    async def items(call: Call, arguments: Asked) -> Given:
        call.cite(STAMP, len(source))
        return Given(call.page(source, arguments.limit))

    return items


def compact(answer):
    return len(json.dumps(answer, separators=(",", ":"), ensure_ascii=False).encode())


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ({"name": 262}, {"name": "262"}),
        ({"name": 7.1}, {"name": "7.1"}),
        ({"name": "a\ud800"}, {"name": "a?"}),
        ({"limit": "5"}, {"limit": 5}),
        ({"limit": 5.0}, {"limit": 5}),
        ({"limit": None}, {"limit": 200}),
        ({"loud": "True"}, {"loud": True}),
        ({"way": " OUT"}, {"way": "out"}),
        ({"tags": "one"}, {"tags": ["one"]}),
        ({"tags": '["a", 262]'}, {"tags": ["a", "262"]}),
    ],
)
async def test_arguments_are_read_as_meant(inline, typed, meant):
    assert meant.items() <= (await inline.ask(echo, **typed))["value"].items()


@pytest.mark.parametrize(
    ("typed", "reason", "words"),
    [
        ({"limt": 1}, "unknown_argument", "limit"),
        ({"limit": 0}, "invalid_argument", "limit"),
        ({"limit": "many"}, "invalid_argument", "limit"),
        ({"name": True}, "invalid_argument", "name"),
        ({"way": "sideways"}, "invalid_argument", "in, out"),
        ({"name": "x" * 1_000_000}, "argument_too_long", "2,000"),
        ({"\x1b[2J" * 9999: 1}, "unknown_argument", "\\u001b"),
        ({"cursor": "nonsense"}, "invalid_cursor", "next_cursor"),
    ],
)
async def test_bad_arguments_are_refused_briefly(inline, typed, reason, words):
    failure = await inline.refused(echo, **typed)
    assert (failure["ok"], failure["reason"]) == (False, reason)
    assert words in failure["message"]
    assert compact(failure) < 1000


def test_a_schema_is_flat():
    assert input_schema(echo)["properties"]["way"] == {"type": "string", "enum": ["in", "out"]}


@pytest.mark.parametrize("width", [1, 400, 50_000])
async def test_following_cursors_gives_every_item_once(inline, width):
    source = [f"{at}:" + "é" * width for at in range(450 if width < 1000 else 3)]
    items, arguments, text = lister(source), {}, ""
    while True:
        page = await inline.ask(items, **arguments)
        assert compact(page) <= MAX_ANSWER_BYTES
        assert page["freshness"][0]["subject"] == "fixture"
        text += "".join(item.removesuffix(CONTINUES) for item in page["value"])
        if "next_cursor" not in page:
            break
        arguments = {"cursor": page["next_cursor"]}
    assert text == "".join(source)


async def test_a_cursor_belongs_to_one_question_and_one_revision(inline):
    source = list(range(300))
    items = lister(source)
    cursor = (await inline.ask(items))["next_cursor"]
    assert (await inline.refused(items, cursor=cursor, name="x"))["reason"] == "invalid_cursor"
    source.append(0)
    assert (await inline.refused(items, cursor=cursor))["reason"] == "cursor_expired"


async def test_an_explicit_limit_is_honoured(inline):
    answer = await inline.ask(lister(["x" * 100] * 1000), limit=1000)
    assert (len(answer["value"]), "next_cursor" in answer) == (1000, False)


async def test_a_long_red_gate_is_cut_with_its_total(inline):
    @tool("Gate", text=as_text, writes=True)
    async def gate(call: Call, arguments: Asked) -> Given:
        return Red("red_gate", "It is red.", Given(["finding"] * 10_000))

    failure = await inline.refused(gate)
    assert compact(failure) <= MAX_ANSWER_BYTES
    assert (failure["reason"], failure["page"]["totals"]) == ("red_gate", {"value": 10_000})


async def test_a_gate_is_continued_without_running_again_and_its_later_pages_say_so(inline):
    findings, runs = [f"finding {at}" for at in range(6000)], []

    @tool("Gate", text=as_text, writes=True)
    async def gate(call: Call, arguments: Asked) -> Given:
        runs.append(call.cite(STAMP, 1))
        return Red("red_gate", "It is red.", Given(findings))

    pages = [await inline.refused(gate)]
    while "next_cursor" in pages[-1]:
        pages.append(await inline.refused(gate, cursor=pages[-1]["next_cursor"]))
    assert ([item for page in pages for item in page["value"]], len(runs)) == (findings, 1)
    assert [page["freshness"][0]["state"] for page in pages[:2]] == ["live", "stale"]
    forgotten = pages[0]["next_cursor"][:-10] + "0" * 10
    assert (await inline.refused(gate, cursor=forgotten))["reason"] == "cursor_expired"
    assert len(runs) == 1


async def test_remembered_work_is_done_again_for_another_revision(inline):
    source, done = [1], []

    @tool("Sum", text=as_text)
    async def total(call: Call, arguments: Asked) -> Given:
        async def work():
            done.append(call.cite(msgspec.structs.replace(STAMP, subject="other"), 1))
            return Given(sum(source))

        call.cite(STAMP, len(source))
        return await call.remember(arguments.name, work)

    first, again = await inline.ask(total), await inline.ask(total)
    source.append(2)
    assert (first, len(first["freshness"])) == (again, 2)
    assert ((await inline.ask(total))["value"], len(done)) == (3, 2)


async def test_a_bug_is_a_failure_and_not_a_crash(inline):
    @tool("Buggy", text=as_text)
    async def buggy(call: Call, arguments: Asked) -> Given:
        return Given(1 / 0)

    outcome = await invoke(buggy, Call(inline.runtime, inline.session), None)
    assert (outcome.failed, json.loads(outcome.text)["reason"]) == (True, "internal_error")


def long_strings(value):
    if isinstance(value, str):
        return [value.removesuffix(CONTINUES)] if "¶" in value else []
    children = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    )
    return [text for child in children for text in long_strings(child)]


TREES = st.recursive(
    st.integers(0, 9) | st.integers(200, 3000).map(lambda length: "¶" * length),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(st.sampled_from("abcde"), inner),
    max_leaves=25,
)


@given(st.dictionaries(st.sampled_from("wxyz"), TREES, min_size=1))
def test_pages_fit_and_lose_nothing(answer):
    pages = paginate(answer, 4000)
    assert max(map(size, pages)) <= 4000
    assert "".join(long_strings(pages)) == "".join(long_strings(answer))
