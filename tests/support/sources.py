"""Shorthands for the tests of where editions come from."""

import json
import shutil

import anyio
from groundwire.stores.vendor.fetch_request import FetchRequest


async def stamp(inline, id="sec-scope", **arguments):
    (only,) = (await inline.ask("clause_get", id=id, **arguments))["freshness"]
    return only


async def first_step(inline, id="ToNumber", **arguments):
    """The text of a clause's first step, and the answer's stamp."""
    answer = await inline.ask("clause_get", id=id, **arguments)
    return answer["algorithms"][0]["steps"][0]["text"], answer["freshness"][0]


async def fetch(inline, *sources, editions=(), history=False):
    """What `groundwire fetch` does, in this process. Gives each checkout's outcome by subject."""
    request = FetchRequest(inline.runtime, inline.session, sources, editions, history=history)
    outcomes = []
    for repository in await request.repositories():
        outcomes += await request.fetch(repository, lambda *_: None)
    return {outcome.slot.subject: outcome for outcome in outcomes}


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def folders(vendor):
    return sorted(path.name for path in vendor.glob("[!.]*"))


def age(vendor, hours):
    """Make it that much longer since upstream was last asked anything."""
    path = vendor / ".groundwire" / "ledger.json"
    ledger = json.loads(path.read_text())
    for entry in (*ledger["placements"].values(), *ledger["listings"].values()):
        entry["checked_at"] -= hours * 3600
    path.write_text(json.dumps(ledger))


def wrap_git(sandbox, script=""):
    """Log each run of git, then run some shell with `$GIT` the real one. Gives the log."""
    log, wrapper = sandbox.folder / "git.log", sandbox.folder / "bin" / "git"
    wrapper.parent.mkdir(exist_ok=True)
    real = shutil.which("git")
    wrapper.write_text(f'#!/bin/sh\nGIT={real}\necho "$*" >> {log}\n{script}\nexec $GIT "$@"\n')
    wrapper.chmod(0o755)
    log.write_text("")
    sandbox.env["PATH"] = f"{wrapper.parent}:{sandbox.env['PATH']}"
    return log


async def until(condition):
    """Wait for something that happens in the background, and give the condition's value."""
    with anyio.fail_after(60):
        while not (value := await condition()):  # noqa: ASYNC110
            await anyio.sleep(0.02)
    return value
