"""A call sees every write that finished before it was sent, or says that it is stale and why."""

import time
from collections import Counter

import pytest
from faults.model import App, Program, Spec, Suite
from faults.world import PROJECT, logged_tracebacks
from support import copy_installation, write
from support.toolchain import link_compiler
from support.typescript import tsc_errors

COMPILERS = ("5", "7")


def send(host, question):
    return host, host.send("tools/call", name=question.tool, arguments=question.arguments)


def receive(host, sent):
    answer = host.response(sent)["result"]["structuredContent"]
    assert answer.get("reason") != "internal_error", answer
    return answer


def check(question, answer):
    stale = [stamp for stamp in answer.get("freshness", ()) if stamp["state"] == "stale"]
    if question.expected is None:
        assert "reason" in answer or (stale and all(stamp["reason"] for stamp in stale))
        return "said to be stale"
    assert not stale
    assert question.gist(answer) == question.expected
    return "fresh"


def attach_hosts(sandbox):
    """Hosts whose answers are checked, on two daemons of one home, and hosts that can only fail."""
    second_daemon = copy_installation(sandbox.folder / "reinstalled")
    sound = [{}, {"TZ": "Asia/Tokyo", "LC_ALL": "C"}, second_daemon]
    broken = [{"NODE_OPTIONS": "--no-such-option"}, {"PATH": str(sandbox.folder / "empty")}]
    # The first to attach starts the daemon, which must not keep that host's environment.
    failing = [sandbox.attach(env=env) for env in broken]
    return [sandbox.attach(env=env) for env in sound], failing


@pytest.mark.timeout(0)
@pytest.mark.parametrize("major", COMPILERS)
def test_random_changes_give_no_silently_stale_answer(sandbox, chance, pytestconfig, major):
    project = sandbox.project
    write(project, {name: PROJECT[name] for name in ("package.json", "tsconfig.json")})
    write(project, {".gitignore": "node_modules\ntarget\n", "conform.toml": "[typescript]\n"})
    link_compiler(project, major)
    program, app = Program(chance, project), App(chance, project)
    sources = [Spec(chance, sandbox.vendor), Suite(chance, sandbox.vendor), program, app]
    hosts, broken = attach_hosts(sandbox)
    done, verdicts = [], Counter()
    try:
        for _ in range(pytestconfig.getoption("operations") // len(COMPILERS)):
            source = chance.choice(sources)
            early, late = chance.choice([*hosts, *broken]), chance.sample(hosts, 2)
            # This call races with the change, so that later ones meet a reload under way.
            racing = send(early, source.question())
            time.sleep(chance.choice([0, 0, 0.001, 0.004]))
            done.append(f"{type(source).__name__}.{source.change()}")
            # Sometimes file events get there first, and sometimes a timestamp comes to be trusted.
            time.sleep(chance.choices([0, 0.05, 0.11], [18, 1, 1])[0])
            questions = [source.question() for _ in late]
            calls = [send(host, question) for host, question in zip(late, questions, strict=True)]
            for question, call in zip(questions, calls, strict=True):
                answer = receive(*call)
                try:
                    verdicts[check(question, answer)] += 1
                except (AssertionError, LookupError) as error:
                    error.add_note(f"change {len(done)}, after {done[-6:]}:\n{question}\n{answer}")
                    raise
            receive(*racing)
    finally:
        app.server.kill()
    print(f"TypeScript {major}: {len(done):,} changes; answers {dict(verdicts)}")
    assert verdicts["fresh"] > verdicts["said to be stale"] > 0
    assert [error[:2] for error in program.errors()] == [e[:2] for e in tsc_errors(project)]
    assert logged_tracebacks(sandbox) == ""
