"""Which project a call acts on, and that a warm answer is always the cold one."""

import random

from groundwire.stores.discipline.store import Discipline
from support.discipline import BASELINE, CART, CELLS, SPEC, SPECMAP, TILL


async def test_a_workspace_package_is_gated_by_its_own_policy(project):
    project.write(
        {
            "package.json": {"workspaces": ["packages/*"]},
            "packages/web/package.json": {},
            "packages/api/package.json": {},
            "packages/api/tsconfig.json": {"compilerOptions": {"lib": ["es5"]}},
            "packages/api/conform.toml": CELLS,
            "packages/api/src/cells/a/index.ts": "export let a: any;",
            "packages/api/src/cells/b/index.ts": "export type B = 1 & { __brand: 1 };",
        }
    )
    file = "packages/api/src/cells/a/index.ts"
    answer = await project.refused("conform_check")
    assert answer["notices"] == ["Paths are relative to packages/api."]
    assert (await project.refused("tcg_validate", file=file))["reason"] == "conform_red"
    scope = await project.ask("tcg_scope", file=file)
    assert (scope["seam_file"], scope["branded"][0]["name"]) == (file, "B")

    await project.ask("init", project="packages/web")
    answer = await project.refused("conform_freeze")
    assert answer["suggestions"] == ["packages/api", "packages/web"]
    await project.ask("conform_freeze", project="packages/api")
    assert project.json(f"packages/api/{BASELINE}")["findings"]
    await project.ask("tcg_validate", file=file)
    stores = dict(project.inline.runtime.stores)
    project.inline.runtime.release([project.root])
    assert project.inline.runtime.stores == stores
    assert (await project.refused("health", project=".."))["reason"] == "outside_root"


SOURCES = [
    "",
    "export let a: any;",
    'import "../b/inner";\nimport "@b/inner";',
    f"/** @implements {CART} r=1 */\nexport let a = b!;",
    f"/** @scope {TILL} */\nexport let a = process.env.A;",
    "export function (",
]
VERSIONS = {
    "conform.toml": [
        CELLS,
        CELLS + 'composition_root = "src/main.ts"',
        CELLS + 'seam = "inner"',
        "[",
    ],
    "specmap.toml": [SPECMAP, SPECMAP + 'exempt = ["src"]', SPECMAP.replace("shop", "other")],
    "tsconfig.json": [{}, {"compilerOptions": {"paths": {"@b/*": ["./src/cells/b/*"]}}}],
    "spec/SHOP.md": [SPEC, SPEC.replace("r2", "r1"), b"\xff"],
    **dict.fromkeys(
        ["src/main.ts", "src/cells/a/x.ts", "src/cells/a/x.test.ts", "src/n/e/w.ts"], SOURCES
    ),
}


async def test_after_any_edits_a_warm_answer_is_the_cold_one(project):
    chance, stores = random.Random(1), project.inline.runtime.stores
    project.write({"src/cells/a/index.ts": "", "src/cells/b/index.ts": ""})

    async def answers():
        found = [await project.call(tool) for tool in ("conform_check", "specmap_check")]
        return [{**answer, "freshness": None} for answer in found]

    for _ in range(40):
        for name in chance.sample(list(VERSIONS), 2):
            delete = (project.root / name).exists() and chance.random() < 0.2
            project.write({name: None if delete else chance.choice(VERSIONS[name])})
        if chance.random() < 0.3:
            await project.call(chance.choice(["conform_freeze", "specmap_write"]))
        warm = await answers()
        kept = {key: stores.pop(key) for key in list(stores) if isinstance(stores[key], Discipline)}
        assert await answers() == warm
        stores |= kept
