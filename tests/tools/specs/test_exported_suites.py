"""test262 and the proposals, served from what `groundwire export` wrote."""

import functools
import http.server
import threading

import pytest
from groundwire.stores.vendor import locator
from support.host import Sandbox
from support.notes import NOTES
from support.suites import PROPOSALS, TEST262, commit, script, write


@pytest.fixture
def operator(tmp_path):
    with Sandbox(tmp_path / "operator") as made:
        write(made.vendor / "test262", TEST262)
        write(made.vendor / "proposals", PROPOSALS)
        write(made.vendor / "notes", NOTES)
        yield made


@pytest.fixture
def site(tmp_path, sandbox):
    folder = tmp_path / "site"
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        sandbox.online((tmp_path / "no-upstream").as_uri())
        sandbox.env["GROUNDWIRE_MIRROR"] = f"http://127.0.0.1:{server.server_port}"
        yield folder
        server.shutdown()


def publish(operator, site):
    sha = commit(operator.vendor / "test262")
    done = operator.run("export", site)
    assert done.returncode == 0, done.stderr
    return sha


async def test_a_mirror_serves_both_indexes_and_their_next_revision(
    inline, operator, site, monkeypatch
):
    sha = publish(operator, site)

    tests = await inline.ask("test262_search", query="sets")
    proposal = await inline.ask("proposal_get", name="upsert")
    notes = await inline.ask("notes_search", query="nest")

    assert tests["hits"][0]["url"].endswith(f"{sha}/test/built-ins/RegExp/sets.js")
    assert len(proposal["proposal"]["meeting_notes"]) == 3
    assert notes["items"][0]["conclusion"] == "Boxes nest"
    for answer in (tests, proposal, notes):
        assert {"source": "mirror", "state": "pinned"}.items() <= answer["freshness"][0].items()
    assert (await inline.refused("test262_get", path="test/a.js"))["reason"] == "no_checkout"
    about = await inline.ask("spec_about")
    assert about["test262_index"]["test_count"] == 8
    assert about["proposals_index"]["proposal_count"] == 7

    clock = (await inline.ask("changes"))["clock"]
    write(operator.vendor / "test262", {"test/new.js": script("description: zebra")})
    sha = publish(operator, site)
    monkeypatch.setattr(locator, "REFRESH_SECONDS", 0)

    assert (await inline.ask("test262_search", query="zebra"))["index_sha"] == sha
    (event,) = (await inline.ask("changes", since=clock, subjects="test262"))["events"]
    assert event["details"]["added"] == ["test/new.js"]
    assert len(list(inline.sandbox.home.rglob("test262/*.sqlite"))) == 1
