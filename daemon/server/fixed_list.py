"""Telling the model of new tools, in a host that never asks for its list again."""

from ...stores.base.limits import MAX_TEXT_BYTES
from ...tools.following import Names, listed
from ...tools.registry import toolset
from .attachment import Attachment
from .wire import Wire

# Codex ignores `tools/list_changed`.
_DEAF_CLIENTS = ("codex-mcp-client",)


class FixedList:
    def __init__(self, attachment: Attachment, wire: Wire, names: Names) -> None:
        self._attachment = attachment
        self._wire = wire
        self._known = set(names)

    async def with_news(self, text: str) -> str:
        """A text answer, and once, where there is room, the tools that have appeared."""
        if self._wire.client not in _DEAF_CLIENTS or self._attachment.session.form != "text":
            return text
        new = [name for name in await listed(self._attachment.call()) if name not in self._known]
        tools = ", ".join(tool.name for name in new for tool in toolset(name).tools)
        told = (
            f"{text}\n[new tools: {tools}. This host offers them once it is restarted. "
            "Until then, run `groundwire call TOOL JSON --format text` in a shell.]"
        )
        if not new or len(told.encode()) > MAX_TEXT_BYTES:
            return text
        self._known.update(new)
        return told
