"""The files that typescript-ai-native committed for its own fixtures and demo are reproduced."""

import os
import shutil
from pathlib import Path

import pytest
from support.discipline import BASELINE, open_workbench
from support.toolchain import COMPILERS

CHECKOUT = os.environ.get("ORIGINAL_VIBEVM")
FIXTURES = (
    "packages/org.vibevm.ai-native/typescript-ai-native-mcp/v1.0.0/tools/ts-extract/test/fixtures"
)

pytestmark = pytest.mark.skipif(not CHECKOUT, reason="ORIGINAL_VIBEVM names no checkout of vibevm")


@pytest.fixture(scope="module", params=COMPILERS)
async def workbench(request, tmp_path_factory):
    async with open_workbench(tmp_path_factory.mktemp("original"), request.param) as opened:
        yield opened


@pytest.fixture
def copy(project):
    return lambda folder, to=".": shutil.copytree(
        Path(CHECKOUT, folder), project.root / to, dirs_exist_ok=True
    )


@pytest.mark.parametrize(
    ("name", "findings", "orphans", "unparsed"),
    [("clean", 0, 0, []), ("dirty", 8, 2, ["src/rubble.ts"])],
)
async def test_the_fixtures(project, copy, name, findings, orphans, unparsed):
    copy(f"{FIXTURES}/{name}")
    committed = project.text("specmap.json")
    project.write({"specmap.json": None})
    written = await project.ask("specmap_write")
    assert project.text("specmap.json") == committed
    assert len(written["orphans"]) == orphans
    assert [each["file"] for each in written["unparsed"]] == unparsed
    assert len(await project.new_findings()) == findings
    await project.ask("conform_freeze")
    assert await project.new_findings() == []


async def test_the_demo_and_its_bench(project, copy):
    copy("research/ts-demo")
    index = await project.refused("specmap_check")
    # The demo's own gate is red too: this export was added with no tag.
    assert (index["drift"], [o["symbol"] for o in index["orphans"]]) == (
        [],
        ["src/main.ts::compose"],
    )
    await project.ask("conform_check")
    committed = project.json(BASELINE)
    project.write({BASELINE: None})
    await project.ask("conform_freeze")
    assert project.json(BASELINE) == committed

    copy("research/tcg-bench/corpus", "corpus")
    project.install("@types/node")
    answer = await project.ask("tcg_bench", corpus="corpus", report="report.json")
    assert [case["agree"] for case in answer["bench"]["cases"]] == [True] * 7
