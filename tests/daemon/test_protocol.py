"""What hosts see on the wire. These tests share one daemon."""

import json
import re

import pytest
from groundwire.daemon.relay.frames import OVERSIZED, Lines
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters
from support import eventually, write
from support.host import GROUNDWIRE, LEGACY, MODERN, Sandbox

EVERYTHING = "specs,taujs,typescript,discipline,changes"


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("protocol")) as sandbox:
        yield sandbox


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18", LEGACY, MODERN])
def test_every_revision_is_spoken(box, revision):
    host = box.attach(protocol=revision)
    assert revision in host.greeting.get(
        "supportedVersions", [host.greeting.get("protocolVersion")]
    )
    assert {"clause_get", "changes"} <= set(host.tools())
    assert "clock" in json.loads(host.request("tools/call", name="changes")["content"][0]["text"])


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_sdks_client_works(box, mode):
    relay = StdioServerParameters(command=GROUNDWIRE, args=["mcp"], env=box.env, cwd=box.project)
    async with Client(relay, mode=mode) as client:
        assert "changes" in [tool.name for tool in (await client.list_tools()).tools]
        result = await client.call_tool("changes", {})
        assert json.loads(result.content[0].text) == result.structured_content
        assert (await client.call_tool("clause.get", {})).is_error


@pytest.mark.parametrize(("tools", "most"), [("specs", 16_000), (EVERYTHING, 40_000)])
def test_the_listing_and_the_instructions_are_short(box, tools, most):
    host = box.attach("--tools", tools)
    listing = json.dumps(host.request("tools/list"), separators=(",", ":"), ensure_ascii=False)
    assert len(listing.encode()) < most
    assert len(host.greeting["instructions"].encode()) < 2000


def test_a_typescript_projects_listing_is_small_and_has_no_unions(box):
    listing = box.attach("--tools", "specs,typescript,changes", "--format", "text").request(
        "tools/list"
    )
    assert len(json.dumps(listing, separators=(",", ":"), ensure_ascii=False).encode()) < 20_000
    everything = json.dumps(box.attach("--tools", EVERYTHING).request("tools/list"))
    assert not re.search(r'"(anyOf|oneOf|allOf|\$ref)"|"type": \[', everything)


def test_chosen_toolsets_are_the_only_ones(box):
    host = box.attach("--tools=changes")
    assert host.tools() == ["changes"]
    assert host.refused("clause_get", id="x")["reason"] == "unknown_tool"
    assert host.refused("chnages")["suggestions"] == ["changes"]


def test_with_no_project_the_instructions_say_how_to_name_one(box):
    host = box.attach(root="/")
    assert "--root" in host.greeting["instructions"]
    assert host.refused("tcg_diagnostics")["reason"] == "no_project"


@pytest.mark.parametrize(
    ("flags", "env", "words"),
    [
        (["--tools", "spex"], {}, "no toolset"),
        (["--format", "yaml"], {}, "json or text"),
        (["--root", "/no/such/folder"], {}, "not a directory"),
        ([], {"GROUNDWIRE_OFFLINE": "perhaps"}, "GROUNDWIRE_OFFLINE"),
    ],
)
def test_a_mistake_in_the_configuration_fails_the_handshake(box, flags, env, words):
    host = box.attach(*flags, env=env, protocol=None)
    assert words in host.response(host.send("initialize"))["error"]["message"]
    assert host.process.wait(30) == 2


@pytest.mark.parametrize("protocol", [LEGACY, MODERN])
def test_hosts_are_told_when_detection_changes(box, tmp_path, protocol):
    host = box.attach(root=tmp_path, protocol=protocol)
    if protocol == MODERN:
        host.send("subscriptions/listen", notifications={"toolsListChanged": True})
        host.notification("notifications/subscriptions/acknowledged")
    assert "tcg_validate" not in host.tools()
    write(tmp_path, {"tsconfig.json": "{}"})
    host.notification("notifications/tools/list_changed")
    assert {"tcg_validate", "init"} <= set(host.tools())


def call_with(arguments):
    return b'{"jsonrpc":"2.0","id":77,"method":"tools/call","params":{"arguments":%b}}' % arguments


@pytest.mark.parametrize(
    ("frame", "request_id", "words"),
    [
        (b"not json", None, "not JSON"),
        (b"\xff\xfe{", None, "not JSON"),
        (b'{"jsonrpc":"2.0","id":77,"method":', 77, "not JSON"),
        (b"[]", None, "JSON-RPC"),
        (b'{"jsonrpc":"1.0","id":"x","method":"ping"}', "x", "JSON-RPC"),
        (b'{"jsonrpc":"2.0","id":"\\ud800","method":"ping"}', None, "JSON-RPC"),
        (call_with(b"[" * 300 + b"]" * 300), 77, "200 levels"),
        (call_with(b"[" * 20_000 + b"]" * 20_000), 77, "200 levels"),
        (call_with(b'"%b"' % (b"x" * 17_000_000)), 77, "16 MB"),
        (b'{"method":"ping","params":{"x":"%b"},"id":77}' % (b"x" * 17_000_000), 77, "16 MB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_broken_frame_gets_an_error_and_spares_the_connection(box, frame, request_id, words):
    host = box.attach()
    host.write(frame + b"\r\n\n")
    reply = host.expect(lambda frame: "error" in frame)
    assert (reply["id"], words in reply["error"]["message"]) == (request_id, True)
    assert host.request("ping") == {}


def test_an_id_that_cannot_be_read_is_left_out_in_the_revision_that_has_no_null(box):
    host = box.attach(protocol=MODERN)
    host.write(b"not json\n")
    assert "id" not in host.expect(lambda frame: "error" in frame)


@pytest.mark.parametrize("protocol", [LEGACY, MODERN])
@pytest.mark.parametrize("flags", [[], ["--no-daemon"]])
def test_the_text_form_has_no_structured_content(box, protocol, flags):
    host = box.attach("--format", "text", *flags, protocol=protocol)
    answer = host.request("tools/call", name="changes")
    failure = host.request("tools/call", name="changes", arguments={"sinse": "x"})
    assert answer["content"][0]["text"].startswith("clock ")
    assert (failure["isError"], "Did you mean: since" in failure["content"][0]["text"]) == (
        True,
        True,
    )
    assert "structuredContent" not in answer | failure


def test_a_long_call_sends_progress_and_can_be_cancelled(box):
    host = box.attach()
    waiting = {
        "name": "changes",
        "arguments": {"wait_ms": 600_000},
        "_meta": {"progressToken": "t"},
    }
    sent = host.send("tools/call", **waiting)
    assert host.notification("notifications/progress")["params"]["progressToken"] == "t"
    host.notify("notifications/cancelled", requestId=sent)
    assert host.request("ping") == {}
    host.close()
    assert host.process.returncode == 0


def test_requests_piped_in_are_answered_before_the_relay_exits(box):
    hello = {
        "protocolVersion": LEGACY,
        "capabilities": {},
        "clientInfo": {"name": "sh", "version": ""},
    }
    frames = [
        ("initialize", hello),
        ("tools/call", {"name": "changes", "arguments": {"wait_ms": 4500}}),
    ]
    lines = [
        json.dumps({"jsonrpc": "2.0", "id": at, "method": method, "params": params})
        for at, (method, params) in enumerate(frames)
    ]
    answers = map(json.loads, box.run("mcp", stdin="\n".join(lines)).stdout.splitlines())
    assert [(answer["id"], "result" in answer) for answer in answers] == [(0, True), (1, True)]


def test_fifty_hosts_are_served_while_one_has_stopped_reading(box):
    deaf = box.attach("--tools", EVERYTHING)
    deaf.stop_reading()
    for _ in range(300):
        deaf.send("tools/list")
    hosts = [box.attach(protocol=None) for _ in range(50)]
    assert len({host.start(LEGACY).ask("changes")["clock"] for host in hosts}) == 1
    attached = len(box.status()["hosts"])
    deaf.process.kill()
    for host in hosts:
        host.close()
    eventually(lambda: len(box.status()["hosts"]) <= attached - 51)


def test_call_prints_json_and_fails_with_one(box):
    assert "clock" in json.loads(box.run("call", "changes").stdout)
    assert box.run("call", "changes", "-", stdin='{"since": "x"}').returncode == 0
    for arguments, reason in [("{oops", "invalid_argument"), ('{"x": 1}', "unknown_argument")]:
        done = box.run("call", "changes", arguments)
        assert (done.returncode, json.loads(done.stdout)["reason"]) == (1, reason)


def test_call_prints_text_on_request(box):
    assert box.run("call", "changes", "--format", "text").stdout.startswith("clock ")
    done = box.run("call", "changes", "{oops", "--format=TEXT")
    assert (done.returncode, done.stdout[:27]) == (1, "The arguments are not JSON:")


def test_the_shell_completes_commands_and_tools(box):
    def completed(words):
        env = {"COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        return box.run(env={**env, "_GROUNDWIRE_COMPLETE": "bash_complete"}).stdout.split()

    assert completed("groundwire sta") == ["plain,status"]
    assert "plain,clause_get" in completed("groundwire call clause_")


@given(
    st.lists(st.binary(max_size=40).filter(lambda b: b"\n" not in b and b.strip())),
    st.integers(1, 9),
)
def test_lines_are_the_same_however_they_arrive(lines, step):
    stream, splitter = b"\n".join(lines), Lines()
    chunks = [stream[at : at + step] for at in range(0, len(stream), step)]
    assert [line for chunk in (*chunks, b"") for line in splitter.feed(chunk)] == lines


def test_an_oversized_line_is_not_kept():
    splitter = Lines(limit=1000)
    lines = [line for chunk in [b"x" * 999] * 50 + [b"\nnext\n"] for line in splitter.feed(chunk)]
    assert lines == [OVERSIZED + b"x" * 512, b"next"]
