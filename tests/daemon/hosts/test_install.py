import contextlib
import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner
from groundwire.daemon.cli.commands.install import install as command
from groundwire.daemon.cli.commands.install import uninstall as undo
from groundwire.stores.base import jsonc
from support import CHECKOUT
from support.host import GROUNDWIRE, LEGACY, Host

TEXT = ["--format", "text"]


@pytest.fixture
def home(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "user"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setattr(sys, "platform", "linux")
    for name in ("XDG_CONFIG_HOME", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def project(home, monkeypatch):
    folder = home / 'my "app" é'
    (folder / "src").mkdir(parents=True)
    (folder / "package.json").write_text("{}")
    monkeypatch.chdir(folder / "src")
    return folder


def install(*arguments, code=0):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def uninstall(*arguments, code=0):
    result = CliRunner().invoke(undo, arguments, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def parse(text, file):
    return (tomllib.loads if file.suffix == ".toml" else jsonc.loads)(text.removeprefix("\ufeff"))


def put(file, data):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data if isinstance(data, bytes) else data.encode())
    return file


WORKSPACE = ["--root", "${workspaceFolder}"]
NAMED = ["--root", "PROJECT"]
DEFAULT = ["--default-root", "PROJECT"]


@pytest.mark.parametrize(
    ("words", "path", "key", "options"),
    [
        ("claude-code", "PROJECT/.mcp.json", "mcpServers", []),
        ("claude-code --user", ".claude.json", "mcpServers", []),
        ("claude-code --user --root ..", ".claude.json", "mcpServers", NAMED),
        ("claude-desktop", ".config/Claude/claude_desktop_config.json", "mcpServers", NAMED),
        ("cursor", "PROJECT/.cursor/mcp.json", "mcpServers", WORKSPACE),
        ("cursor --user", ".cursor/mcp.json", "mcpServers", WORKSPACE),
        ("vscode", "PROJECT/.vscode/mcp.json", "servers", []),
        ("VS-Code --user", ".config/Code/User/mcp.json", "servers", []),
        ("codex", "PROJECT/.codex/config.toml", "mcp_servers", []),
        ("codex --user", ".codex/config.toml", "mcp_servers", []),
        ("gemini-cli", "PROJECT/.gemini/settings.json", "mcpServers", []),
        ("gemini --user", ".gemini/settings.json", "mcpServers", []),
        ("zed", ".config/zed/settings.json", "context_servers", DEFAULT),
        ("zed --root ..", ".config/zed/settings.json", "context_servers", NAMED),
    ],
)
def test_each_host_gets_one_entry_in_its_own_file(home, project, words, path, key, options):
    file = home / path.replace("PROJECT", project.name)
    words += " --no-hook"
    printed = install(*words.split(), "--print")
    assert str(file) in printed.stderr
    assert not file.exists()

    install(*words.split())

    document = parse(file.read_text(), file)
    assert document == parse(printed.stdout, file)
    assert {name: list(servers) for name, servers in document.items()} == {key: ["groundwire"]}
    entry = document[key]["groundwire"]
    assert os.path.samefile(entry["command"], GROUNDWIRE)
    assert entry["args"] == ["mcp", *(o.replace("PROJECT", str(project)) for o in options), *TEXT]
    assert key != "servers" or entry["type"] == "stdio"
    assert {p for p in home.rglob("*") if p.is_file()} == {file, project / "package.json"}

    written = file.stat()
    assert "Already up to date" in install(*words.split()).stdout
    assert file.stat().st_mtime_ns == written.st_mtime_ns

    uninstall(*words.split()[:-1])
    assert set(home.rglob("*")) == {project, project / "src", project / "package.json"}


@pytest.mark.parametrize(
    ("host", "platform", "variable", "path"),
    [
        ("claude-desktop", "darwin", "", "Library/Application Support/Claude"),
        ("vscode", "darwin", "XDG_CONFIG_HOME", "Library/Application Support/Code/User"),
        ("zed", "darwin", "", ".config/zed"),
        ("zed", "linux", "XDG_CONFIG_HOME", "moved/zed"),
        ("codex", "linux", "CODEX_HOME", "moved"),
        ("gemini-cli", "linux", "GEMINI_CLI_HOME", "moved/.gemini"),
        ("claude-code", "darwin", "CLAUDE_CONFIG_DIR", "moved"),
    ],
)
def test_user_files_follow_the_platform(home, project, monkeypatch, host, platform, variable, path):
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setenv(variable or "UNRELATED", str(home / "moved"))
    install(host, "--user")
    assert [file.is_file() for file in (home / path).iterdir()] == [True]


SETTINGS = """\
// My settings
{
    "theme": "One // Dark", /* not a comment: "}" */
    "ratio": 1.50,
    "mcpServers": {
        // the database
        "db": { "command": "db-mcp", "args": [], }, // keep this
    },
}
"""
TOML = """\
# My settings
model = 'fast'   # why

[mcp_servers.db]  # the database
command = "db-mcp"

# Trust
[projects."/a b"]
trust_level = "trusted"
"""
FILES = {"gemini-cli": ".gemini/settings.json", "codex": ".codex/config.toml"}
SAVED = {
    "plain": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "no final newline": str.rstrip,
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(("host", "text"), [("gemini-cli", SETTINGS), ("codex", TOML)])
def test_every_line_of_the_file_is_kept(project, host, text, saved):
    text = SAVED[saved](text)
    file = put(project / FILES[host], text)
    file.chmod(0o600)

    install(host)

    edited = file.read_bytes().decode()
    lines = iter(edited.splitlines(keepends=True))
    assert all(line in lines for line in text.splitlines(keepends=True))
    assert edited.count("\r\n") == (edited.count("\n") if saved == "crlf" else 0)
    assert file.stat().st_mode & 0o777 == 0o600
    before, after = parse(text, file), parse(edited, file)
    assert after.get("mcpServers", after.get("mcp_servers")).pop("groundwire")["args"] == [
        "mcp",
        *TEXT,
    ]
    after.pop("hooks", None)
    assert after == before

    uninstall(host)
    assert file.read_bytes().decode() == text


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { db = { command = "db" } }\n',
        '[mcp_servers]\ndb = { command = "db" }\n',
        '[mcp_servers.db]\ncommand = "db"\n[tui]\nx = nan\n[mcp_servers.web]\ncommand = "web"\n',
        '[mcp_servers.db]\ncommand = "db"\n[mcp_servers.groundwire.env]\nA = "1"\n',
    ],
)
def test_toml_of_any_shape(project, text):
    file = put(project / ".codex/config.toml", text)
    install("codex")
    servers = tomllib.loads(file.read_text())["mcp_servers"]
    assert servers["db"] == {"command": "db"}
    assert servers["groundwire"]["args"] == ["mcp", *TEXT]

    uninstall("codex")
    assert file.read_text() == text.removesuffix('[mcp_servers.groundwire.env]\nA = "1"\n')


def test_an_earlier_entry_is_corrected_and_keeps_what_the_user_added(home, project):
    file = put(
        home / ".config/zed/settings.json",
        """{"context_servers": {"groundwire": {
            "command": "uvx", // was uvx
            "args": ["groundwire", "mcp", "--root=/old", "--tools", "specs", "--path", "/older"],
            "env": {"GROUNDWIRE_OFFLINE": "1"}
        }}}""",
    )
    install("zed", "--command", "groundwire")
    assert "// was uvx" in file.read_text()
    assert jsonc.loads(file.read_text())["context_servers"]["groundwire"] == {
        "command": "groundwire",
        "args": ["mcp", "--default-root", str(project), "--tools", "specs", *TEXT],
        "env": {"GROUNDWIRE_OFFLINE": "1"},
    }


@pytest.mark.parametrize(
    ("host", "data", "cause"),
    [
        ("gemini-cli", '{\n  "a": 1\n  "b": 2\n}', "line 3"),
        ("gemini-cli", "[]", "does not hold an object"),
        ("gemini-cli", '{"mcpServers": []}', '"mcpServers" does not hold an object'),
        ("gemini-cli", '{"mcpServers": {}, "mcpServers": {}}', "repeated"),
        ("gemini-cli", '{"mcpServers": {"groundwire": {"url": "x"}}}', "remote server"),
        ("gemini-cli", '{"mcpServers": {"groundwire": {"command": {}}}}', "not a string"),
        ("gemini-cli", '{"mcpServers": {"groundwire": {"args": "mcp"}}}', "list of strings"),
        ("gemini-cli", "{}".encode("utf-16"), "not UTF-8"),
        ("gemini-cli", '{"hooks": {"AfterTool": {}}}', "no list of objects"),
        ("codex", "model = \n", "line 1"),
        ("codex", 'mcp_servers.db.command = "db"\nmodel = "fast"\n', "change the meaning"),
        ("codex", "[[mcp_servers]]\n", "does not hold an object"),
        pytest.param("codex", "a = " + "[" * 5000, "nests", id="deep"),
    ],
)
def test_a_file_that_cannot_be_edited_safely_is_left_alone(project, host, data, cause):
    file = put(project / FILES[host], data)
    before = file.read_bytes()

    result = install(host, code=1)

    assert file.read_bytes() == before
    assert cause in result.stderr
    assert result.stdout == install(host, "--print").stdout


def test_a_read_only_file_is_left_alone(project):
    put(project / ".mcp.json", "{}").chmod(0o444)
    assert "read-only" in install("claude-code", code=1).stderr
    assert (project / ".mcp.json").read_text() == "{}"


def test_a_link_stays_a_link_and_a_dangling_one_is_not_followed(home, project):
    kept = home / "dotfiles/mcp.json"
    (project / ".mcp.json").symlink_to(kept)
    assert "does not exist" in install("claude-code", code=1).stderr
    assert not kept.parent.exists()

    put(kept, "{}")
    install("claude-code")
    assert (project / ".mcp.json").is_symlink()
    assert "groundwire" in json.loads(kept.read_text())["mcpServers"]

    uninstall("claude-code")
    assert (project / ".mcp.json").is_symlink()
    assert kept.read_text() == "{}"


def test_the_home_directory_is_no_project(home, monkeypatch):
    monkeypatch.chdir(home)
    assert "--user" in install("cursor", code=1).stderr
    assert list(home.iterdir()) == []

    assert "--root DIR" in install("zed").stdout
    zed = json.loads(Path(".config/zed/settings.json").read_text())
    assert zed["context_servers"]["groundwire"]["args"] == ["mcp", *TEXT]


def test_an_unknown_host_is_told_the_known_ones(project):
    assert "claude-desktop" in install("emacs", code=2).stderr


def test_the_written_command_serves_mcp_from_anywhere_with_no_path(sandbox):
    (sandbox.project / "package.json").write_text("{}")
    assert sandbox.run("install", "zed").returncode == 0
    settings = json.loads(Path(sandbox.env["HOME"], ".config/zed/settings.json").read_text())
    entry = settings["context_servers"]["groundwire"]

    host = Host([entry["command"], *entry["args"]], sandbox.env | {"PATH": "/nowhere"}, "/")
    with contextlib.closing(host):
        assert "test262_search" in host.start(LEGACY).tools()
        assert [each["root"] for each in sandbox.status()["hosts"]] == [str(sandbox.project)]


def test_zed_is_served_the_project_that_it_starts_us_in(sandbox):
    (sandbox.project / "package.json").write_text("{}")
    other = put(sandbox.folder / "other/package.json", "{}").parent
    sandbox.run("install", "zed")
    settings = json.loads(Path(sandbox.env["HOME"], ".config/zed/settings.json").read_text())
    entry = settings["context_servers"]["groundwire"]

    host = Host([entry["command"], *entry["args"]], sandbox.env, other)
    with contextlib.closing(host):
        host.start(LEGACY).request("tools/call", name="changes", arguments={})
        assert [each["root"] for each in sandbox.status()["hosts"]] == [str(other)]


def test_codex_passes_on_our_settings_and_starts_without_us(project):
    assert "/hooks" in install("codex").stdout
    entry = tomllib.loads((project / ".codex/config.toml").read_text())["mcp_servers"]["groundwire"]
    read = set(re.findall(r'"(GROUNDWIRE_\w+)"', (CHECKOUT / "daemon/settings.py").read_text()))
    assert {*read, "GROUNDWIRE_HOME", "HTTPS_PROXY", "SSH_AUTH_SOCK"} <= set(entry["env_vars"])
    assert "required" not in entry


HOOK_FILES = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini-cli": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
}
AFTER_TOOL = {"gemini-cli": "AfterTool", "cursor": "postToolUse"}
THEIRS = """\
{
  // mine
  "hooks": {
    "EVENT": [
      {"matcher": "Write", "hooks": [{"type": "command", "command": "./format"}]} // keep
    ]
  }
}
"""


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def commands(file, host):
    entries = parse(file.read_text(), file)["hooks"][AFTER_TOOL.get(host, "PostToolUse")]
    return [hook["command"] for entry in entries for hook in entry.get("hooks", [entry])]


@pytest.mark.parametrize("host", HOOK_FILES)
def test_the_hook_is_added_once_and_says_what_it_runs(project, host):
    file, before = project / HOOK_FILES[host], contents(project)
    assert f"hook {host}" in install(host, "--print").output
    assert "runs this project's compiler" in install(host).stdout
    assert "Wrote" not in install(host).stdout

    install(host, "--command", "/new place/groundwire")
    (command,) = commands(file, host)
    assert f"'/new place/groundwire' hook {host}" in command
    missing = subprocess.run(["sh", "-c", command], capture_output=True)
    assert missing.returncode == 1, "any other status may block the agent"

    uninstall(host)
    assert contents(project) == before
    assert "is not in" in uninstall(host).stdout


@pytest.mark.parametrize("host", HOOK_FILES)
def test_the_hook_is_never_added_for_every_project_or_against_the_users_wish(home, project, host):
    assert "without --user" in install(host, "--user").stdout
    install(host)
    install(host, "--no-hook")
    assert not any(b" hook " in data for data in contents(home).values() if data)


def test_a_project_config_that_is_also_the_users_gets_no_hook(home, project):
    (project / ".claude").symlink_to(put(home / ".claude/settings.json", "{}").parent)
    assert "left out" in install("claude-code").stdout
    assert (home / ".claude/settings.json").read_text() == "{}"


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("host", HOOK_FILES)
def test_the_hook_goes_beside_the_users_own(project, host, saved):
    text = SAVED[saved](THEIRS.replace("EVENT", AFTER_TOOL.get(host, "PostToolUse")))
    file = put(project / HOOK_FILES[host], text)

    install(host)
    assert commands(file, host)[0] == "./format"
    assert f"hook {host}" in commands(file, host)[1]
    edited = file.read_bytes().decode()
    assert edited.count("\r\n") == (edited.count("\n") if saved == "crlf" else 0)

    uninstall(host)
    assert file.read_bytes().decode() == text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\ufeff",
        "{}",
        "{\n}\n",
        "// nothing yet",
        '{"version": 1, "hooks": {}}',
        '{"hooks":{"stop":[ ],"AfterTool":[]},"token":"secret","mcpServers":{}}',
    ],
)
@pytest.mark.parametrize("host", ["gemini-cli", "cursor"])
def test_what_was_there_and_empty_is_put_back(home, project, host, text):
    put(project / HOOK_FILES[host], text)
    before = contents(project)
    install(host)
    install(host, "--command", "groundwire")
    assert b"secret" not in b"".join(filter(None, contents(home / ".groundwire").values()))
    uninstall(host)
    assert contents(project) == before


def test_a_folder_that_was_there_and_empty_stays(project):
    (project / ".codex").mkdir()
    install("codex")
    uninstall("codex")
    assert list((project / ".codex").iterdir()) == []


def test_what_the_user_added_since_stays(project):
    install("codex")
    config, hooks = project / ".codex/config.toml", project / ".codex/hooks.json"
    later = '\n# The database\n[mcp_servers.db]\ncommand = "db"\n'
    config.write_text(config.read_text() + later)
    document = json.loads(hooks.read_text())
    document["hooks"]["Stop"][0]["hooks"].append({"command": "./bell"})
    hooks.write_text(json.dumps(document))

    uninstall("codex")

    assert config.read_text() == later
    assert hooks.read_text() == '{"hooks": {"Stop": [{"hooks": [{"command": "./bell"}]}]}}'


def test_a_broken_file_costs_neither_command_its_other_file(project):
    file = put(project / ".claude/settings.json", "{broken")
    assert "hook claude-code" in install("claude-code", code=1).stdout
    assert (project / ".mcp.json").exists()
    assert "left alone" in uninstall("claude-code", code=1).stderr
    assert not (project / ".mcp.json").exists()
    assert file.read_text() == "{broken"


def test_a_remote_server_of_our_name_is_not_ours_to_remove(project):
    file = put(project / ".mcp.json", '{"mcpServers": {"groundwire": {"url": "x"}}}')
    assert "is not in" in uninstall("claude-code").stdout
    assert "url" in file.read_text()
