"""`feature_get`, and finding a proposal by what it adds."""

import json
import shutil

import pytest
from groundwire.stores.vendor.export import export_vendor
from groundwire.stores.vendor.locator import quietly
from support import compat, write
from support.fetching import patient, upstream  # noqa: F401
from support.sources import fetch
from support.suites import script
from support.toolchain import link_compiler, link_packages

DATA = "browser-compat-data"
AT = "test/built-ins/Array/prototype/at"


def table(*rows, year=False):
    head = "| Proposal | Champion |" + (" Expected Publication Year |" if year else "")
    cells = (
        f"| [{name}](https://github.com/tc39/proposal-{repository}) | Someone |"
        + "".join(f" {it} |" for it in rest)
        for name, repository, *rest in rows
    )
    return "\n".join([head, "| - | - |" + (" - |" if year else ""), *cells, ""])


PROPOSALS = {
    "README.md": "## Stage 3\n\n"
    + table(
        ("Deferring Module Evaluation", "defer-import-eval"),
        ("Array.prototype.{shuffle,unshuffle}", "shuffle"),
        ("Array.prototype.join in parallel", "parallel"),
    ),
    "inactive-proposals.md": table(("Object.groupBy", "abandoned")),
    "finished-proposals.md": table(
        ("Explicit Resource Management", "explicit-resource-management", 2027),
        ("Temporal", "temporal", 2027),
        ("Array Grouping", "array-grouping", 2024),
        ("Change Array by Copy", "change-array-by-copy", 2023),
        ("Logical Assignment Operators", "logical-assignment", 2021),
        ("Indexing from the end", "unlisted-here", 2024),
        year=True,
    ),
}
TESTS = {
    f"{AT}/a.js": script("esid: sec-array.prototype.at\nfeatures: [unlisted-here, Symbol]"),
    f"{AT}/b.js": script("esid: sec-array.prototype.at\nfeatures: [unlisted-here, Symbol]"),
    "test/a.js": script("features: [unlisted-here, Symbol]"),
    "test/b.js": script("features: [Symbol, logical-assignment-operators]"),
    "test/c.js": script("features: [import-defer]"),
}


@pytest.fixture
def data(upstream):  # noqa: F811
    upstream["proposals"].commit("List", PROPOSALS)
    upstream["test262"].commit("Test", TESTS)
    return compat.put_data(upstream.folder)


async def test_one_answer_joins_every_source(inline, data, sandbox):
    write(sandbox.project, {"package.json": '\ufeff{"engines": {"node": ">=16"}}'})
    link_compiler(sandbox.project, "5")
    first = await inline.ask("feature_get", name="at")
    assert "groundwire fetch test262" in first["not_read"].pop("test262")
    assert first["not_read"] == {}
    assert not (sandbox.vendor / DATA / "css").exists()

    await fetch(inline, "test262", "proposal-shuffle")
    text = await inline.text("feature_get", name="Array#at()")
    assert text.splitlines()[:-1] == [
        "Array.prototype.at: since es2024",
        "This project: no, not in node 16 (since 16.6)",
        "Clause: 3.2 #sec-array.prototype.at in 262/es2025",
        "Proposal: Indexing from the end, stage 4",
        "Since: node 16.6, chrome 92, safari 15.4",
        "Mirrored: edge 100, ios_saf 15.4, and_chr 92, android 92",
        "No data: deno, bun, firefox, opera, and_ff, op_mob, samsung, webview_ios, oculus",
        "TypeScript lib: es2022.array",
        "test262: feature unlisted-here, 3 tests; 2 tests of its clause",
    ]
    assert first["also"] == ["String.prototype.at"]

    for written, name, proposal, edition in [
        ("toSorted", "Array.prototype.toSorted", "Change Array by Copy", "es2023"),
        (
            "Uint8Array.prototype.toSorted",
            "TypedArray.prototype.toSorted",
            "Change Array by Copy",
            "es2023",
        ),
        ("change array by copy", "Array.prototype.toSorted", "Change Array by Copy", "es2023"),
        ("object.groupby", "Object.groupBy", "Array Grouping", "es2024"),
        ("a ??= b", "Nullish coalescing assignment", "Logical Assignment Operators", "es2021"),
        ("&&=", "Logical AND", "Logical Assignment Operators", "es2021"),
        ("??", "Nullish coalescing operator", None, None),
        ("for-await-of", "for await...of", None, None),
        ("using", "using declaration", "Explicit Resource Management", None),
        ("Temporal.Now", "Temporal.Now", "Temporal", None),
        ("import defer", "import defer", "Deferring Module Evaluation", None),
        (".join()", "Array.prototype.join", None, "es1"),
        ("findLast", "Array.prototype.findLast", None, "main"),
        ("shuffle", "Array.prototype.shuffle", "Array.prototype.{shuffle,unshuffle}", None),
        ("Response.json", "Response.json", None, None),
        ("Response.prototype.json", "Response.prototype.json", None, None),
    ]:
        answer = await inline.ask("feature_get", name=written)
        told = answer["name"], answer.get("proposal", {}).get("name"), answer.get("first_edition")
        assert told == (name, proposal, edition), written

    assert (await inline.ask("feature_get", name="shuffle"))["clause"][
        "edition"
    ] == "proposal-shuffle"
    deferred = await inline.ask("feature_get", name="import defer")
    assert (deferred["test262"]["feature"], deferred["project"]["verdict"]) == (
        "import-defer",
        "unknown",
    )
    assert "support" not in deferred
    assert (await inline.ask("feature_get", name="??="))["test262"]["feature_count"] == 1
    assert "due in es2027" in await inline.text("feature_get", name="using")

    grouping = await inline.text("feature_get", name="Object.groupBy")
    assert "In node from 20, chrome from 110: behind --harmony" in grouping
    assert "In safari 16 until 17.4: as group" in grouping
    web = await inline.ask("feature_get", name="window.structuredClone()")
    assert (web["ecmascript"], web["defined_in"]) == (
        False,
        [f"{compat.WHATWG}dom-structuredclone"],
    )
    assert web["typescript"] == {"lib": "dom", "typescript": "5.9.3"}

    for missing, likely in [
        ("Array.prototype.groupBy", "Object.groupBy"),
        ("Temporal.Nov", "Temporal.Now"),
    ]:
        assert (await inline.refused("feature_get", name=missing))["suggestions"][0] == likely
    for odd in ("`", " ", ".", "new ", "\0", "()"):
        assert (await inline.refused("feature_get", name=odd))["reason"] != "internal_error"

    link_compiler(sandbox.project, "7")
    assert (await inline.ask("feature_get", name="using"))["typescript"][
        "lib"
    ] == "esnext.disposable"
    for manifest, name, verdict in [
        ({"engines": {"node": ">=18.18"}}, "Symbol.dispose", "partly"),
        ({"engines": {"node": ">=18"}}, "crypto.randomUUID", "no"),
        ({"engines": {"node": ">=18"}}, "randomUUID", "yes"),
        ({"engines": {"node": "*"}}, "at", "none_declared"),
        ({"engines": {"node": "lts"}}, "at", "unknown"),
        ({"browserslist": ["safari 15.4"]}, "at", "unknown"),
    ]:
        write(sandbox.project, {"package.json": json.dumps(manifest)})
        assert (await inline.ask("feature_get", name=name))["project"]["verdict"] == verdict
    link_packages(sandbox.project, "browserslist")
    assert (await inline.ask("feature_get", name="at"))["project"]["verdict"] == "yes"


async def test_a_proposal_is_found_by_what_it_adds(inline, data, sandbox):
    for name, slug in [
        ("toSorted", "change-array-by-copy"),
        ("Object.groupBy()", "object-groupby"),
        ("Map.groupBy", "array-grouping"),
        ("groupBy", "array-grouping"),
        ("??=", "logical-assignment-operators"),
        ("await using", "explicit-resource-management"),
        ("import defer", "deferring-module-evaluation"),
        ("Temporal.PlainDate.from", "temporal"),
        ("Array#unshuffle", "array-prototype-shuffle-unshuffle"),
    ]:
        assert (await inline.ask("proposal_get", name=name))["proposal"]["slug"] == slug, name
    await inline.refused("proposal_get", name="Array.prototype.join")
    assert not (sandbox.vendor / DATA).exists()


async def test_an_absent_source_costs_only_its_part(inline, data, upstream, sandbox):  # noqa: F811
    shutil.move(data.folder, sandbox.folder / "aside")
    answer = await inline.ask("feature_get", name="at")
    assert (answer["clause"]["id"], "support" in answer) == ("sec-array.prototype.at", False)
    assert "could not be fetched" in answer["not_read"][DATA]
    assert (await inline.ask("feature_get", name="??="))["first_edition"] == "es2021"
    assert DATA in (await inline.refused("feature_get", name="structuredClone"))["message"]

    shutil.rmtree(sandbox.vendor)
    shutil.copytree(sandbox.folder / "aside", sandbox.vendor / DATA)
    sandbox.env["GROUNDWIRE_OFFLINE"] = "1"
    answer = await inline.ask("feature_get", name="toSorted")
    assert answer["support"]["node"] == {"since": "20.0.0"}
    assert set(answer["not_read"]) == {"proposals", "ECMA-262", "test262"}


async def test_the_data_is_followed_and_exported(inline, data, sandbox):
    async def since(name):
        answer = await inline.ask("feature_get", name=name)
        (stamp,) = (it for it in answer["freshness"] if it["subject"] == DATA)
        return answer["support"]["node"]["since"], stamp["state"], stamp.get("dirty")

    async def told():
        nonlocal clock
        answer = await inline.ask("changes", since=clock)
        clock = answer["clock"]
        return [(it["kind"], it["summary"]) for it in answer["events"] if it["subject"] == DATA]

    assert await since("String.prototype.at") == ("16.6.0", "live", False)
    clock = (await inline.ask("changes"))["clock"]
    checkout = sandbox.vendor / DATA
    data.commit("Correct", compat.builtin_file("String", {"at": compat.feature("17.0.0")}))
    await fetch(inline, DATA)
    assert await since("String.prototype.at") == ("17.0.0", "live", False)
    assert any("javascript.builtins.String.at" in summary for _, summary in await told())

    write(checkout, {"api/New.json": json.dumps({"api": {"Novel": compat.feature("30.0.0")}})})
    assert await told() == [("files_changed", "api/New.json changed")]
    assert await since("Novel") == ("30.0.0", "live", True)
    write(checkout, {"api/New.json": "{"})
    assert (await since("Novel"))[:2] == ("30.0.0", "stale")
    assert [kind for kind, _ in await told()] == ["parse_failed"]
    (checkout / "api/New.json").unlink()
    await inline.refused("feature_get", name="Novel")

    site = sandbox.folder / "site"
    await export_vendor(
        inline.runtime, inline.session, site, [], progress=quietly, tell=lambda *_: None
    )
    shutil.rmtree(sandbox.vendor)
    shutil.rmtree(data.folder)
    sandbox.env["GROUNDWIRE_MIRROR"] = site.as_uri()
    assert (await since("structuredClone"))[:2] == ("17.0.0", "pinned")
