"""Random lives of a dev server, checked against what it did; and random harm to its files."""

import json
import random
import shutil

import pytest
from groundwire.tools.taujs import TOOLSET
from support.inline import open_inline
from support.taujs import GENERATIONS, route


@pytest.mark.parametrize("generation", ["B", "E"])
async def test_every_answer_agrees_with_what_happened(sandbox, boot, generation):
    chance = random.Random(generation)
    servers, running = [boot(generation)], True
    for _ in range(4):
        async with open_inline(sandbox) as inline:
            await inline.ask("taujs_overview")
            for _ in range(12):
                server, step = servers[-1], chance.random()
                if not running:
                    servers.append(boot(generation, [route(f"/{n}") for n in range(len(servers))]))
                    running = True
                elif step < 0.15:
                    chance.choice([server.kill, server.close])()
                    running = False
                    if step < 0.05:
                        shutil.rmtree(server.root)
                elif step < 0.3 and server.episodes:
                    chance.choice(server.episodes[-200:])["client"] = {"hydrated": False}
                    server.flush()
                else:
                    for _ in range(chance.randrange(60)):
                        server.request(
                            f"r{chance.randrange(99)}", error=chance.choice([None, "no"])
                        )
                    server.flush()
                overview = await inline.ask("taujs_overview")
                assert overview["routeCount"] == len(servers[-1].graph["routes"])
                assert overview["freshness"][0]["state"] == ("live" if running else "stale")
                await check_requests(inline, chance.choice(servers))


async def check_requests(inline, server):
    answer = await inline.ask("taujs_get_recent_episodes", boot=server.id, limit=1000)
    expected = [
        (e["requestId"], e["at"], bool(e["client"] and not e["error"])) for e in server.episodes
    ]
    rows = reversed(answer["episodes"]["items"])
    assert [(row["requestId"], row["at"], "degraded" in row) for row in rows] == expected
    assert answer["history"] == {"state": "recording"}


ROUNDS = 15
ODD = [None, True, -1, 1e308, 2**70, "", "\ud800", "a\nb", "9999-99-99T99:99:99Z", [], {}, [{}]]
QUESTIONS = {"requestId": "bad", "service": "books", "path": "/book/7"}


def harm(value, chance):
    """Replace one part of a JSON value, at any depth."""
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if isinstance(value[key], dict | list) and value[key] and chance.random() < 0.8:
        harm(value[key], chance)
    else:
        value[key] = json.loads(json.dumps(chance.choice(ODD)))


@pytest.mark.parametrize("generation", GENERATIONS)
async def test_no_harm_to_a_file_makes_a_tool_crash(inline, boot, generation):
    chance = random.Random(generation)
    server = boot(generation).fail("bad", ["get (/x/src/books.ts:1:1)"]).flush()
    await inline.ask("taujs_overview")
    server.kill()
    files = {path: path.read_text() for path in sorted(server.folder.iterdir())}
    for _ in range(ROUNDS):
        path = chance.choice(list(files))
        value = json.loads(files[path])
        harm(value, chance)
        server.write(path.name, value)
        for tool in TOOLSET.tools:
            fields = tool.arguments.__struct_encode_fields__
            arguments = {k: v for k, v in (QUESTIONS | {"boot": server.id}).items() if k in fields}
            answer, failed = await inline.outcome(tool, arguments)
            assert answer["ok"] != failed
        server.write(path.name, files[path])
