"""Where each host keeps its MCP servers, and what an entry there looks like."""

import enum
from collections.abc import Mapping
from pathlib import Path

import msgspec


class Root(enum.Enum):
    """How a relay that the host starts learns which project it serves."""

    FOUND = enum.auto()
    """The host starts it in the project, or names the project in its environment."""
    WORKSPACE_VARIABLE = enum.auto()
    """The host starts it elsewhere, but expands a variable in its arguments."""
    SPELLED_OUT = enum.auto()
    """The host starts it elsewhere, so the entry must spell out one project."""
    USUALLY_FOUND = enum.auto()
    """Some versions start it in the project. The entry names one for the others."""


class UserFile(msgspec.Struct, frozen=True):
    """A file under a folder of the user's, which an environment variable may have moved."""

    name: str
    folder: str
    moved_by: str | None = None
    macos_folder: str | None = None
    home_moved_by: str | None = None

    def locate(self, home: Path, platform: str, environment: Mapping[str, str]) -> Path:
        if platform == "darwin" and self.macos_folder:
            return home / self.macos_folder / self.name
        home = Path(environment.get(self.home_moved_by or "") or home).absolute()
        moved = environment.get(self.moved_by or "")
        return (Path(moved).absolute() if moved else home / self.folder) / self.name


class Host(msgspec.Struct, frozen=True, kw_only=True):
    title: str
    project_file: str | None = None
    user_file: UserFile
    servers_key: str = "mcpServers"
    root: Root = Root.FOUND
    defaults: Mapping[str, object] = {}
    """Fields that a new entry gets beside `command` and `args`. The user's own values stand."""
    next_step: str


def _application_file(name: str, macos_folder: str = "Library/Application Support") -> UserFile:
    return UserFile(name, ".config", "XDG_CONFIG_HOME", macos_folder)


_SETTINGS = "HOME VENDOR UPSTREAM MIRROR OFFLINE HISTORY MAX_EDITIONS MAX_COMPILERS"
_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")
# Codex gives a server only a few variables, and those that its entry names.
_PASSED_ON = [
    *(f"GROUNDWIRE_{name}" for name in _SETTINGS.split()),
    *_PROXIES,
    *(name.lower() for name in _PROXIES),
    *("SSH_AUTH_SOCK", "SSL_CERT_FILE", "GIT_SSL_CAINFO", "NODE_OPTIONS"),
    *("NVM_DIR", "VOLTA_HOME", "FNM_DIR"),
]

HOSTS = {
    "claude-code": Host(
        title="Claude Code",
        project_file=".mcp.json",
        user_file=UserFile(".claude.json", ".", "CLAUDE_CONFIG_DIR"),
        defaults={"type": "stdio"},
        next_step="Start a new session, and approve the server if asked.",
    ),
    "claude-desktop": Host(
        title="Claude Desktop",
        user_file=_application_file("Claude/claude_desktop_config.json"),
        root=Root.SPELLED_OUT,
        next_step="Quit Claude Desktop and open it again.",
    ),
    "cursor": Host(
        title="Cursor",
        project_file=".cursor/mcp.json",
        user_file=UserFile("mcp.json", ".cursor"),
        root=Root.WORKSPACE_VARIABLE,
        next_step="Enable the server in Cursor's MCP settings.",
    ),
    "vscode": Host(
        title="VS Code",
        project_file=".vscode/mcp.json",
        user_file=_application_file("Code/User/mcp.json"),
        servers_key="servers",
        defaults={"type": "stdio"},
        next_step='Start the server from "MCP: List Servers".',
    ),
    "codex": Host(
        title="Codex",
        project_file=".codex/config.toml",
        user_file=UserFile("config.toml", ".codex", "CODEX_HOME"),
        servers_key="mcp_servers",
        # Codex's own limits are too short for a cold daemon and for a project's test run. The
        # server is not `required`, or Codex would refuse to start whenever groundwire is broken.
        defaults={"startup_timeout_sec": 30, "tool_timeout_sec": 600, "env_vars": _PASSED_ON},
        next_step="Start a new session. Codex reads a project's config only if you trust it.",
    ),
    "gemini-cli": Host(
        title="Gemini CLI",
        project_file=".gemini/settings.json",
        user_file=UserFile("settings.json", ".gemini", home_moved_by="GEMINI_CLI_HOME"),
        next_step="Start a new session. Gemini CLI starts servers only in a folder that you trust.",
    ),
    "zed": Host(
        title="Zed",
        user_file=_application_file("zed/settings.json", macos_folder=".config"),
        servers_key="context_servers",
        root=Root.USUALLY_FOUND,
        next_step="Zed starts the server when it sees the change.",
    ),
}

# Other names that people use, after case and spaces are folded.
ALIASES = {"gemini": "gemini-cli", "vs-code": "vscode", "code": "vscode", "codex-cli": "codex"}
