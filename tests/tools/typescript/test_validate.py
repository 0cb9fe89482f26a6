import pytest
from support.typescript import codes, places, tsconfig

MONEY = "export function cents(amount: number): number {\n  return amount * 100;\n}\n"
MAIN = 'import { cents } from "./money";\nexport const price: number = cents(2);\n'
FILES = {"src/money.ts": MONEY, "src/main.ts": MAIN}
WRONG = 'export const count: number = "one";\n'


def test_a_sound_file_is_green_and_stamped(project):
    project.become(FILES)
    answer = project.ask("tcg_validate", file="./src/main.ts", language="typescript")
    assert (answer["diagnostics"], answer["degraded"]) == ([], False)
    stamp = answer["freshness"][0]
    assert (stamp["source"], stamp["state"]) == ("compiler", "live")
    assert stamp["revision"].startswith(f"{project.major}.")


def test_an_error_is_a_failure_that_keeps_its_answer(project):
    project.become({"src/a.ts": f"\n{WRONG}"})
    answer = project.refused("tcg_validate", file=str(project.root / "src/a.ts"))
    assert answer["reason"] == "type_errors"
    assert answer["diagnostics"] == [
        {
            "line": 2,
            "character": 13,
            "code": 2322,
            "category": "error",
            "message": "Type 'string' is not assignable to type 'number'.",
        }
    ]


def test_syntax_errors_come_alone(project):
    project.become({"src/a.ts": f"{WRONG}const = ;\n"})
    assert 2322 not in codes(project.refused("tcg_validate", file="src/a.ts"))


def test_content_holds_for_one_call_only(project):
    project.become(FILES)
    changed = MONEY.replace("): number", "): string")
    for content, expected in [(changed, [2322]), (MONEY, []), (WRONG, [2322]), ("", [])]:
        answer = project.call("tcg_validate", file="src/money.ts", content=content)
        assert codes(answer) == expected
        assert codes(project.call("tcg_validate", file="src/main.ts")) == []
    assert project.errors() == []
    assert (project.root / "src/money.ts").read_text() == MONEY


def test_content_may_be_of_a_new_file_in_a_new_folder(project):
    project.become(FILES)
    content = 'import { cents } from "../../money";\ncents("2");\n'
    assert codes(project.refused("tcg_validate", file="src/a/b/c.ts", content=content)) == [2345]
    assert project.refused("tcg_validate", file="src/a/b/c.ts")["reason"] == "no_such_file"
    assert project.errors() == []
    assert not (project.root / "src/a").exists()


@pytest.mark.parametrize(
    ("saved", "place"),
    [
        (b"// one\r\n// two\r\n" + WRONG.encode(), (3, 13)),
        (b"// one\r// two\r" + WRONG.encode(), (3, 13)),
        (b"\xef\xbb\xbf" + WRONG.encode(), (1, 13)),
        (f"/*é*/{WRONG}".encode("utf-16"), (1, 18)),
        (b"\xfe\xff" + WRONG.encode("utf-16-be"), (1, 13)),
        (f"/*😀😀*/{WRONG}".encode(), (1, 21)),
    ],
    ids=["crlf", "cr", "bom", "utf-16le", "utf-16be", "astral"],
)
def test_places_count_utf16_units_however_the_file_is_saved(project, saved, place):
    project.become({"src/a.ts": saved})
    assert places(project.call("tcg_validate", file="src/a.ts")["diagnostics"]) == [
        ("", *place, 2322)
    ]
    at = "{}:{}".format(*place)
    assert project.ask("tcg_type", file="src/a.ts", position=at)["display"] == "const count: number"


def test_tsx_and_checked_javascript(project):
    project.become(
        {
            "tsconfig.json": tsconfig({"jsx": "preserve", "allowJs": True, "checkJs": True}),
            "src/jsx.d.ts": "declare namespace JSX { interface IntrinsicElements { b: {n: 1} } }",
            "src/view.tsx": "export const view = <b n={2} />;\n",
            "src/plain.js": "/** @type {number} */\nexport const count = 'one';\n",
        }
    )
    assert project.broken() == [("src/plain.js", 2322), ("src/view.tsx", 2322)]


@pytest.mark.parametrize("file", ["scripts/build.ts", "src/plain.js", "src/notes.md", "src/a.json"])
def test_a_file_that_no_tsconfig_covers_is_not_clean(project, file):
    project.become({**FILES, "tsconfig.base.json": "{}", file: "export {};\n"})
    for tool in ("tcg_validate", "tcg_diagnostics", "tcg_scope"):
        answer = project.refused(tool, file=file)
        assert (answer["reason"], answer["configs"]) == ("not_checked", ["tsconfig.json"])


def test_an_imported_file_is_covered_without_being_listed(project):
    project.become({"src/a.ts": 'import "../lib/b";\n', "lib/b.ts": WRONG})
    assert codes(project.refused("tcg_validate", file="lib/b.ts")) == [2322]


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("src/a.ts", f"// @ts-nocheck\n{WRONG}", "@ts-nocheck"),
        ("src/a.js", "export const n = (1).nope;\n", "checkJs"),
        ("src/a.d.ts", "export declare const n: Nope;\n", "skipLibCheck"),
        ("src/a.d.css.ts", "export declare const n: Nope;\n", "skipLibCheck"),
    ],
)
def test_a_file_whose_types_are_skipped_says_so(project, file, text, cause):
    project.become({"tsconfig.json": tsconfig({"allowJs": True}), file: text})
    answer = project.ask("tcg_validate", file=file)
    assert answer["degraded"]
    assert cause in answer["not_checked"]
    assert cause in project.ask("tcg_diagnostics", file=file)["not_checked"][0]


def test_a_file_that_a_reference_lists_too_is_checked_by_the_reference(project):
    outer = tsconfig(include=["src", "vite.config.ts"], references=[{"path": "tsconfig.node.json"}])
    inner = tsconfig({"composite": True}, include=["vite.config.ts"])
    project.become({"tsconfig.json": outer, "tsconfig.node.json": inner, "vite.config.ts": WRONG})
    answer = project.refused("tcg_validate", file="vite.config.ts")
    assert (answer["config"], codes(answer)) == ("tsconfig.node.json", [2322])


@pytest.mark.parametrize(
    ("config", "code"),
    [
        (tsconfig(extends="./missing.json"), 5083),
        (tsconfig({"noSuchOptionAtAll": True}), 5023),
        (tsconfig({"checkJs": True, "allowJs": False}), 5052),
        (tsconfig(references=[{"path": "./nowhere"}]), 6053),
        (tsconfig()[:-1], 1005),
    ],
    ids=["extends", "unknown", "conflict", "reference", "unclosed"],
)
def test_config_errors_are_reported(project, config, code):
    project.become({**FILES, "tsconfig.json": config})
    answer = project.refused("tcg_validate", file="src/main.ts")
    assert answer["reason"] == "config_errors"
    assert code in [error["code"] for error in answer["config_errors"]]
    assert code in codes(project.ask("tcg_diagnostics"))
    assert code in codes(project.ask("tcg_diagnostics", file="src/main.ts"))


def test_declaration_errors_count_where_declarations_are_emitted(project):
    config = tsconfig({"declaration": True, "isolatedDeclarations": True})
    project.become({"tsconfig.json": config, "src/a.ts": "export const n = Math.abs(1);\n"})
    assert codes(project.refused("tcg_validate", file="src/a.ts")) == [9010]
    assert project.broken() == [("src/a.ts", 9010)]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"file": "src/nope.ts"}, "no_such_file"),
        ({"file": "src"}, "no_such_file"),
        ({"file": "../outside.ts", "content": ""}, "outside_root"),
        ({"file": "src/out/a.ts"}, "outside_root"),
        ({"file": "src/main.ts", "language": "rust"}, "wrong_language"),
        ({}, "invalid_argument"),
    ],
)
def test_bad_arguments_are_plain_refusals(project, tmp_path, arguments, reason):
    project.become(FILES)
    (project.root / "src/out").symlink_to(tmp_path)
    assert project.refused("tcg_validate", **arguments)["reason"] == reason
