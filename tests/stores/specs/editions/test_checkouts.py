"""A checkout is fresh after every kind of save, and says what happened to it."""

import gc
import os
import shutil
import weakref

import anyio
import pytest
from groundwire.stores.base.refusal import Refusal
from groundwire.stores.specs.editions import document
from groundwire.stores.specs.editions.library import Library
from support import git, write
from support.ecmarkup import TOY, parsed
from support.inline import open_inline
from support.sources import edit, first_step, stamp, until, wrap_git
from support.upstream import clause, language, method

CHECKED = "If _argument_ is a Symbol"


@pytest.fixture
def main(small_upstream, sandbox):
    return small_upstream.clone("ecma262", sandbox.vendor / "ecma262-main")


def in_place(spec):
    edit(spec, CHECKED, "If _argument_ is anything else")


def renamed_over(spec):
    spec.with_name("new").write_text(spec.read_text().replace(CHECKED, "If it is"))
    spec.with_name("new").replace(spec)


def keeping_size_and_mtime(spec):
    before = spec.stat()
    edit(spec, "a Symbol", "a BigInt")
    os.utime(spec, ns=(before.st_atime_ns, before.st_mtime_ns))


def folder_recreated(spec):
    text = spec.read_text()
    shutil.copytree(spec.parent, spec.parent.with_name("copy"))
    shutil.rmtree(spec.parent)
    spec.parent.with_name("copy").rename(spec.parent)
    spec.write_text(text.replace(CHECKED, "If it is"))


@pytest.mark.parametrize("save", [in_place, renamed_over, keeping_size_and_mtime, folder_recreated])
async def test_the_next_call_sees_a_save(sandbox, main, save):
    async with open_inline(sandbox, watching=False) as inline:
        text, clean = await first_step(inline, edition="main")
        assert (CHECKED in text, clean["dirty"]) == (True, False)
        assert clean["as_of"] == "2022-01-05T12:00:00Z"
        save(main / "spec.html")
        text, edited = await first_step(inline, edition="main")
        assert (CHECKED in text, edited["dirty"], edited["state"]) == (False, True, "live")
        assert edited["revision"] == clean["revision"]
        assert edited["as_of"] > clean["as_of"]


async def test_a_save_runs_no_git_and_the_stamp_follows_commits(inline, sandbox, main):
    log = wrap_git(sandbox)
    first = await stamp(inline, edition="main")
    assert log.read_text()
    log.write_text("")
    in_place(main / "spec.html")
    git(main, "add", "--all")
    assert (await stamp(inline, edition="main"))["dirty"] is True
    assert log.read_text() == ""

    git(main, "commit", "--all", "-m", "Edit")
    second = await stamp(inline, edition="main")
    assert (second["revision"], second["dirty"]) == (git(main, "rev-parse", "HEAD")[:12], False)
    git(main, "checkout", "--quiet", "HEAD~1")
    assert await stamp(inline, edition="main") == first


async def test_crlf_from_git_and_other_files_are_not_dirty(inline, main):
    git(main, "config", "core.autocrlf", "true")
    (main / "spec.html").unlink()
    git(main, "checkout", "spec.html")
    assert b"\r\n" in (main / "spec.html").read_bytes()
    write(main, {"README.md": "Edited."})
    assert (await stamp(inline, edition="main"))["dirty"] is False


async def test_a_repository_around_the_vendor_folder_gives_no_revision(inline, sandbox):
    write(sandbox.vendor / "ecma262-main", {"spec.html": language()})
    git(sandbox.home, "init", "--quiet")
    git(sandbox.home, "commit", "--allow-empty", "-m", "Dotfiles")
    assert "revision" not in await stamp(inline, edition="main")


async def test_an_edit_to_an_imported_file_is_seen(inline, sandbox, small_upstream):
    folder = small_upstream.clone("ecma402", sandbox.vendor / "ecma402-main")
    asked = {"id": "CompareStrings", "spec": 402, "edition": "main"}
    await first_step(inline, **asked)
    edit(folder / "spec/collator.html", "Let _n_", "Let _m_")
    text, found = await first_step(inline, **asked)
    assert (text.startswith("Let _m_"), found["dirty"]) == (True, True)


async def test_an_import_cannot_lead_out_of_the_checkout(inline, sandbox):
    write(sandbox.folder, {"secret.html": clause("sec-secret", "Secret")})
    write(sandbox.project, {"spec.html": language('<emu-import href="link.html"></emu-import>')})
    (sandbox.project / "link.html").symlink_to(sandbox.folder / "secret.html")
    answer = await inline.refused("clause_get", id="sec-secret", edition="local")
    assert (answer["reason"], "outside" in answer["message"]) == ("bad_source", True)


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda spec: spec.write_text(spec.read_text()[:500]), "spec.html:"),
        (lambda spec: spec.write_text(""), "spec.html:1"),
        (lambda spec: edit(spec, "</emu-clause>", ""), "spec.html:6"),
        (lambda spec: spec.unlink(), "no ecmarkup source"),
    ],
)
async def test_a_bad_save_is_stale_until_the_next_good_one(inline, main, damage, reason):
    good = (main / "spec.html").read_text()
    await stamp(inline, edition="main")
    damage(main / "spec.html")
    text, found = await first_step(inline, edition="main")
    assert (CHECKED in text, found["state"]) == (True, "stale")
    assert reason in found["reason"]

    (main / "spec.html").write_text(good.replace(CHECKED, "If it is"))
    text, found = await first_step(inline, edition="main")
    assert (text.startswith("If it is"), found["state"]) == (True, "live")


async def test_a_flaw_that_is_committed_is_overlooked_and_a_new_one_is_not(inline, main):
    edit(main / "spec.html", "</emu-clause>", "</emu-clause></emu-clause>")
    answer = await inline.refused("clause_get", id="1", edition="main")
    assert (answer["reason"], answer["file"]) == ("bad_source", "spec.html")
    git(main, "commit", "--all", "-m", "Close twice")
    assert (await stamp(inline, edition="main"))["state"] == "live"
    edit(main / "spec.html", "<h1>Arrays", "<emu-clause id=open><h1>Arrays")
    assert (await stamp(inline, edition="main"))["state"] == "stale"


async def test_several_workers_parse_as_one_does_and_refuse_alike(tmp_path, monkeypatch):
    async def parse(files):
        read = document.reading({path: text.encode() for path, text in files.items()})
        return await document.parse_anywhere(tmp_path, "spec.html", read, None)

    monkeypatch.setattr(document, "INLINE_BUDGET", 0)
    monkeypatch.setattr(document, "_BYTES_PER_WORKER", 100)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    assert (await parse(TOY)).encode() == parsed(TOY).encode()
    too_deep = "".join(f"<emu-clause id={name}>{'<div>' * 300}</emu-clause>" for name in "ab")
    with pytest.raises(Refusal, match="nested deeper"):
        await parse({"spec.html": too_deep})


async def test_a_new_process_starts_from_the_cache_and_never_trusts_it(sandbox, main, monkeypatch):
    async def ask():
        async with open_inline(sandbox) as inline:
            return await first_step(inline, edition="main")

    jobs = []
    run = document.Worker.run
    monkeypatch.setattr(document.Worker, "run", lambda *job: jobs.append(job) or run(*job))
    monkeypatch.setattr(document, "INLINE_BUDGET", 400)
    first = await ask()
    assert (await ask(), len(jobs)) == (first, 1)

    keeping_size_and_mtime(main / "spec.html")
    assert "a BigInt" in (await ask())[0]
    assert len(jobs) == 1

    for path in (sandbox.home / "cache/specs").iterdir():
        path.write_bytes(path.read_bytes().replace(b"BigInt", b"Number"))
    assert "a BigInt" in (await ask())[0]
    assert len(jobs) == 2

    (main / "spec.html").write_text("<emu-clause")
    text, found = await ask()
    assert ("a BigInt" in text, found["state"]) == (True, "stale")


async def test_a_new_process_runs_no_git_for_a_checkout_that_is_as_it_was(sandbox, main):
    log = wrap_git(sandbox)

    async def is_vouched_for():
        log.write_text("")
        async with open_inline(sandbox) as inline:
            found = await stamp(inline, edition="main")
            assert (await inline.ask("spec_about"))["freshness"] == [found]
        return not log.read_text() and found

    before = await until(is_vouched_for)
    git(main, "commit", "--allow-empty", "-m", "Nothing")
    assert (await until(is_vouched_for))["revision"] != before["revision"]
    keeping_size_and_mtime(main / "spec.html")
    assert (await until(is_vouched_for))["dirty"] is True


async def test_a_cache_that_cannot_be_written_costs_only_time(inline, sandbox, main):
    (sandbox.home / "cache").write_text("in the way")
    assert (await stamp(inline, edition="main"))["state"] == "live"
    assert (await inline.ask("spec_about"))["snapshots"][0]["present"]


async def test_callers_who_evict_each_other_are_all_answered(sandbox):
    names = [f"es20{year}" for year in range(20, 25)]
    for name in names:
        write(sandbox.vendor / f"ecma262-{name}", {"spec.html": language(method(name))})
    sandbox.env["GROUNDWIRE_MAX_EDITIONS"] = "1"
    async with open_inline(sandbox) as inline:
        snapshots = weakref.WeakSet()

        async def read(name):
            for _ in range(3):
                opened = await Library(inline.runtime, inline.session).open("262", name)
                assert f"sec-array.prototype.{name}" in opened.snapshot.by_id
                snapshots.add(opened.snapshot)

        async def one_is_left():
            gc.collect()
            return len(snapshots) == 1

        async with anyio.create_task_group() as tasks:
            for name in names * 2:
                tasks.start_soon(read, name)
        await until(one_is_left)


class Feed:
    def __init__(self, inline):
        self.inline, self.clock = inline, None

    async def __call__(self, **arguments):
        answer = await self.inline.ask("changes", since=self.clock, **arguments)
        self.clock, self.events = answer["clock"], answer["events"]
        return [(event["subject"], event["kind"]) for event in self.events]


async def test_the_feed_speaks_of_clauses_once_an_edition_is_loaded(sandbox, main):
    async with open_inline(sandbox, watching=False) as inline:
        news, spec = Feed(inline), main / "spec.html"
        assert await news() == []
        edit(spec, "small language", "tiny language")
        assert await news() == [("262/main", "files_changed")]
        assert news.events[0]["details"]["files"] == ["spec.html"]
        assert not (sandbox.home / "cache").exists()

        await stamp(inline, edition="main")
        assert await news() == []
        in_place(spec)
        edit(spec, "sec-array.prototype.join", "sec-join")
        assert await news() == [("262/main", "clauses_changed")]
        assert news.events[0]["details"] == {
            "modified": ["sec-tonumber"],
            "added": ["sec-join"],
            "removed": ["sec-array.prototype.join"],
        }
        assert [line[:22] for line in news.events[0]["diff"]] == [
            "- 1. If _argument_ is ",
            "+ 1. If _argument_ is ",
        ]

        edit(spec, "</emu-clause>", "<!--</emu-clause>-->")
        assert await news() == [("262/main", "parse_failed")]
        assert news.events[0]["details"] == {"file": "spec.html", "line": 6}
        edit(spec, "<!--</emu-clause>-->", "</emu-clause>")
        assert await news() == [("262/main", "parse_recovered")]
        git(main, "commit", "--all", "-m", "Edit")
        assert await news() == [("262/main", "revision_changed")]
        shutil.rmtree(main)
        assert await news() == [("262/main", "checkout_removed")]


async def test_the_feed_follows_imports_new_checkouts_and_only_its_own_project(
    inline, sandbox, small_upstream
):
    news = Feed(inline)
    await news()
    folder = small_upstream.clone("ecma402", sandbox.vendor / "ecma402-es2025", "es2025")
    assert await news() == [("402/es2025", "checkout_added")]
    edit(folder / "spec/scope.html", "small", "tiny")
    assert await news() == [("402/es2025", "files_changed")]

    write(sandbox.project, {"spec.emu": language()})
    assert await news() == [("local", "files_changed")]
    clock = news.clock
    edit(sandbox.project / "spec.emu", "small", "tiny")
    assert await news() == [("local", "files_changed")]
    inline.root = sandbox.folder / "other"
    inline.root.mkdir()
    assert (await inline.ask("changes", since=clock))["events"] == []


async def test_a_waiting_host_hears_of_a_save_without_asking(inline, main):
    news = Feed(inline)
    await stamp(inline, edition="main")
    await news()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(lambda: news(wait_ms=60_000))
        await anyio.wait_all_tasks_blocked()
        renamed_over(main / "spec.html")
    assert news.events[0]["details"] == {"modified": ["sec-tonumber"]}
