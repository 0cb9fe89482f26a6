"""Properties of the discipline's parsers and of its ratchet, on generated input."""

import contextlib
from collections import Counter

import pytest
from groundwire.stores.base.refusal import Refusal
from groundwire.stores.discipline.conform.ratchet import judge, parse_baseline
from groundwire.stores.discipline.conform.rules import Finding
from groundwire.stores.discipline.conform.sarif import parse_suppressions
from groundwire.stores.discipline.globs import compile_glob
from groundwire.stores.discipline.policy import (
    SpecmapPolicy,
    parse_conform_policy,
    parse_specmap_policy,
)
from groundwire.stores.discipline.specmap.dialect import NAMESPACE, DialectError
from groundwire.stores.discipline.specmap.markdown import markdown_passages
from groundwire.stores.discipline.specmap.units import document_of
from groundwire.stores.discipline.specmap.xmlspec import xml_passages
from hypothesis import given
from hypothesis import strategies as st


def soup(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=25).map("".join)


def spec(body):
    return f'<spec xmlns="{NAMESPACE}">{body}</spec>'


places = st.lists(
    st.tuples(st.sampled_from(["any_type", "#cells/a#1"]), st.integers(1, 30)), unique=True
)


@given(places, places)
def test_only_the_count_of_each_kind_decides_the_verdict(frozen, present):
    findings = [Finding("r", "f", line, "", f"r|f|{kind}#{line}", "") for kind, line in present]
    judged = judge(findings, frozenset(f"r|f|{kind}#{line}" for kind, line in frozen))
    before, after = (Counter(kind for kind, _ in each) for each in (frozen, present))
    assert (len(judged.new), len(judged.stale)) == (
        (after - before).total(),
        (before - after).total(),
    )
    assert sorted(judged.new + judged.baselined) == sorted(findings)


@given(
    soup(
        "\n",
        "\n\n",
        "# ",
        "## A {#a}",
        "{#",
        "}",
        "```",
        "- ",
        "@fact:b ",
        "##c",
        "`req r1`",
        "`req",
    )
)
def test_markdown_gives_the_same_units_with_any_line_ending(text):
    text = text.replace("\r", "")
    unix, windows, classic = (
        document_of("a.md", markdown_passages(each), SpecmapPolicy("n"))
        for each in (text.replace("\n", ending) for ending in ("\n", "\r\n", "\r"))
    )
    assert unix == windows == classic
    assert all(unit.anchor in text.split("\n")[unit.line - 1] for unit in unix.units)


def elements(children):
    tags = (
        "p, quote, item, td, tr, table, fence, title id='t', fact, fact id='f' status='a/b', "
        "A fact='true', a title='A', section title='S', list ordered='true', "
        "facts ordered='false', status stage='a' state='b', fence fact='f'"
    )
    wrap = lambda tag, inner: f"<{tag}>{''.join(inner)}</{tag.split()[0]}>"  # noqa: E731
    return st.builds(wrap, st.sampled_from(tags.split(", ")), st.lists(children, max_size=3))


@given(st.recursive(st.sampled_from(["", "text", "&amp;", "&x;", "<"]), elements, max_leaves=6))
def test_xml_is_read_or_refused(body):
    with contextlib.suppress(DialectError):
        assert all(passage.anchor in body for passage in xml_passages(spec(body)))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<!DOCTYPE a [<!ENTITY x "y">]>' + spec("<p>&x;</p>"), "DTD"),
        ("<spec/>", "needs `xmlns`"),
        (spec("<div/>"), "<div> is not allowed"),
        (spec("<p class='a'>x</p>"), "no attribute `class`"),
        (spec("<a title='A'/><p>x</p>"), "must come before"),
        (spec("<p>x<fact id='a'/></p>"), "either text or one fact"),
        (spec("<list ordered='true'/>"), "cannot be empty"),
        (spec("<a title='A'>" * 10_000), "nest 5 deep"),
    ],
)
def test_xml_outside_the_dialect_is_refused_with_the_cause(text, words):
    with pytest.raises(DialectError, match=words):
        xml_passages(text)


PARSERS = [
    parse_conform_policy,
    parse_specmap_policy,
    lambda data: parse_baseline("baseline", data),
    lambda data: parse_suppressions("report", data, "/root"),
]


@pytest.mark.parametrize("parse", PARSERS)
@given(
    soup(
        "\n",
        "[typescript]\n",
        "roots = ",
        "namespace = ",
        '"a"',
        "[",
        "]",
        "{",
        "}",
        '"runs":',
        '"\\u0000"',
    )
)
def test_a_document_is_read_or_refused(parse, text):
    try:
        assert parse(text.encode()) is not None
    except Refusal as refusal:
        assert refusal.reason == "bad_config"  # noqa: PT017


@pytest.mark.parametrize("parse", PARSERS)
@pytest.mark.parametrize("data", [b"a = " + b"[" * 100_000, b'{"a":' + b"[" * 100_000, b"\xff\xfe"])
def test_endless_nesting_and_binary_are_refused(parse, data):
    with pytest.raises(Refusal):
        parse(data)


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("src/*.ts", "src/a/b.ts", "lib/src/a.ts"),
        ("src/**/a.ts", "src/a.ts", "src/ba.ts"),
        ("**/a.ts", "x/y/a.ts", "a.tsx"),
        ("src/**", "src/a/b", "src"),
        ("[!a-c]?.ts", "dd.ts", "ad.ts"),
        ("[[]id].ts", "[id].ts", "i.ts"),
        ("{a,b}.ts", "{a,b}.ts", "a.ts"),
        ("*a" * 30 + "b", "a" * 30 + "b", "a" * 200),
    ],
)
def test_globs(pattern, matching, other):
    matches = compile_glob(pattern)
    assert matches(matching)
    assert not matches(other)


def test_broken_json_is_placed_by_its_line():
    with pytest.raises(Refusal, match=r"baseline: .*\(line 3\)"):
        parse_baseline("baseline", b'{\n"schema": 1,\n<<<<<<< ours\n')
