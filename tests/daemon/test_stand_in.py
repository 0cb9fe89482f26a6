"""What a relay answers while no daemon is there."""

import json
import os
import socket

import pytest
from groundwire.daemon.paths import run_folder
from groundwire.daemon.relay import launch
from groundwire.daemon.relay.stand_in import LISTS, StandIn
from support import copy_installation, write
from support.host import LEGACY, MODERN, Sandbox

APP = json.dumps({"dependencies": {"@taujs/server": "*"}})
PROJECTS = {
    "bare": {"package.json": "{}"},
    "typed": {"tsconfig.json": "{}"},
    "everything": {
        "pnpm-workspace.yaml": "\ufeffpackages:\r\n  - apps/*\r\n",
        "apps/a/package.json": APP,
        "apps/a/tsconfig.json": "{}",
        "conform.toml": "",
    },
}
CLIENT = {"name": "tests", "version": "1"}
HELLO = {"protocolVersion": LEGACY, "capabilities": {}, "clientInfo": CLIENT}
REVISION = "io.modelcontextprotocol/protocolVersion"
ENVELOPE = {REVISION: MODERN, "io.modelcontextprotocol/clientCapabilities": {}}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """With a daemon, which `asked` reaches with no relay in between."""
    with Sandbox(tmp_path_factory.mktemp("running")) as sandbox:
        for name, files in PROJECTS.items():
            write(sandbox.folder / name, files)
        sandbox.attach().request("ping")
        yield sandbox


@pytest.fixture
def stalled(sandbox):
    """With a daemon that has its socket and never comes up."""
    lock, listener = launch.claim(run_folder(str(sandbox.home)))
    yield sandbox
    for host in sandbox._hosts:
        host.process.kill()
    os.close(listener)
    os.close(lock)


def lines_of(requests):
    frames = (
        {"jsonrpc": "2.0", "id": at, "method": method, "params": params}
        for at, (method, params) in enumerate(requests, 1)
    )
    return [json.dumps(frame).encode() + b"\n" for frame in frames]


def asked(running, flags, requests, env=None):
    """The daemon's own reply to the hello, and its answers."""
    env = running.env | (env or {})
    fields = [str(running.folder), str(len(flags)), *map("=".join, (*flags.items(), *env.items()))]
    connection = socket.socket(fileno=launch.dial(run_folder(str(running.home))).detach())
    with connection, connection.makefile("rb") as incoming:
        replies = (line.strip() for line in incoming if line.strip())
        connection.sendall(b"attach %b\n" % "\0".join(fields).encode().hex().encode())
        greeting, answers = next(replies).decode(), []
        for line in lines_of(requests):
            connection.sendall(line)
            answers.append(json.loads(next(replies)))
    return greeting, answers


def opening(revision):
    if revision == MODERN:
        return [(method, {"_meta": ENVELOPE}) for method in ("server/discover", *LISTS)]
    hello = HELLO | {"protocolVersion": revision}
    return [("initialize", hello), *((method, {"_meta": {"progressToken": 0}}) for method in LISTS)]


@pytest.fixture
def stand_in(running, monkeypatch):
    monkeypatch.setattr(os, "environ", running.env | {})
    return lambda flags: StandIn(str(running.folder), flags)


@pytest.mark.parametrize("form", ["json", "text"])
@pytest.mark.parametrize(
    "revision", ["2024-11-05", "2025-03-26", "2025-06-18", LEGACY, "1999-01-01", MODERN]
)
def test_its_answers_are_the_daemons(running, stand_in, revision, form):
    choices = [{"root": name} for name in (*PROJECTS, "/", "${workspaceFolder}")]
    choices += [{"root": "bare", "tools": tools} for tools in ("Changes, discipline", "taujs", ",")]
    for choice in choices:
        flags, requests = choice | {"form": form}, opening(revision)
        early = stand_in(flags)
        answers = [json.loads(early.answer(json.loads(line))) for line in lines_of(requests)]
        assert ("welcome", answers) == asked(running, flags, requests), flags


ABLE = {
    "roots": {"listChanged": True},
    "elicitation": {"form": {}, "url": {}},
    "extensions": {"io.modelcontextprotocol/ui": {"mimeTypes": ["text/html"]}},
}
SHAKE, LIST = ("initialize", HELLO), ("tools/list", {})
ENVELOPED = ("tools/list", {"_meta": ENVELOPE})


@pytest.mark.parametrize(
    ("requests", "answered"),
    [
        ([("initialize", HELLO | {"capabilities": ABLE}), LIST], "yy"),
        ([("initialize", HELLO | {"clientInfo": CLIENT | {"icons": [{"src": "data:,"}]}})], "y"),
        ([("initialize", {}), LIST], "nn"),
        ([("initialize", HELLO | {"protocolVersion": 5})], "n"),
        ([("initialize", HELLO | {"protocolVersion": MODERN}), LIST], "yy"),
        ([("initialize", HELLO | {"clientInfo": {"name": "x"}})], "n"),
        ([("initialize", HELLO | {"capabilities": {"roots": True}})], "n"),
        ([LIST, SHAKE, LIST], "nnn"),
        ([SHAKE, SHAKE, ("resources/list", {}), ("tools/list", {"cursor": 1}), LIST], "ynnny"),
        ([SHAKE, ENVELOPED, ("server/discover", {})], "ynn"),
        ([ENVELOPED, ("resources/list", {"_meta": ENVELOPE}), ENVELOPED], "yny"),
        ([ENVELOPED, SHAKE, LIST, ENVELOPED], "ynny"),
        ([("server/discover", {"_meta": ENVELOPE | {REVISION: "2099-01-01"}}), SHAKE], "nn"),
        ([("server/discover", {"_meta": {REVISION: MODERN}})], "n"),
    ],
)
def test_what_is_unusual_is_left_to_the_daemon(running, stand_in, requests, answered):
    early = stand_in({"root": "typed"})
    answers = [early.answer(json.loads(line)) for line in lines_of(requests)]
    assert "".join("y" if answer else "n" for answer in answers) == answered
    for ours, theirs in zip(answers, asked(running, {"root": "typed"}, requests)[1], strict=True):
        assert ours is None or json.loads(ours) == theirs


LISTEN = {"notifications": {"toolsListChanged": True, "resourcesListChanged": True}}


@pytest.mark.parametrize(
    ("params", "is_usual"),
    [
        (LISTEN, True),
        ({"notifications": {"promptsListChanged": False}}, False),
        ({"notifications": {"resourceSubscriptions": ["spec://262/main/sec-x"]}}, False),
        ({"notifications": []}, False),
        (LISTEN | {"_meta": ENVELOPE | {REVISION: "2099-01-01"}}, False),
    ],
)
def test_a_subscription_to_the_lists_is_acknowledged(running, stand_in, params, is_usual):
    requests = [ENVELOPED, ("subscriptions/listen", {"_meta": ENVELOPE} | params)]
    early, (first, listen) = stand_in({"root": "typed"}), map(json.loads, lines_of(requests))
    assert early.acknowledgement(listen) is None
    early.answer(first)
    ours = early.acknowledgement(listen)
    assert bool(ours) == is_usual
    assert not ours or json.loads(ours) == asked(running, {"root": "typed"}, requests)[1][1]


def test_lists_that_depend_on_the_hosts_roots_are_left_to_the_daemon(running, stand_in):
    requests = [("initialize", HELLO | {"capabilities": ABLE}), LIST]
    greeting, listing = map(stand_in({"root": "/"}).answer, map(json.loads, lines_of(requests)))
    assert ([json.loads(greeting)], listing) == (
        asked(running, {"root": "/"}, requests[:1])[1],
        None,
    )


@pytest.mark.parametrize("revision", [LEGACY, MODERN])
def test_a_host_starts_with_no_word_from_a_daemon(running, stalled, revision):
    root, requests = running.folder / "everything", opening(revision)
    host = stalled.attach("--format=text", root=root, protocol=None)
    answers = [host.response(host.send(method, **params)) for method, params in requests]
    assert answers == asked(running, {"root": str(root), "form": "text"}, requests)[1]


@pytest.mark.parametrize(
    ("flags", "env"),
    [
        ({"tools": "spex"}, {}),
        ({"format": "yaml"}, {}),
        ({"root": "/no/such\nfolder"}, {}),
        ({}, {"GROUNDWIRE_MAX_EDITIONS": "0"}),
    ],
)
def test_a_mistake_is_refused_in_the_daemons_words(running, stalled, flags, env):
    host = stalled.attach(*(f"--{n}={v}" for n, v in flags.items()), env=env, protocol=None)
    message = host.response(host.send("initialize", **HELLO))["error"]["message"]
    sent = {name.replace("format", "form"): value for name, value in flags.items()}
    assert (f"refused {message}", host.process.wait(30)) == (asked(running, sent, [], env)[0], 2)


def test_the_daemon_takes_over_and_a_list_that_changed_meanwhile_is_corrected(sandbox):
    gate = sandbox.folder / "gate"
    hold = (
        "import os, sys, time\n"
        f"while 'server.start' in str(sys.orig_argv) and not os.path.exists({str(gate)!r}):\n"
        "    time.sleep(0.02)\n"
    )
    write(sandbox.folder, {"held/sitecustomize.py": hold})
    try:
        host = sandbox.attach(env={"PYTHONPATH": str(sandbox.folder / "held")})
        modern = sandbox.attach(protocol=MODERN)
        stream = modern.send("subscriptions/listen", **LISTEN)
        modern.notification("notifications/subscriptions/acknowledged")
        assert modern.request("resources/list")["resources"] == []
        assert "tcg_validate" not in host.tools() + modern.tools()
        write(sandbox.project, {"tsconfig.json": "{}"})
    finally:
        gate.touch()
    host.notification("notifications/tools/list_changed")
    host.notification("notifications/prompts/list_changed")
    for kind in ("tools", "resources"):
        notice = modern.notification(f"notifications/{kind}/list_changed")
        assert list(notice["params"]["_meta"].values()) == [stream]
    assert "tcg_validate" in host.tools()
    assert "handshake" in modern.response(modern.send("initialize", **HELLO))["error"]["message"]
    assert (host.ask("changes")["events"], modern.ask("changes")["events"]) == ([], [])
    assert host.unclaimed == modern.unclaimed == []


def test_a_daemon_that_cannot_start_costs_the_calls_and_not_the_hosts_start(sandbox):
    broken = sandbox.folder / "broken/trio.py"
    write(broken.parent, {broken.name: "raise ImportError('a broken installation')"})
    host = sandbox.attach(env={"PYTHONPATH": str(broken.parent)})
    failed = host.response(host.send("tools/call", name="changes"))
    assert "groundwire logs" in failed["error"]["message"]
    assert "changes" in host.tools()
    broken.unlink()
    assert host.ask("changes")["events"] == []
    assert host.unclaimed == []


def test_with_a_damaged_manifest_the_daemon_answers(sandbox):
    env = copy_installation(sandbox.folder / "other")
    write(sandbox.folder, {"other/groundwire/daemon/relay/manifest.json": "{"})
    assert "changes" in sandbox.attach(env=env).tools()
