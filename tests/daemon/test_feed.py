"""The feed, from a save to `changes`, subscriptions, `watch` and `status`."""

import json
import os
import signal
import subprocess

import pytest
from groundwire.stores.base.events import Event, Scope
from groundwire.stores.specs.editions.sources import ProjectDocument
from support import eventually, write
from support.host import GROUNDWIRE, MODERN, Sandbox
from support.toolchain import link_compiler
from support.upstream import language

URI = "tc39://262/local/sec-tonumber"
UPDATED = "notifications/resources/updated"


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("feed")) as sandbox:
        yield sandbox


def save(project, step):
    write(project, {"draft": language(number=step)})
    os.replace(project / "draft", project / "spec.html")


@pytest.fixture
def project(tmp_path):
    save(tmp_path, "Return zero.")
    return tmp_path


async def test_a_clock_that_cannot_be_answered_for_is_never_nothing(inline):
    clock = (await inline.ask("changes"))["clock"]
    assert not (await inline.ask("changes", since=clock))["fresh_instance"]
    for foreign in ("0a0a0a0a:0", "nonsense", clock + "99"):
        assert (await inline.ask("changes", since=foreign, wait_ms=600_000))["fresh_instance"]
    for _ in range(2001):
        inline.runtime.feed.publish(Scope(), Event(subject="x", kind="x", summary="x"))
    assert (await inline.ask("changes", since=clock))["fresh_instance"]


async def test_a_burst_of_events_arrives_whole_over_several_answers(inline):
    save(inline.root, "Return zero.")
    clock, seen = (await inline.ask("changes"))["clock"], []
    for count in range(500):
        event = Event(subject="local", kind="noted", summary=str(count).ljust(200))
        ProjectDocument.of(inline.runtime, inline.root, {}).publish(event)
    while (answer := await inline.ask("changes", since=clock))["events"]:
        assert len(json.dumps(answer, separators=(",", ":"))) < 32_000
        seen += [int(event["summary"]) for event in answer["events"]]
        assert answer.get("more", 0) == 500 - len(seen)
        clock = answer["clock"]
    assert seen == list(range(500))


def test_a_host_hears_of_its_own_project_only(box, project, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    save(elsewhere, "Return zero.")
    mine, theirs = box.attach(root=project), box.attach(root=elsewhere)
    mine.ask("clause_get", id="ToNumber", edition="local")
    clock = theirs.ask("changes")["clock"]
    save(project, "Return one.")
    (event,) = mine.ask("changes", since=clock)["events"]
    assert (event["subject"], "sec-tonumber" in json.dumps(event)) == ("local", True)
    assert mine.ask("changes", since=clock, subjects=["402"])["events"] == []
    assert theirs.ask("changes", since=clock)["events"] == []


def test_waiting_ends_with_the_next_event(box, project):
    host = box.attach(root=project)
    arguments = {"since": host.ask("changes")["clock"], "wait_ms": 100_000}
    sent = host.send("tools/call", name="changes", arguments=arguments)
    host.request("ping")
    save(project, "Return one.")
    assert host.response(sent)["result"]["structuredContent"]["events"][0]["subject"] == "local"


def test_a_subscription_fires_for_its_clause_and_survives_the_daemon(box, project):
    host = box.attach(root=project)
    host.request("resources/subscribe", uri=URI)
    host.request("resources/subscribe", uri="tc39://262/local/sec-scope")
    save(project, "Return one.")
    assert host.notification(UPDATED)["params"] == {"uri": URI}
    host.request("resources/unsubscribe", uri="tc39://262/local/sec-scope")
    assert host.unclaimed == []

    os.kill(box.status()["pid"], signal.SIGKILL)
    assert host.notification(UPDATED)["params"] == {"uri": URI}
    save(project, "Return two.")
    assert host.notification(UPDATED)["params"] == {"uri": URI}
    assert "Return two." in host.request("resources/read", uri=URI)["contents"][0]["text"]
    assert host.unclaimed == []


def test_a_listener_hears_of_its_clause_and_of_the_daemons_end(box, project):
    host = box.attach(root=project, protocol=MODERN)
    stream = host.send("subscriptions/listen", notifications={"resourceSubscriptions": [URI]})
    host.notification("notifications/subscriptions/acknowledged")
    save(project, "Return one.")
    assert host.notification(UPDATED)["params"]["uri"] == URI
    os.kill(box.status()["pid"], signal.SIGKILL)
    assert "error" in host.response(stream)
    assert "Return one." in json.dumps(host.ask("clause_get", id="ToNumber", edition="local"))


def test_watch_prints_plain_lines_when_piped(box, project):
    argv = [GROUNDWIRE, "watch"]
    with subprocess.Popen(
        argv, cwd=project, env=box.env, stdout=subprocess.PIPE, text=True
    ) as watch:
        try:
            assert "local" in watch.stdout.readline()
            save(project, "Return \x1b[2Jone.")
            lines = [watch.stdout.readline()]
            while not lines[-1].lstrip().startswith("+"):
                lines.append(watch.stdout.readline())
        finally:
            watch.send_signal(signal.SIGINT)
    assert watch.returncode == 0
    assert "one." in lines[-1]
    assert "\x1b" not in "".join(lines)


def test_watch_follows_type_errors_as_json(box, tmp_path):
    write(tmp_path, {"tsconfig.json": "{}", "a.ts": "export const n: number = 1;"})
    link_compiler(tmp_path, "7")
    argv = [GROUNDWIRE, "watch", "--types", "--json"]
    with subprocess.Popen(argv, cwd=tmp_path, env=box.env, stdout=subprocess.PIPE) as watch:
        try:
            # The fourth call is the one that waits, after the check, `local` and the clock.
            eventually(lambda: any(host["calls"] > 3 for host in hosts_in(box, tmp_path)), 100)
            write(tmp_path, {"a.ts": "export const n: number = true;"})
            event = json.loads(watch.stdout.readline())
        finally:
            watch.terminate()
    assert (event["subject"], "TS2322" in event["diff"][0]) == ("typescript", True)


def hosts_in(box, root):
    return [host for host in box.status().get("hosts", []) if host["root"] == str(root.resolve())]


def test_status_names_what_is_wrong(box, project):
    host = box.attach(root=project)
    host.ask("clause_get", id="ToNumber", edition="local")
    write(project, {"spec.html": language().replace("</emu-clause>", "", 1)})
    eventually(lambda: "local: " in box.run("status").stdout.partition("Problems")[2])
    assert "spec.html" in box.run("status").stdout.partition("Problems")[2]
