"""The contracts of the installed packages."""

import json

import pytest
from support import write
from support.taujs import route, service_call

ID = "server:render-strategies"
FOLDER = "node_modules/@taujs/server"
ENTRY = {"id": ID, "title": "Render strategies", "doc": "render.md", "appliesTo": ["attr.render"]}


def manifest(**changes):
    return json.dumps(
        {"schemaVersion": 1, "owner": "@taujs/server", "contracts": [ENTRY]} | changes
    )


def install(root, changes=None, version="0.27.0"):
    files = {
        "package.json": json.dumps({"name": "@taujs/server", "version": version}),
        "contracts/index.json": manifest(),
        "contracts/render.md": "# Render\n" + "/a?mode=ssr is an example. " * 30,
    } | (changes or {})
    write(root / FOLDER, {name: text for name, text in files.items() if text is not None})


async def test_the_catalogue_and_a_contract(inline, boot):
    install(inline.root)
    write(
        inline.root,
        {"node_modules/@taujs/react/package.json": '{"name": "@taujs/react", "version": "1"}'},
    )
    catalogue = await inline.ask("taujs_find_contract")
    assert [(row["id"], row["ownerVersion"]) for row in catalogue["catalogue"]["items"]] == [
        (ID, "0.27.0")
    ]
    assert [row["reason"] for row in catalogue["unavailableOwners"]] == ["contracts_missing"]
    found = await inline.ask("taujs_find_contract", id=ID)
    assert found["contract"]["body"] == (inline.root / FOLDER / "contracts/render.md").read_text()
    assert found["provenance"]["graphServerVersion"] == "no graph emitted"
    unknown = await inline.refused("taujs_find_contract", id="server:render-strategy")
    assert (unknown["reason"], unknown["suggestions"]) == ("unknown_contract", [ID])
    assert (await inline.refused("taujs_find_contract", id="../x:y"))[
        "reason"
    ] == "unknown_contract"
    install(inline.root, {"contracts/render.md": "é" * 9000})
    assert (await inline.ask("taujs_find_contract", id=ID))["contract"]["truncated"]


async def test_a_server_contract_is_locked_to_the_graphs_version(inline, boot):
    server = boot("B")
    install(inline.root)
    citation = (await inline.ask("taujs_find_contract", id=ID))["citation"]
    assert (await inline.ask("taujs_doctor"))["defaultedRenders"]["contract"] == citation
    explained = await inline.ask("taujs_explain_route", path="/help")
    assert explained["explanations"][0]["render"]["contract"] == citation
    install(inline.root, version="0.28.0")
    refusal = await inline.refused("taujs_find_contract", id=ID)
    assert (refusal["reason"], refusal["graphServerVersion"]) == ("version_mismatch", "0.27.0")
    assert "contract" not in (await inline.ask("taujs_doctor"))["defaultedRenders"]
    server.write("graph.json", {"schemaVersion": 9})
    assert (await inline.refused("taujs_find_contract", id=ID))["reason"] == "graph_unusable"


async def test_an_episode_points_only_at_contracts_that_are_installed(inline, boot):
    boot().fail("r1", []).flush()
    assert (
        "clientContractRef"
        not in (await inline.ask("taujs_get_episode", requestId="r1"))["episode"]
    )
    entry = ENTRY | {"id": "server:client-hydration-observation"}
    install(inline.root, {"contracts/index.json": manifest(contracts=[entry])})
    episode = (await inline.ask("taujs_get_episode", requestId="r1"))["episode"]
    assert episode["clientContractRef"].startswith(f"{entry['id']}#")


INDEX = "contracts/index.json"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"package.json": None}, "owner_not_installed"),
        ({"package.json": '{"name": "other", "version": "1"}'}, "owner_identity_mismatch"),
        ({INDEX: None}, "contracts_missing"),
        ({INDEX: "{"}, "manifest_unreadable"),
        ({INDEX: manifest() + " " * 70_000}, "manifest_too_large"),
        ({INDEX: manifest(contracts=[ENTRY] * 101)}, "manifest_too_large"),
        ({INDEX: manifest(owner="@taujs/vue")}, "manifest_identity_mismatch"),
        ({INDEX: manifest(contracts=[ENTRY] * 2)}, "manifest_identity_mismatch"),
        ({INDEX: manifest(contracts=[ENTRY | {"id": "vue:x"}])}, "manifest_identity_mismatch"),
        ({INDEX: manifest(schemaVersion=2)}, "manifest_schema_skew"),
        ({INDEX: manifest(contracts=[{"id": ID}])}, "manifest_schema_skew"),
        (
            {INDEX: manifest(contracts=[ENTRY | {"doc": "../package.json"}])},
            "doc_outside_contracts",
        ),
        ({"contracts/render.md": None}, "doc_unreadable"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_why_a_contract_is_unavailable(inline, changes, cause):
    install(inline.root, changes)
    refusal = await inline.refused("taujs_find_contract", id=ID)
    assert (refusal["reason"], refusal["cause"]) == ("contract_unavailable", cause)


async def test_the_notes_and_references_of_the_newest_adapter(inline, boot):
    names = ("client-hydration-observation", "render-module")
    entries = [ENTRY | {"id": f"server:{name}"} for name in names]
    install(inline.root, {"contracts/index.json": manifest(contracts=entries)})
    closure = route("/closure", render="streaming") | {"data": {"kind": "dynamic"}}
    server = boot("D", [closure, route("/cart")])
    calls = [service_call("cart.read", 5, startMs=at) for at in (0, 1)]
    server.request("r1", calls=calls, client={"hydrated": True})
    server.flush()
    assert (await inline.ask("taujs_overview"))["routeDataNote"].startswith("1 of 2 routes")
    streamed, plain = [
        (await inline.ask("taujs_explain_route", path=path))["explanations"][0]
        for path in ("/closure", "/cart")
    ]
    assert ("dataNote" in streamed, "dataNote" in plain) == (True, False)
    assert [each["render"].get("renderModuleContractRef") for each in (streamed, plain)] == [
        "server:render-module#streaming-callback-and-terminal-rules",
        None,
    ]
    episode = (await inline.ask("taujs_get_episode", requestId="r1"))["episode"]
    assert "at most 2" in episode["serviceConcurrencyNote"]
    assert episode["clientContractRef"].endswith("#what-client-null-means")
