"""Types that a framework has yet to generate are named, and cause no false error."""

import json

from support.typescript import tsconfig

LAYOUT = 'export default (props: LayoutProps<"/">) => props;\n'
ROUTES = 'export {};\ndeclare global { type LayoutProps<Route extends "/"> = { route: Route } }\n'


def framework(name, version, *generated):
    return {
        "package.json": json.dumps({"dependencies": {name: version}}),
        f"node_modules/{name}/package.json": json.dumps({"version": version}),
        "tsconfig.json": tsconfig(include=["app", *generated]),
        ".gitignore": ".next\nnext-env.d.ts\n.react-router\n",
    }


def validator(*routes):
    return "".join(
        f'// Validate ../../app/{route}.ts\nimport {{}} from "../../app/{route}.js";\n'
        for route in routes
    )


def test_next_routes_before_and_after_their_types_are_generated(project):
    def waiting():
        return project.ask("tcg_diagnostics").get("not_checked", [""])[0].partition(":")[0]

    app = {"app/layout.ts": LAYOUT, "app/logo.ts": 'export { default } from "./a.png";\nnope;\n'}
    project.become({**framework("next", "16.0.0", ".next/types/*", "next-env.d.ts"), **app})
    assert project.broken() == [("app/logo.ts", 2304)]
    assert waiting() == "app/layout.ts, app/logo.ts"
    assert "next typegen" in project.ask("tcg_validate", file="app/layout.ts")["caveats"][0]

    generated = {
        "next-env.d.ts": 'declare module "*.png";\n',
        ".next/types/routes.d.ts": ROUTES,
        ".next/types/validator.ts": validator("layout", "deleted/page") + "nope;\n",
    }
    project.write({**generated, "app/logo.ts": None})
    assert (project.broken(), waiting()) == ([], "")

    elsewhere = LAYOUT.replace('"/"', '"/shop"')
    project.write({"app/shop/layout.ts": elsewhere, "app/layout.ts": elsewhere})
    assert (project.broken(), waiting()) == ([("app/layout.ts", 2344)], "app/shop/layout.ts")


def test_a_react_router_route_whose_types_are_missing(project):
    home = 'import type { Route } from "./+types/home";\nimport {} from "./absent";\nlet a: Route;'
    project.become({**framework("@react-router/dev", "7.9.0"), "app/home.ts": home})
    assert [line for _, line, _, _ in project.errors()] == [2]
    assert "react-router typegen" in project.ask("tcg_diagnostics")["not_checked"][0]
    project.write({"package.json": "{}"})
    assert [line for _, line, _, _ in project.errors()] == [1, 2]
