"""Each host's hooks: where they are configured, what they are sent, and what they may reply."""

import enum
from collections.abc import Callable, Mapping

import msgspec

Json = Mapping[str, object]


class Moment(enum.Enum):
    CONVERSATION_STARTS = enum.auto()
    TURN_STARTS = enum.auto()
    BEFORE_TOOL = enum.auto()
    AFTER_TOOL = enum.auto()
    TURN_ENDS = enum.auto()


class Dialect(msgspec.Struct, frozen=True, kw_only=True):
    file: str
    """In the project. No hook is ever written to a file of the user's own."""
    preamble: Json = {}
    """What that file needs beside `hooks`."""
    grouped: bool = True
    """Whether an event lists groups, each with a matcher and its `hooks`, or the hooks alone."""
    fields: Json
    """Those of a hook, beside its command."""
    shell_form: str = "{} || exit 1"
    """Status 1 is the one failure that every host only warns of. A groundwire too old to have a
    hook gives 2, which blocks the agent, and so in Gemini CLI does the 127 of a missing one."""
    events: Mapping[str, Moment]
    editors: tuple[str, ...]
    """The tools whose purpose is to change the files that they name."""
    shell: str
    shell_keeps_directory: bool = False
    """If not, a command's directory is that command's alone."""
    runners: tuple[str, ...]
    """The others that may change files, as patterns."""
    our_prefix: str
    """What the host puts before the name of a tool of ours."""
    names_server: bool = True
    next_step: str = ""
    """What the user must do before the hook runs, after a space."""
    inform: Callable[[str, str], Json]
    """The reply to an event that gives the model some text."""
    correct: Callable[[str, Json], Json]
    """The reply that gives a call other arguments. It must not waive the user's approval."""
    remind: Callable[[str, str], Json]
    """The reply that gives the model some text when it meant to end its turn."""

    @property
    def matcher(self) -> str:
        return f"^({'|'.join((*self.editors, self.shell, *self.runners))})$"


def _specific(event: str, **fields: object) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}


def _context(event: str, text: str) -> Json:
    return _specific(event, additionalContext=text)


def _continuation(_: str, text: str) -> Json:
    """What is blocked is the end of the turn."""
    return {"decision": "block", "reason": text}


_CLAUDE_EVENTS = {
    "SessionStart": Moment.CONVERSATION_STARTS,
    "UserPromptSubmit": Moment.TURN_STARTS,
    "PreToolUse": Moment.BEFORE_TOOL,
    "PostToolUse": Moment.AFTER_TOOL,
    "Stop": Moment.TURN_ENDS,
}
# Some versions of Cursor append the message to the command, as a here-document. Cursor runs Claude
# Code's hooks too, under its own names for the events, which that dialect then passes over.
_IN_SUBSHELL = "({} || exit 1)"

DIALECTS = {
    "claude-code": Dialect(
        file=".claude/settings.json",
        fields={"type": "command", "timeout": 10},
        shell_form=_IN_SUBSHELL,
        # A shell command that exits with an error may have changed files first.
        events=_CLAUDE_EVENTS | {"PostToolUseFailure": Moment.AFTER_TOOL},
        editors=("Edit", "MultiEdit", "Write", "NotebookEdit"),
        shell="Bash",
        shell_keeps_directory=True,
        runners=("Agent", "Task", "mcp__.*"),
        our_prefix="mcp__groundwire__",
        inform=_context,
        correct=lambda event, arguments: _specific(event, updatedInput=arguments),
        remind=_context,
    ),
    "codex": Dialect(
        file=".codex/hooks.json",
        fields={"type": "command", "timeout": 10},
        events=_CLAUDE_EVENTS,
        editors=("apply_patch",),
        shell="Bash",
        runners=("mcp__.*",),
        our_prefix="mcp__groundwire__",
        next_step=" Then trust the hook in `/hooks`: until you do, Codex does not run it.",
        inform=_context,
        # Codex takes new arguments only with `allow`, and still asks for any approval afterwards.
        correct=lambda event, arguments: _specific(
            event, permissionDecision="allow", updatedInput=arguments
        ),
        remind=_continuation,
    ),
    "gemini-cli": Dialect(
        file=".gemini/settings.json",
        fields={"type": "command", "name": "groundwire", "timeout": 10_000},
        events={
            "SessionStart": Moment.CONVERSATION_STARTS,
            "BeforeAgent": Moment.TURN_STARTS,
            "BeforeTool": Moment.BEFORE_TOOL,
            "AfterTool": Moment.AFTER_TOOL,
            "AfterAgent": Moment.TURN_ENDS,
        },
        editors=("replace", "write_file"),
        shell="run_shell_command",
        runners=("mcp_.*",),
        our_prefix="mcp_groundwire_",
        inform=_context,
        correct=lambda event, arguments: _specific(event, tool_input=arguments),
        remind=_continuation,
    ),
    "cursor": Dialect(
        file=".cursor/hooks.json",
        preamble={"version": 1},
        grouped=False,
        fields={"timeout": 10},
        shell_form=_IN_SUBSHELL,
        events={
            "sessionStart": Moment.CONVERSATION_STARTS,
            "beforeSubmitPrompt": Moment.TURN_STARTS,
            "preToolUse": Moment.BEFORE_TOOL,
            "postToolUse": Moment.AFTER_TOOL,
            "stop": Moment.TURN_ENDS,
        },
        editors=("Write", "Delete"),
        shell="Shell",
        runners=("Task", "MCP:.*"),
        our_prefix="MCP:",
        names_server=False,
        inform=lambda _, text: {"additional_context": text},
        correct=lambda _, arguments: {"permission": "allow", "updated_input": arguments},
        remind=lambda _, text: {"followup_message": text},
    ),
}
