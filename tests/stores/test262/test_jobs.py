import contextlib

import pytest
from groundwire.stores.base.refusal import Refusal
from groundwire.stores.test262.index import Index, Search
from groundwire.stores.test262.layout import LAYOUT, export
from groundwire.stores.vendor.index import database, jobs, scan
from hypothesis import given, settings
from hypothesis import strategies as st
from support.suites import TEST262, script, write

SEARCHES = [
    Search(path="test"),
    Search(path="test/a", text="red"),
    Search(text="green"),
    Search(tags=(("feature", "blue"),)),
]
PATHS = st.builds("test/{}/{}.js".format, st.sampled_from(["a", "a/b", "ab"]), st.integers(0, 9))
COLOURS = st.sampled_from(["red", "green", "blue", None])


def answers(file):
    with contextlib.closing(Index(file)) as index:
        found = [index.search(search, 0, 100) for search in SEARCHES]
    return [(each.entries, each.total) for each in found]


@settings(max_examples=25)
@given(st.lists(st.dictionaries(PATHS, COLOURS, max_size=6), max_size=6), st.sampled_from([2, 99]))
def test_an_updated_index_answers_as_a_fresh_one(tmp_path_factory, saves, spacing):
    root = tmp_path_factory.mktemp("checkout")
    write(root, {"test/z.js": script("description: green")})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "_SPACING", spacing)
        jobs.index_checkout(LAYOUT, root / "updated", root, ["test"], None)
        for save in saves:
            for path, colour in save.items():
                write(root, {path: script(f"description: {colour}\nfeatures: [{colour}]")})
                if colour is None:
                    (root / path).unlink()
            jobs.index_checkout(LAYOUT, root / "updated", root, list(save), None)
    jobs.index_checkout(LAYOUT, root / "fresh", root, ["test"], None)
    assert answers(root / "updated") == answers(root / "fresh")


def test_only_changed_files_are_read_again(tmp_path, monkeypatch):
    write(tmp_path, TEST262)
    monkeypatch.setattr(scan, "is_racy", lambda *_: False)
    first = jobs.index_checkout(LAYOUT, tmp_path / "index", tmp_path, ["test"], None)
    read, read_file = [], scan.read_file
    monkeypatch.setattr(scan, "read_file", lambda path: read.append(path) or read_file(path))
    edited = "test/language/nullish.js"
    write(tmp_path, {edited: script("description: edited")})

    assert jobs.survey(LAYOUT, tmp_path / "index", tmp_path) == [edited]
    second = jobs.index_checkout(LAYOUT, tmp_path / "index", tmp_path, ["test"], None)

    assert read == [f"{tmp_path}/{edited}"]
    assert second.changes.modified == (edited,)
    assert second.after.generation != first.after.generation


def test_a_lost_index_is_built_whole_whatever_was_saved(tmp_path):
    write(tmp_path, TEST262)
    update = jobs.index_checkout(LAYOUT, tmp_path / "index", tmp_path, ["test/language"], None)
    assert update.after.count == 8


def test_an_export_answers_as_its_checkout(tmp_path):
    write(tmp_path, TEST262)
    data = export(tmp_path, "c0ffee")
    write(tmp_path, {"export.json": data})

    update = jobs.index_export(LAYOUT, tmp_path / "imported", tmp_path / "export.json")

    jobs.index_checkout(LAYOUT, tmp_path / "built", tmp_path, ["test"], None)
    assert answers(tmp_path / "imported") == answers(tmp_path / "built")
    assert (update.after.commit, len(LAYOUT.exported(data).entries)) == ("c0ffee", 8)


@pytest.mark.parametrize("data", [b"<html>", b"", b'{"version": 1, "tests": []}', b'"\xff'])
def test_a_bad_export_is_refused(data):
    with pytest.raises(Refusal, match="groundwire export"):
        LAYOUT.exported(data)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    root = tmp_path_factory.mktemp("suite")
    write(root, TEST262)
    jobs.index_checkout(LAYOUT, root / "index", root, ["test"], None)
    with contextlib.closing(Index(root / "index")) as opened:
        yield opened


SYNTAX = st.sampled_from([*'"*^:(){}+-_§İ\0\ud800 ', " OR ", "NOT", "NEAR(", "path:", "sets"])
TYPED = st.lists(SYNTAX, max_size=8).map("".join)


@given(TYPED, TYPED, TYPED, TYPED)
def test_nothing_typed_is_query_syntax(index, text, esid, feature, path):
    assert index.search(Search(text=f"{text} sets"), 0, 9).total <= 1
    search = Search(
        text=text, esids=(esid,), esid_prefix=esid, tags=(("feature", feature),), path=path
    )
    assert index.search(search, 0, 9).total == 0
