"""A host that starts us outside a project."""

import json

import pytest
from support import eventually, write
from support.host import LEGACY, MODERN, Sandbox


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("roots")) as sandbox:
        write(sandbox.folder, {"my app/tsconfig.json": "{}", "my app/src/a.ts": "", "notes/a": ""})
        write(sandbox.folder, {"gated/package.json": "{}", "gated/conform.toml": ""})
        yield sandbox


def offering_roots(box, root="/"):
    host = box.attach(root=root, protocol=None)
    client, able = {"name": "editor", "version": "1"}, {"roots": {"listChanged": True}}
    hello = {"protocolVersion": LEGACY, "capabilities": able, "clientInfo": client}
    host.greeting = host.request("initialize", **hello)
    host.notify("notifications/initialized")
    return host


def reply(host, **fields):
    request = host.notification("roots/list")
    host.write(json.dumps({"jsonrpc": "2.0", "id": request["id"], **fields}).encode() + b"\n")


def name(host, *folders):
    reply(host, result={"roots": [{"uri": folder.as_uri()} for folder in folders]})


def listed(host, sent):
    return {tool["name"] for tool in host.response(sent)["result"]["tools"]}


def test_the_first_list_is_of_the_first_project_that_the_host_names(box):
    host = offering_roots(box)
    assert "--root" not in host.greeting["instructions"]
    sent = host.send("tools/list")
    name(host, box.folder / "gone", box.folder / "notes", box.folder / "my app/src")
    assert "tcg_validate" in listed(host, sent)
    assert str(box.folder / "my app") in [each["root"] for each in box.status()["hosts"]]

    host.notify("notifications/roots/list_changed")
    name(host, box.folder / "gated")
    assert {"floor", "tcg_validate"} & set(host.tools()) == {"floor"}

    box.run("stop")
    sent = host.send("tools/list")
    name(host, box.folder / "gated")
    assert "floor" in listed(host, sent)

    host.notify("notifications/roots/list_changed")
    name(host)
    assert host.refused("floor")["reason"] == "no_project"


@pytest.mark.parametrize(
    "fields",
    [{"error": {"code": -32601, "message": "no"}}, {"result": {"roots": [{"uri": "ssh://a/b"}]}}],
)
def test_a_host_that_names_no_folder_has_no_project(box, fields):
    host = offering_roots(box)
    reply(host, **fields)
    assert host.refused("tcg_diagnostics")["reason"] == "no_project"


def test_a_host_that_answers_late_is_served_meanwhile_and_then_told(box):
    host = offering_roots(box)
    assert "tcg_validate" not in host.tools()
    name(host, box.folder / "my app")
    host.notification("notifications/tools/list_changed")
    eventually(lambda: "tcg_validate" in host.tools())


def test_with_no_handshake_the_host_is_asked_in_reply_to_a_call(box):
    host = box.attach(root="/", protocol=MODERN)
    assert host.refused("floor")["reason"] == "no_project"  # It has offered no roots yet.

    def call(tool, *folders, **state):
        able = {"io.modelcontextprotocol/clientCapabilities": {"roots": {}}}
        answer = {"roots": {"roots": [{"uri": folder.as_uri()} for folder in folders]}}
        retry = {"inputResponses": answer, **state} if state else {}
        return host.request("tools/call", name=tool, _meta=able, **retry)

    asked = call("spec_about")
    assert asked["inputRequests"] == {"roots": {"method": "roots/list"}}
    state = {"requestState": asked["requestState"]}
    assert not call("spec_about", box.folder / "notes", **state)["isError"]
    assert call("spec_about")["resultType"] == "complete"
    assert call("changes")["resultType"] == "input_required"
    assert not call("changes", box.folder / "gated", **state)["isError"]
    assert call("changes")["resultType"] == "complete"
    assert "floor" in host.tools()


def test_a_host_with_a_project_is_not_asked(box):
    host = offering_roots(box, box.folder / "gated")
    host.ask("changes")
    assert host.unclaimed == []
