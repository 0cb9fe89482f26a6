import json
import os

import pytest
from groundwire.stores.specs.builds import builds_in
from groundwire.tools.registry import detect
from groundwire.watchers.footprint import Reader
from support import write
from support.hook import Conversation
from support.toolchain import link_packages, modern_path
from support.upstream import clause, document, steps

BUILD = (
    "node -e 'fs.mkdirSync(\"out\")' && ecmarkup --load-biblio ./biblio.json --verbose spec.emu "
    "out/index.html --write-biblio out/biblio.json --assets-dir out --lint-spec"
)
SCRIPTS = {"build": "npm run build-loose -- --strict", "build-loose": BUILD}
SPEC = document(
    {"title": "Crates", "stage": 1, "copyright": "false"},
    clause("sec-crates", "Crates", '<emu-import href="parts/weigh.html"></emu-import>'),
)
GOOD = ("Let _weight_ be _crate_.[[Weight]].", "Return _weight_.")


def weigh(*lines):
    return clause("sec-weigh", "Weigh ( _crate_ )", steps(*lines)) + "\n"


def package(scripts):
    return json.dumps({"scripts": scripts, "devDependencies": {"ecmarkup": "*"}})


def files_in(folder):
    return {os.path.join(top, name) for top, *lists in os.walk(folder) for n in lists for name in n}


@pytest.fixture
def project(sandbox):
    biblio = json.dumps({"location": "https://example.invalid/", "entries": []})
    files = {"package.json": package(SCRIPTS), "spec.emu": SPEC, "biblio.json": biblio}
    write(sandbox.project, files | {"parts/weigh.html": weigh(*GOOD)})
    link_packages(sandbox.project, "ecmarkup")
    sandbox.env["PATH"] = modern_path()
    return sandbox.project


async def test_a_mistake_reaches_the_call_the_feed_and_the_hook(inline, project):
    agent, before = Conversation(inline), files_in(project)
    assert "lint" in (await inline.ask("changes"))["not_covered"]
    assert await agent.edit("parts/weigh.html", weigh("Let _old_ be 1.", *GOOD)) is None
    first = await inline.refused("spec_lint")
    assert [warning["rule"] for warning in first["warnings"]] == ["unused-declaration"]
    clock = (await inline.ask("changes"))["clock"]

    wrong = weigh("Set _crate_.[[Tare]] to _tare_.", "Let _old_ be 1.", *GOOD)
    told = await agent.edit("parts/weigh.html", wrong)

    assert ('"tare"' in told, '"old"' in told) == (True, False), told
    (event,) = (await inline.ask("changes", since=clock, subjects="lint"))["events"]
    assert event["summary"] == "1 new warning; 2 in all"
    found = (await inline.refused("spec_lint"))["warnings"][0]
    assert (found["file"], found["line"], found["clause"]) == ("parts/weigh.html", 4, "sec-weigh")
    assert "parts/weigh.html #sec-weigh\n  4:" in await inline.text("spec_lint")
    assert files_in(project) == before


async def test_a_run_that_stops_is_never_clean_and_a_clean_one_writes_nothing(inline, project):
    (project / "parts/weigh.html").unlink()
    stopped = await inline.refused("spec_lint")
    (fatal,) = stopped["warnings"]
    assert (stopped["complete"], fatal["rule"], fatal["file"]) == (False, "fatal", "spec.emu")
    assert "weigh.html" in fatal["message"]

    write(project, {"parts/weigh.html": weigh(*GOOD)})
    before = files_in(project)
    clean = await inline.ask("spec_lint")
    assert (clean["total"], clean["complete"], "hint" in clean) == (0, True, False)
    assert files_in(project) == before


async def test_without_ecmarkup_it_says_how_to_get_it(inline, sandbox):
    write(sandbox.project, {"package.json": package(SCRIPTS), "spec.emu": SPEC})
    answer = await inline.refused("spec_lint")
    assert (answer["reason"], "`npm install`" in answer["message"]) == ("no_ecmarkup", True)


@pytest.mark.parametrize(
    ("files", "is_listed"),
    [
        ({"package.json": package({}), "spec.emu": SPEC}, True),
        ({"package.json": package({"build": "ecmarkup a.html b.html"})}, True),
        ({"package.json": package({})}, False),
        ({"package.json": "{}", "spec.html": "<p>Browser tests</p>"}, False),
    ],
)
def test_it_is_listed_only_where_it_can_apply(tmp_path, files, is_listed):
    write(tmp_path, files)
    assert ("lint" in detect(Reader(), tmp_path)) == is_listed


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        (SCRIPTS, [("spec.emu", "--load-biblio ./biblio.json --lint-spec", None)]),
        ({"build": "A=1 npx --yes ecmarkup 'my spec.emu' > out.html"}, [("my spec.emu", "", None)]),
        ({"make": "cd doc && ecmarkup --assets=inline -w a.html"}, [("doc/a.html", "", None)]),
        (
            {"build": "npm run e -- --multipage a.emu out", "e": "node ./bin/ecmarkup.js"},
            [("a.emu", "", "bin/ecmarkup.js")],
        ),
        (
            {
                "build": "ecmarkup a.emu",
                "lint": "ecmarkup --lint-spec a.emu",
                "x": "ecmarkup b.emu",
            },
            [("a.emu", "--lint-spec", None)],
        ),
        ({"build": "echo ecmarkup a.emu; ecmarkup $FILE; ecmarkup ../a.emu; ecmarkup 'a"}, []),
        ({"build": "npm run build"}, []),
    ],
)
def test_the_command_is_read_from_the_scripts(scripts, expected):
    builds = builds_in(package(scripts).encode())
    assert [(b.source, " ".join(b.options), b.wrapper) for b in builds] == expected
