import pytest
from rich.text import Text
from support import write
from support.host import Sandbox
from support.upstream import Repository, clause, language, method, steps

RICH = clause(
    "sec-rich",
    "Rich ( _x_ )",
    "<p>It takes _x_, [bold]not markup[/bold], \x1b[2Jand <del>old</del> <ins>new</ins>.</p>",
    '<emu-grammar type="definition">\nThing :\n  `a`\n  Thing `b`\n</emu-grammar>',
    "<emu-alg>\n1. If _x_ is *null*, then\n  1. Return ~empty~ after a great many words, enough "
    "that the line must wrap.\n1. Return _x_.\n</emu-alg>",
    "<ul><li>One.</li></ul>",
    '<emu-table caption="Sizes"><table><tr><th>A</th></tr><tr><td>1</td></tr></table></emu-table>',
    "<emu-note>Mind this.</emu-note>",
    clause("sec-child", "Child"),
)
LONG = clause("sec-%long%", "Long", steps(*(f"Say {'word ' * 20}{n}." for n in range(400))))


@pytest.fixture(scope="module")
def run(tmp_path_factory, small_upstream):
    with Sandbox(tmp_path_factory.mktemp("reading")) as sandbox:
        sandbox.online(small_upstream.url)
        Repository(sandbox.project).commit("Begin", {"spec.html": language(RICH, LONG)})
        edited = language(RICH, LONG, method("at"), number="Return the _argument_ at once.")
        write(sandbox.project, {"spec.html": edited})
        yield lambda *words, **env: sandbox.run(*words, env={"COLUMNS": "64", **env})


def lines(done):
    assert done.returncode == 0, done.stderr
    return [line.rstrip() for line in done.stdout.splitlines()]


def test_show_in_a_pipe_is_what_a_model_reads(run):
    shown = lines(run("show", "Rich", "-e", "local"))
    given = '{"id": "Rich", "edition": "local"}'
    assert shown == lines(run("call", "clause_get", given, "--format", "text"))
    assert "  It takes x, [bold]not markup[/bold], \\u001b[2Jand [-old-] {+new+}." in shown


def test_show_on_a_terminal_wraps_under_the_label(run):
    text = run("show", "Rich", "-e", "local", "--steps", "1", FORCE_COLOR="1", TERM="xterm").stdout
    assert "\x1b[35m~empty~\x1b[0m" in text
    assert Text.from_ansi(text).plain.splitlines()[1:5] == [
        "1. If x is null, then",
        "  a. Return ~empty~ after a great many words, enough that the",
        "     line must wrap.",
        "Only step 1; the algorithm ends with step 2.",
    ]


def test_show_gives_all_of_a_clause_that_the_tool_would_page(run):
    text = "\n".join(lines(run("show", "Long", "-e", "local")))
    assert (text.count("Say"), "399." in text) == (400, True)


def test_a_miss_suggests_and_fails(run):
    done = run("show", "ToNumbr")
    assert (done.returncode, done.stdout) == (1, "")
    assert "Did you mean: sec-tonumber" in done.stderr


def test_search(run):
    assert lines(run("search", "CompareStrigns", "-n", "1"))[:3] == [
        "1 clause, reading the query as: comparestrings",
        "2.1 CompareStrings (spec 402)",
        "  1. Let n be ? ToNumber(x).",
    ]
    assert lines(run("search", "zzzz", "-s", "262"))[0] == "0 clauses"


def test_diff_of_uncommitted_work(run):
    assert lines(run("diff", "--from", "HEAD", "--to", "local"))[1:6] == [
        "Added:",
        "  3.3 Array.prototype.at",
        "Modified:",
        "  2.1 ToNumber",
        "    ~ 1: Return {+the+} argument {+at once+}.",
    ]


def test_diff_in_colour(run):
    text = run(
        "diff", "ToFlag", "-f", "es2024", "-t", "es2025", FORCE_COLOR="1", TERM="xterm"
    ).stdout
    assert "#sec-toflag)" in text
    assert "\x1b[9;31mToFlag\x1b[0m \x1b[4;32mToBoolean\x1b[0m ( x )" in text
