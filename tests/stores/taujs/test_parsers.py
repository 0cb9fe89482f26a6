"""Scrubbing, and the parsers on input that is nearly right or not right at all."""

import json

import pytest
from groundwire.stores.taujs.files.graph import Graph, parse_graph
from groundwire.stores.taujs.files.records import (
    Episode,
    LogLine,
    Marker,
    Observations,
    Unreadable,
    parse_marker,
    parse_observations,
)
from groundwire.stores.taujs.files.ring import RingParser
from groundwire.stores.taujs.privacy.scrub import scrub_text
from groundwire.stores.taujs.queries.compare import Declarations, compare, parse_declarations
from groundwire.stores.taujs.queries.matching import match
from groundwire.stores.taujs.queries.stacks import parse_stack
from hypothesis import given
from hypothesis import strategies as st
from support.taujs import graph

AT = "2026-01-01T00:00:00.000Z"
COMMON = {"requestId": "r", "bootId": "b", "at": AT}
EPISODE = COMMON | {
    "outcome": "complete",
    "url": {"pathname": "/", "queryKeys": ["q"]},
    "serviceCalls": [{"service": "s", "method": "m", "ms": 1, "ok": True, "startMs": 0}],
    "deferredData": [{"key": "k", "outcome": "failed", "ms": 1}],
    "client": {"hydrated": True},
}
LINE = COMMON | {"level": "warn", "msg": "m", "meta": {"a": ["b"]}}
MARKER = {"bootId": "b", "pid": 1, "startedAt": AT, "token": "t"}
EDGE = {"service": "s", "method": "m", "count": 1, "lastObservedAt": AT, "routes": []}
OBSERVATIONS = {"schemaVersion": 2, "bootId": "b", "updatedAt": AT, "edges": [EDGE]}
GRAPH = graph(generation="D", at=AT)

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=4,
)


@st.composite
def mutated(draw, value):
    """A JSON value with one part, at any depth, replaced or removed."""
    if not isinstance(value, dict | list) or not value or draw(st.integers(0, 9)) == 0:
        return draw(json_values)
    changed = value.copy()
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    if draw(st.integers(0, 4)) == 0:
        del changed[key]
    else:
        changed[key] = draw(mutated(value[key]))
    return changed


def damaged(value):
    whole = json.dumps(value).encode()
    spliced = st.builds(
        lambda at, junk: whole[:at] + junk + whole[at + 1 :],
        st.integers(0, len(whole)),
        st.binary(max_size=3),
    )
    return mutated(value).map(lambda changed: json.dumps(changed).encode()) | spliced


@given(damaged(GRAPH))
def test_a_damaged_graph_is_usable_or_unreadable(data):
    parsed, declared = parse_graph(data), parse_declarations(data)
    if isinstance(parsed, Graph):
        assert sum(map(len, parsed.by_id.values())) == len(parsed.document.routes)
        assert all(parsed.edges_by_service.values())
    if isinstance(declared, Declarations):
        assert not compare(declared, declared).rows
        sound = parse_declarations(json.dumps(GRAPH).encode())
        assert compare(declared, sound).summary.added == compare(sound, declared).summary.removed


@given(damaged(MARKER), damaged(OBSERVATIONS))
def test_a_damaged_marker_or_observations_is_a_value(marker, observations):
    assert isinstance(parse_marker(marker), Marker | Unreadable)
    assert isinstance(parse_observations(observations), Observations | Unreadable)


@pytest.mark.parametrize(("kind", "sound"), [(Episode, EPISODE), (LogLine, LINE)])
@given(data=st.data())
def test_reparsing_only_new_lines_equals_parsing_them_all(kind, sound, data):
    pool = [json.dumps(sound).encode(), *data.draw(st.lists(damaged(sound), max_size=4))]
    parser = RingParser(kind)
    for _ in range(3):
        text = b"\n".join(data.draw(st.lists(st.sampled_from(pool), max_size=6)))
        ring, fresh = parser(text), RingParser(kind)(text)
        assert (ring.boots, ring.malformed) == (fresh.boots, fresh.malformed)
        lines = [line for line in text.split(b"\n") if line.strip()]
        assert sum(map(len, ring.boots.values())) + ring.malformed == len(lines)


def test_deep_nesting_is_cut_or_counted():
    def nested(depth):
        return json.dumps(LINE).replace('["b"]', "[" * depth + "]" * depth).encode()

    assert "[depth]" in str(RingParser(LogLine)(nested(150)).boots["b"][0].meta)
    assert RingParser(LogLine)(nested(100_000)).malformed == 1


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        ("/a?x=1&y=2", "/a?x=[redacted]&y=[redacted]"),
        ("/a?q=two words&flag", "/a?q=[redacted]&flag"),
        ("GET http://h/a?x=1 failed", "GET http://h/a?x=[redacted] failed"),
        ("/a?next=/b?c=d#e=f", "/a?next=[redacted]"),
        ("/a#token=1", "/a#token=[redacted]"),
        ("x=1&y=2", "x=[redacted]&y=[redacted]"),
        ("/a?x=1&y", "/a?x=[redacted]&y"),
        ("/a?x=", "/a?x="),
        ("/to/%2Fa%3Fx%3D1%26y%3D2", "/to/%2Fa%3F[redacted]"),
        ("E\n    at f (/a.ts?t=9:3:4)", "E\n    at f (/a.ts?t=[redacted]:3:4)"),
        ("/a?time=12:30:45", "/a?time=[redacted]"),
        ("Is x = 1? Then a ??= b && c == d", "Is x = 1? Then a ??= b && c == d"),
        ("/user/:id?", "/user/:id?"),
        ("/n/:id(^(?=1).+)", "/n/:id(^(?=1).+)"),
    ],
)
def test_query_values(text, scrubbed):
    assert scrub_text(text) == scrubbed


words = st.text("ab/.: -\n", max_size=12)


@given(words, st.lists(st.text("abc[]_", max_size=4), min_size=1, max_size=3), st.integers(0, 60))
def test_no_part_of_a_value_survives_wherever_a_url_is_cut(before, keys, cut):
    url = f"{before}/p?" + "&".join(f"{key}=ZZ%2FZZ" for key in keys)
    assert "Z" not in scrub_text(url[:cut])


@given(st.text("a?&#= \n/\x1b\u202e", max_size=30), st.sampled_from(["", "x" * 480]))
def test_scrubbing_twice_changes_nothing(text, padding):
    once = scrub_text(padding + text)
    assert scrub_text(once) == once


STACK = (
    "Error: e\n    at get (/app/a.ts:123:45)\n    at /app/b.ts:678:90\n    at async z (/c.ts:1:2)"
)


def test_a_stack_cut_anywhere_never_gives_a_wrong_line():
    truth = [(frame.path, frame.line, frame.column) for frame in parse_stack(STACK)]
    assert len(truth) == 3
    for end in range(len(STACK)):
        for frame in parse_stack(STACK[:end].rjust(200, "x")):
            assert frame.line is None or (frame.path, frame.line, frame.column) in truth


paths = st.text("/:*?().-a1%", max_size=10)


@given(paths, st.lists(paths, max_size=4))
def test_any_url_can_be_matched_against_any_paths(url, declared):
    assert {found.path for found in match(url, declared)} <= set(declared)
