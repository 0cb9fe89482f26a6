"""Claude Code, Codex and Gemini CLI as npm has them, each with an empty home and no real key."""

import json
import subprocess

from . import write
from .scripted_model import ScriptedModel, Step, gemini_events, messages_events, responses_events

PROMPT = "Follow the script."


class RealHost:
    #: With nobody there to answer, a host that asks refuses the call.
    asks_before_our_tools = False

    def __init__(self, modules, sandbox):
        self.modules = modules
        self.sandbox = sandbox
        self.home = sandbox.env["HOME"]

    def play(self, *script):
        """The text of each request that the model got in one headless turn."""
        with ScriptedModel(type(self).events, script) as model:
            argv, variables = self.prepare(model.url)
            ran = subprocess.run(
                argv,
                cwd=self.sandbox.project,
                env=self.sandbox.env | variables | {"DO_NOT_TRACK": "1"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=400,
            )
        print(ran.stdout, ran.stderr)
        write(self.sandbox.folder, {"requests.json": json.dumps(model.requests, indent=1)})
        assert ran.returncode == 0
        return ["\n".join(_strings(request)) for request in model.requests]


class ClaudeCode(RealHost):
    name = "claude-code"
    events = messages_events

    def prepare(self, url):
        (program, *_) = self.modules.glob("@anthropic-ai/claude-code-*/claude")
        off = (
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "DISABLE_TELEMETRY",
            "DISABLE_AUTOUPDATER",
        )
        variables = {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "none",
            **dict.fromkeys(off, "1"),
        }
        allowed = "Read,Edit,Bash" + ("" if self.asks_before_our_tools else ",mcp__groundwire")
        return [program, "--print", PROMPT, "--allowedTools", allowed], variables

    def ask(self, tool, **arguments):
        return Step(f"mcp__groundwire__{tool}", arguments)

    def edit(self, path, old, new):
        file = {"file_path": str(path)}
        return [Step("Read", file), Step("Edit", file | {"old_string": old, "new_string": new})]

    def shell(self, command):
        return Step("Bash", {"command": command})


class Codex(RealHost):
    name = "codex"
    events = responses_events
    tool_mode = None

    def prepare(self, url):
        config = f"""
            model = "scripted"
            model_catalog_json = {json.dumps(f"{self.home}/models.json")}
            model_provider = "scripted"
            check_for_update_on_startup = false
            [analytics]
            enabled = false
            [model_providers.scripted]
            name = "scripted"
            base_url = "{url}"
            [projects.{json.dumps(str(self.sandbox.project))}]
            trust_level = "trusted"
        """
        write(self.home, {".codex/config.toml": config, "models.json": self._catalog()})
        # The flag stands for the user's trusting our hook in `/hooks`.
        options = ["--sandbox", "workspace-write", "--dangerously-bypass-hook-trust"]
        if self.asks_before_our_tools:
            options += ["--config", 'mcp_servers.groundwire.default_tools_approval_mode="prompt"']
        return [self.modules / ".bin/codex", "exec", *options, PROMPT], {}

    def _catalog(self):
        """Codex gives a model that it does not know no `apply_patch`."""
        model = {
            "slug": "scripted",
            "display_name": "Scripted",
            "base_instructions": "",
            "supported_reasoning_levels": [],
            "shell_type": "unified_exec",
            "visibility": "list",
            "supported_in_api": True,
            "priority": 0,
            "support_verbosity": False,
            "truncation_policy": {"mode": "tokens", "limit": 10_000},
            "experimental_supported_tools": [],
            "apply_patch_tool_type": "freeform",
            "tool_mode": self.tool_mode,
        }
        return json.dumps({"models": [model]})

    def ask(self, tool, **arguments):
        return self._call(Step(tool, arguments, "mcp__groundwire"))

    def edit(self, path, old, new):
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"
        return [self._call(Step("apply_patch", patch))]

    def shell(self, command):
        return self._call(Step("exec_command", {"cmd": command}))

    def _call(self, step):
        return step


class CodexInCodeMode(Codex):
    """Codex's newer models call every tool from a script."""

    tool_mode = "code_mode_only"

    def _call(self, step):
        name = "__".join(filter(None, (step.namespace, step.tool)))
        return Step("exec", f"text(await tools.{name}({json.dumps(step.arguments)}));")


class GeminiCli(RealHost):
    name = "gemini-cli"
    events = gemini_events

    def prepare(self, url):
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "telemetry": {"enabled": False},
        }
        trusted = {str(self.sandbox.project): "TRUST_FOLDER"}
        files = {".gemini/settings.json": settings, ".gemini/trustedFolders.json": trusted}
        write(self.home, {name: json.dumps(document) for name, document in files.items()})
        options = ["--model", "gemini-2.5-flash", "--approval-mode", "yolo"]
        variables = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "none"}
        return [self.modules / ".bin/gemini", *options, "--prompt", PROMPT], variables

    def ask(self, tool, **arguments):
        return Step(f"mcp_groundwire_{tool}", arguments)

    def edit(self, path, old, new):
        change = {"old_string": old, "new_string": new, "instruction": "Change the signature."}
        return [Step("replace", {"file_path": str(path), **change})]

    def shell(self, command):
        return Step("run_shell_command", {"command": command})


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
