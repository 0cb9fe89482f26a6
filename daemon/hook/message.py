"""Reading what a host sends its hook."""

import json
import os
import re
from typing import Any

import msgspec

from ...stores.base.refusal import Refusal
from ...stores.base.text import decode
from .dialects import Dialect, Moment

_FILE_ARGUMENTS = ("file_path", "notebook_path", "path", "file")
_FOLDER_ARGUMENTS = ("dir_path", "workdir", "working_directory")
_BACKGROUND_ARGUMENTS = ("run_in_background", "is_background")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:\w+ File|Move to): (.+?)\r?$", re.MULTILINE)
_SHELL_WORD = re.compile(r"""'([^'\n]*)'|"([^"\n]*)"|([^\s'";&|<>()=]+)""")
_NEVER_IN_A_PATH = re.compile("[\0\ud800-\udfff]")
_MOST_PATHS = 50
_LONGEST_PATH = 1000


class HostMessage(msgspec.Struct, frozen=True, kw_only=True):
    """The fields that matter here, of any host."""

    hook_event_name: str
    session_id: str | None = None
    conversation_id: str | None = None
    agent_id: str | None = None
    """A subagent's, which has a context of its own."""
    cwd: str | None = None
    workspace_roots: list[str] = []
    tool_name: str = ""
    tool_input: Any = None
    stop_hook_active: bool = False
    loop_count: int = 0
    status: str = "completed"

    def __post_init__(self) -> None:
        if any(map(_NEVER_IN_A_PATH.search, (self.cwd or "", *self.workspace_roots))):
            raise ValueError("it names a folder that cannot exist")

    @property
    def conversation(self) -> tuple[str | None, str | None]:
        return self.conversation_id or self.session_id, self.agent_id

    @property
    def arguments(self) -> dict[str, Any]:
        given = self.tool_input
        try:
            given = json.loads(given) if isinstance(given, str) else given
            return msgspec.convert(given, dict[str, Any])
        except (ValueError, RecursionError):
            return {}

    @property
    def may_go_on(self) -> bool:
        """A turn that the user stopped, or that a hook has prolonged once, is left to end."""
        return self.status == "completed" and not (self.stop_hook_active or self.loop_count)

    @property
    def is_background(self) -> bool:
        return any(map(self.arguments.get, _BACKGROUND_ARGUMENTS))

    def directory(self, default: str) -> str:
        """Where the agent is, or where it runs this command."""
        named = _strings(self.arguments, _FOLDER_ARGUMENTS)[:1]
        return os.path.join(default, self.cwd or "", *named)

    def paths(self, dialect: Dialect) -> list[str]:
        """The files that a tool is given, or the words of a command that may name a folder."""
        arguments = self.arguments
        paths = _strings(arguments, _FILE_ARGUMENTS)
        command = arguments.get("command")
        if isinstance(command, str) and self.tool_name in dialect.editors:
            paths += _PATCHED_FILE.findall(command)
        elif isinstance(command, str):
            paths += (
                word for found in _SHELL_WORD.findall(command) for word in found if "/" in word
            )
        return list(dict.fromkeys(filter(_is_path, paths)))[:_MOST_PATHS]

    def moment(self, dialect: Dialect) -> Moment | None:
        return dialect.events.get(self.hook_event_name)


def read_message(line: bytes) -> HostMessage:
    try:
        # Hosts cut a tool's output where they please, and `json` takes half a surrogate pair.
        return msgspec.convert(json.loads(decode(line)), HostMessage)
    except (ValueError, RecursionError) as error:
        raise Refusal("bad_message", f"The hook's input is not a host's message: {error}") from None


def _strings(arguments: dict[str, Any], names: tuple[str, ...]) -> list[str]:
    values = (arguments.get(name) for name in names)
    return [value for value in values if isinstance(value, str) and _is_path(value)]


def _is_path(text: str) -> bool:
    return 0 < len(text) <= _LONGEST_PATH and not _NEVER_IN_A_PATH.search(text)
