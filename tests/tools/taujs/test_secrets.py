"""No query value or boot token reaches an answer, an event or the disk."""

import json

import pytest
from support import write
from support.inline import open_inline
from support.taujs import TOKEN, stored_bytes

STACK = "Error: boom\n    at get (/app/src/books.ts:2:20)"

# The query's keys, and a line that holds one of its values.
PLANTED = [
    (["q"], "searching", {"q": "SECRET"}),
    (["q"], "searching", {"params": {"list": [{"q": ["SECRET"]}]}}),
    (["q"], "searching", {"params": {"q": "SECRET"}, "stack": STACK}),
    (["code"], "callback", {"code": "SECRET"}),
    (["error"], "callback", {"error": "SECRET"}),
    (["url"], "redirecting", {"url": "/SECRET"}),
    (["filter"], "parsed", {"filter": {"name": "SECRET"}}),
    (["filter[name]"], "parsed", {"filter": {"name": "SECRET"}}),
    (["ids[]"], "parsed", {"ids": ["SECRET"]}),
    (["q"], "searching for q=SECRET now", {}),
    (["q"], 'searching for q="a SECRET"', {}),
    (["q"], 'query {"page":"1","q":"a \\" SECRET"}', {}),
    (["q"], "query", {"text": "{ page: 1, q: 'SECRET"}),
    (["q"], "failed", {"error": {"message": "bad q=SECRET", "stack": f"q=SECRET {STACK}"}}),
    (["q"], "sent to /in/%252Fa%253Fq%253DSECRET", {}),
]


def plant(server):
    for name, (_, message, meta) in enumerate(PLANTED):
        server.log(str(name), message, **meta)


def finish(server):
    for name, (keys, *_) in enumerate(PLANTED):
        server.request(str(name), keys=keys, error=f"bad {keys[0]}=SECRET")


@pytest.fixture
async def everything(inline, sandbox):
    """All that can be had about the planted requests, as text."""
    write(inline.root, {"package.json": '{"dependencies": {"@taujs/server": "*"}}'})
    clock = (await inline.ask("changes"))["clock"]

    async def gather(server):
        for line in server.logs:
            line["at"] = min(line["at"], "2020-01-01T00:00:00.000Z")  # So that nothing is awaited.
        server.flush()
        answers = [await inline.ask("taujs_doctor", boot=server.id)]
        for name in range(len(PLANTED)):
            for tool in ("taujs_get_episode_logs", "taujs_diagnose"):
                answers.append(await inline.ask(tool, requestId=name, boot=server.id))
        answers.append(await inline.ask("changes", since=clock))
        return json.dumps(answers) + stored_bytes(sandbox.home).decode("latin-1")

    return gather


async def test_before_and_after_the_episode(boot, everything):
    server = boot()
    plant(server)
    assert "SECRET" not in await everything(server)
    finish(server)
    assert "SECRET" not in await everything(server)


async def test_a_request_that_never_ends(boot, everything):
    server = boot()
    plant(server)
    server.kill()
    assert "SECRET" not in await everything(server)


async def test_withheld_fields_come_back_with_the_episode(sandbox, boot):
    server = boot()
    server.log("slow", "searching", term="SECRET", shelf="poetry")
    server.flush().kill()
    ask = {"requestId": "slow", "boot": server.id}
    async with open_inline(sandbox) as inline:
        answer = await inline.ask("taujs_get_episode_logs", **ask)
    assert answer["logs"][0]["meta"] == {"term": "[withheld]", "shelf": "[withheld]"}
    assert "[withheld]" in answer["note"]
    server.request("slow", keys=["term"])
    server.flush()
    async with open_inline(sandbox) as restarted:
        answer = await restarted.ask("taujs_get_episode_logs", **ask)
    assert answer["logs"][0]["meta"] == {"term": "[redacted]", "shelf": "poetry"}
    assert b"poetry" in stored_bytes(sandbox.home)
    assert b"SECRET" not in stored_bytes(sandbox.home)


async def test_an_earlier_request_with_the_same_id_does_not_vouch_for_a_line(inline, boot, sandbox):
    server = boot()
    server.request("twin")
    server.flush()
    await inline.ask("taujs_overview")
    server.now(new=False)
    server.now()  # Lines are dated to the millisecond.
    server.log("twin", "searching", term="SECRET", shelf="poetry")
    server.flush()
    assert "SECRET" not in json.dumps(await inline.ask("taujs_get_episode_logs", requestId="twin"))
    server.request("twin", keys=["term"])
    server.flush()
    answer = await inline.ask("taujs_get_episode_logs", requestId="twin")
    assert answer["logs"][0]["meta"] == {"term": "[redacted]", "shelf": "poetry"}
    assert b"SECRET" not in stored_bytes(sandbox.home)


@pytest.mark.parametrize(
    ("url", "user"),
    [("/gift", "ann"), ("/gift?a=1", "[withheld]"), ("/gift/" + "x" * 194, "[withheld]")],
    ids=["no query", "query", "cut"],
)
async def test_an_error_with_no_episode_stays_diagnosable(inline, boot, url, user):
    server = boot()
    server.log("auth", "checking", user="ann")
    server.log("auth", "boom", route="/gift", url=url, httpStatus="500", stack=STACK)
    server.flush().kill()
    answer = await inline.ask("taujs_diagnose", route="/gift", boot="previous")
    assert (answer["place"]["line"], answer["logs"][0]["meta"]) == (2, {"user": user})
    assert answer["logs"][1]["meta"]["httpStatus"] == "500"


async def test_the_token_of_a_server_that_lost_its_marker(inline, boot):
    first = boot()
    await inline.ask("taujs_overview")
    second = boot(started=False)
    second.marker["token"] = "the-token-of-the-second-server"
    second.start()
    await inline.ask("taujs_overview")
    first.fail("r1", [], message=f"refused {TOKEN}").flush()
    answer = await inline.ask("taujs_get_episode_logs", requestId="r1", boot=first.id)
    assert answer["logs"][0]["meta"]["error"]["message"] == "refused [redacted]"
