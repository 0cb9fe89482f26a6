"""Ranges of versions, the data's own rules, and the names of features."""

import json
import subprocess

import msgspec
import pytest
from groundwire.stores.base.code_names import api_key, phrase_key
from groundwire.stores.base.refusal import Refusal
from groundwire.stores.compat import files, targets
from groundwire.stores.compat.libraries import declarations
from groundwire.stores.compat.lookup import Features
from groundwire.stores.compat.mirroring import Browsers
from groundwire.stores.compat.parser import parse_file
from groundwire.stores.compat.support import Support
from groundwire.stores.compat.versions import spans_of
from hypothesis import given
from hypothesis import strategies as st
from support import compat
from support.compat import feature, partial, statement
from support.toolchain import installed

CONTENTS = files.joined(
    [parse_file(name, text.encode()) for name, text in compat.files().items() if "/" in name]
)
BROWSERS = Browsers(CONTENTS.browsers)


def support_of(entry):
    (parsed,) = parse_file("x", json.dumps({"api": {"x": entry}}).encode()).features
    return Support(parsed, BROWSERS)


def test_ranges_agree_with_npms_own_semver():
    bounds = ["0", "0.10", "0.0.3", "18", "18.x", "v18.2", "18.2.1", "20.*.*", "*"]
    ranges = [sign + it for sign in ("", "=", ">", ">= ", "<", "<=", "^", "~") for it in bounds]
    ranges += ["16 - 18", "16.2 - 18.2.0", ">=14 <19", "^18.2 || >=20.1", "", "lts/*", ">=18, <20"]
    versions = [[a, b, c] for a in (0, 16, 18, 19, 20) for b in (0, 2, 3, 10) for c in (0, 1, 3)]
    script = """const [semver, ranges, versions] = process.argv.slice(1).map(JSON.parse);
        const { validRange, satisfies } = require(semver);
        console.log(JSON.stringify(ranges.map((range) => validRange(range) === null ? null :
          versions.filter((version) => satisfies(version.join("."), range)))))"""
    given_to_node = map(json.dumps, (str(installed("semver")), ranges, versions))
    expected = json.loads(subprocess.check_output(["node", "-e", script, *given_to_node]))

    def satisfying(text):
        spans = spans_of(text)
        if spans is None:
            return None
        return [it for it in versions if any(start <= tuple(it) < end for start, end in spans)]

    assert {it: satisfying(it) for it in ranges} == dict(zip(ranges, expected, strict=True))


@given(st.text(alphabet="0123456789.xX*^~<>=|- v,node²", max_size=24))
def test_any_text_is_a_range_or_is_none(text):
    assert all(start < end for start, end in spans_of(text) or ())
    named = targets.of_names([f"node {text}"])
    assert named is None or all(target.oldest > (0, 0, 0) for target in named.runtimes)


@given(st.recursive(st.none() | st.text(max_size=3), lambda inner: st.dictionaries(
    st.sampled_from(["api", "__compat", "support", "browsers", "x", ""]), inner
)))  # fmt: skip
def test_any_json_is_parsed_or_refused_by_its_files_name(value):
    try:
        contents = parse_file("api/x.json", json.dumps(value).encode())
    except Refusal as refusal:
        message = refusal.message
    else:
        message = "api/x.json"
        assert Features(contents.features).suggestions("x") is not None
    assert message.startswith("api/x.json")


@pytest.mark.parametrize(
    ("entry", "runtime", "since", "otherwise"),
    [
        (feature(None, "92"), "edge", "100", []),
        (feature(None, "1"), "edge", "79", []),
        (feature(None, "≤92"), "edge", "≤100", []),
        (feature(None, "134"), "edge", None, []),
        (feature(None, "preview"), "edge", None, []),
        (feature(None, statement("85", "98")), "edge", None, []),
        (feature(None, statement("85", "134")), "edge", "100", []),
        (feature(None, safari="14.1"), "safari_ios", "14.5", []),
        (feature(None, "92"), "webview_android", "92", []),
        (feature(None, statement("92", flags=[{"name": "f"}])), "chrome_android", None, ["92"]),
        (feature(None, statement("92", flags=[{"name": "f"}])), "webview_android", None, []),
        (feature(None, partial("92", None, "Only on Windows.")), "chrome_android", "92", []),
        (feature(None, partial("92", None, "Only on Windows.")), "edge", None, ["100"]),
        (feature(None, partial("92", None, "It never fires.")), "chrome_android", None, ["92"]),
    ],
)
def test_a_mirror_follows_its_upstream_by_engine(entry, runtime, since, otherwise):
    history = support_of(entry).history(runtime)
    assert (history.since, [it.since for it in history.otherwise]) == (since, otherwise)
    assert history.mirrors


@pytest.mark.parametrize(
    ("node", "versions", "expected"),
    [
        ("18.0.0", ">=18", None),
        ("18.0.0", ">=17.9", ("17.9", "missing", "18.0.0")),
        ("≤18", ">=16", ("16", "unknown", "≤18")),
        (None, ">=16", ("16", "unknown", None)),
        (False, ">=16", ("16", "missing", None)),
        ("preview", ">=16", ("16", "missing", "preview")),
        (statement("16.0.0", prefix="v8"), ">=16", ("16", "missing", None)),
        (statement("16.0.0", "22.0.0"), ">=16", ("22", "missing", None)),
        (statement("16.0.0", "22.0.0"), "^16 || ^20", None),
        (partial("16.0.0", None, "Slow."), ">=16", ("16", "partial", None)),
        (
            [statement("19.9.0"), statement("18.17.0", "19.0.0")],
            ">=18.17",
            ("19", "missing", "19.9.0"),
        ),
        ([statement("19.9.0"), statement("18.17.0", "19.0.0")], "^18.17 || >=20", None),
    ],
)
def test_every_version_of_a_target_must_have_it(node, versions, expected):
    found = support_of(feature(node)).shortfall(targets.of_range("node", versions))
    assert (found and msgspec.structs.astuple(found)[1:4]) == expected


def test_each_feature_is_found_by_the_name_that_it_is_given():
    features = Features(CONTENTS.features)
    assert [it.id for it in CONTENTS.features if features.find(features.name_of(it))[0] != it] == []


def test_ways_of_writing_one_name_have_one_key():
    written = ["Array.prototype.at", "`Array#at`", "Array.at(index)", "globalThis.Array.at()"]
    assert set(map(api_key, written)) == {"Array.at"}
    assert api_key("%TypedArray%.prototype[Symbol.iterator]") == "TypedArray.@@iterator"
    assert len({phrase_key(it) for it in ("for await...of", "For-Await-Of statement")}) == 1
    assert len({phrase_key(it) for it in ("??", "??=", "?.", "import", "import()", "...")}) == 6


def test_a_library_is_read_by_its_lines():
    text = """\
interface Map<K, V> extends Base, Other {
    /** get(key): V */
    get(key: K): V;
    [Symbol.iterator](): void;
}
declare namespace Intl {
    const Segmenter: {
        supportedLocalesOf(): string[];
    };
}
declare global {
    function fetch(): void;
}
"""
    assert dict(declarations(text)) == {
        "Map": ["Base", "Other"],
        **{name: [] for name in ("Map#get", "Map#@@iterator", "Intl", "Intl.Segmenter", "fetch")},
        "Intl.Segmenter.supportedLocalesOf": [],
    }
