"""What Codex needs of a server that other hosts do not."""

from support import write
from support.host import LEGACY


def attach(sandbox, name):
    host = sandbox.attach("--format=text", protocol=None)
    client = {"name": name, "version": "1"}
    host.request("initialize", protocolVersion=LEGACY, capabilities={}, clientInfo=client)
    host.notify("notifications/initialized")
    return host


def text(host, tool):
    return host.request("tools/call", name=tool)["content"][0]["text"]


def test_it_is_told_once_of_tools_that_appear_and_asks_only_before_what_destroys(sandbox):
    write(sandbox.project, {"tsconfig.json": "{}", "src/a.ts": ""})
    codex, other = attach(sandbox, "codex-mcp-client"), attach(sandbox, "other")
    assert "new tools" not in text(other, "changes")
    assert "\n[new tools: floor, conform_check, " in text(codex, "init")
    assert "new tools" not in text(codex, "changes") + text(other, "changes")

    for tool in codex.request("tools/list")["tools"]:
        hints = tool["annotations"]
        assert hints["readOnlyHint"] or hints["openWorldHint"] is False
