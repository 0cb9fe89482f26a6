import contextlib
import http.client
import json
import re
import signal
import socket
import subprocess

import psutil
import pytest
from mcp import Client
from support import eventually
from support.host import GROUNDWIRE, LEGACY, Sandbox
from support.suites import SPEC, TEST262, commit, write

HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream",
    "MCP-Protocol-Version": LEGACY,
}
PING = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}'


class Team:
    def __init__(self, process):
        self.process = process
        self.url, port = re.search(r"http://127.0.0.1:(\d+)/mcp", process.stderr.readline()).group(
            0, 1
        )
        self.port = int(port)

    def send(self, body=PING, headers=(), method="POST", path="/mcp"):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        with contextlib.closing(connection):
            connection.request(method, path, body, HEADERS | dict(headers))
            response = connection.getresponse()
            return response.status, response.headers, response.read().decode()

    def call(self, tool, **arguments):
        params = {"name": tool, "arguments": arguments}
        frame = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        _, headers, text = self.send(json.dumps(frame).encode())
        assert "Mcp-Session-Id" not in headers
        return json.loads(text[text.index("{") :])["result"]["structuredContent"]


@contextlib.contextmanager
def serving(sandbox, *options, env=()):
    argv = [GROUNDWIRE, "serve", "--http", "0", *options]
    env = {**sandbox.env, "CLAUDE_PROJECT_DIR": str(sandbox.project), **dict(env)}
    with subprocess.Popen(
        argv, env=env, cwd=sandbox.project, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield Team(process)
        finally:
            process.send_signal(signal.SIGTERM)
            _, log = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in log) == (0, False), log


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    """A server's machine, with a project at hand and a proposal upstream."""
    with Sandbox(tmp_path_factory.mktemp("office")) as sandbox:
        write(sandbox.vendor, {"ecma262-es2025/spec.html": SPEC})
        write(sandbox.vendor / "test262", TEST262)
        write(sandbox.project, {"spec.html": SPEC, "tsconfig.json": "{}"})
        write(sandbox.folder, {"upstream/proposal-unchosen/spec.emu": SPEC})
        commit(sandbox.project)
        commit(sandbox.folder / "upstream/proposal-unchosen")
        sandbox.online((sandbox.folder / "upstream").as_uri())
        yield sandbox


@pytest.fixture(scope="module")
def team(office):
    options = "--allow-host specs.example --allow-origin https://app.example --rate-limit 0"
    with serving(office, *options.split()) as server:
        yield server


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
async def test_the_sdks_client_gets_the_specs_and_nothing_else(team, mode):
    async with Client(team.url, mode=mode) as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        result = await client.call_tool("clause_get", {"id": "IsLooselyEqual"})
    families = {"clause", "spec", "test262", "proposal", "feature", "notes"}
    assert {name.partition("_")[0] for name in names} == families
    assert "test262_run" not in names
    assert "sec-islooselyequal" in result.content[0].text
    assert not result.is_error


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("changes", {}),
        ("tcg_diagnostics", {}),
        ("test262_run", {}),
        ("clause_get", {"id": "IsLooselyEqual", "edition": "local"}),
        ("clause_get", {"id": "IsLooselyEqual", "edition": "HEAD"}),
        ("clause_get", {"id": "IsLooselyEqual", "edition": "proposal-unchosen"}),
        ("clause_get", {"id": "IsLooselyEqual", "edition": "../../project"}),
    ],
)
def test_no_project_and_no_unchosen_repository_is_reached(office, team, tool, arguments):
    answer = team.call(tool, **arguments)
    assert (answer["ok"], answer["reason"] == "unknown_tool") == (False, not arguments)
    assert not list(office.home.rglob("*unchosen*"))
    assert not (office.home / "run").exists()


@pytest.mark.parametrize(
    ("headers", "status", "said"),
    [
        ({"Host": "localhost"}, 200, "result"),
        ({"Host": "Specs.Example:443"}, 200, "result"),
        ({"Host": "other.example"}, 421, "--allow-host"),
        ({"Host": "localhost.other.example"}, 421, "--allow-host"),
        ({"Origin": "http://localhost:5173"}, 200, "result"),
        ({"Origin": "https://other.example"}, 403, "--allow-origin"),
        ({"Origin": "null"}, 403, "--allow-origin"),
        ({"Content-Length": str(2**30)}, 413, "1 MB"),
        ({"Content-Type": "text/plain"}, 400, "Content-Type"),
    ],
)
def test_headers(team, headers, status, said):
    answered, _, text = team.send(headers=headers)
    assert (answered, said in text) == (status, True), text


def test_a_client_that_sends_everything_before_it_reads_still_gets_the_refusal(team):
    large = b" " * 20_000_000
    assert team.send(large)[0] == 413
    assert team.send(iter([large]))[0] == 413  # In chunks, with no declared length.
    assert team.send(large, path="/nowhere")[0] == 404


@pytest.mark.parametrize("body", [b"", b"{", b"\xff", b"[]", b"[" * 100_000], ids=range(5))
def test_a_broken_frame_is_a_bad_request(team, body):
    assert team.send(body)[0] == 400


def test_an_allowed_page_can_read_the_answer(team):
    asking = {"Origin": "https://app.example", "Access-Control-Request-Method": "POST"}
    for method in ("OPTIONS", "POST"):
        status, headers, _ = team.send(headers=asking, method=method)
        assert (status, headers["Access-Control-Allow-Origin"]) == (200, "https://app.example")


def test_other_methods_and_paths(team):
    assert [team.send(None, method=method)[0] for method in ("GET", "DELETE")] == [405, 405]
    assert team.send(path="/")[0] == 404


def test_a_cursor_from_one_copy_works_on_another(office, team):
    question = {"path": "test", "limit": 5}
    cursor = team.call("test262_search", **question)["next_cursor"]
    elsewhere = {
        "GROUNDWIRE_HOME": str(office.folder / "2"),
        "GROUNDWIRE_VENDOR": str(office.vendor),
    }
    with serving(office, env=elsewhere) as other:
        assert len(other.call("test262_search", **question, cursor=cursor)["hits"]) == 3


def test_each_client_behind_a_proxy_has_its_own_rate_and_health_has_none(office):
    def status(forwarded):
        return server.send(headers={"X-Forwarded-For": forwarded})[0]

    with serving(office, "--rate-limit", "1", "--proxies", "1") as server:
        assert [status("192.0.2.1"), status("192.0.2.2")] == [200, 200]
        assert status("192.0.2.9, 192.0.2.1") == 429
        _, headers, text = server.send(headers={"X-Forwarded-For": "192.0.2.2"})
        assert 0 < int(headers["Retry-After"]) <= 60
        assert "1 requests a minute" in text
        for _ in range(3):
            code, _, text = server.send(None, {"Host": "192.0.2.7"}, "GET", "/health")
            assert (code, json.loads(text)["ok"]) == (200, True)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--http 99999", "give a port"),
        ("--http 0 --root .", "no project"),
        ("--http 0 --allow-origin app.example", "https://app.example.com"),
        ("--http 0 --allow-host *", "no path or wildcard"),
        ("--rate-limit 5", "add --http"),
        ("--http PORT", "Address already in use"),
    ],
)
def test_bad_options_are_refused_by_name(office, team, options, said):
    done = office.run("serve", *options.replace("PORT", str(team.port)).split())
    assert done.returncode != 0
    assert said in done.stderr


def test_clients_that_connect_and_leave_hold_no_descriptors(team):
    server = psutil.Process(team.process.pid)
    before = server.num_fds()
    for _ in range(200):
        socket.create_connection(("127.0.0.1", team.port)).close()
    assert team.send(None, method="GET", path="/health")[0] == 200
    eventually(lambda: server.num_fds() <= before + 5, 20)


async def test_the_team_server_gives_text_on_request(office):
    with serving(office, "--format", "text") as team:
        async with Client(team.url) as client:
            result = await client.call_tool("spec_snapshots", {})
    assert result.structured_content is None
    assert result.content[0].text.endswith(" live]")
