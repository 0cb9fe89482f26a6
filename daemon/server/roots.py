"""Asking a host for its folders, where it started us outside a project.

Only the revisions with a handshake let a server ask.
"""

import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

import anyio
import mcp_types as types
import structlog
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError
from pydantic import ValidationError

from ..settings import project_around
from .attachment import Attachment
from .handlers import Context

log = structlog.get_logger()


class Roots:
    """The host's project is the first of its folders that is one, or lies in one."""

    def __init__(self, attachment: Attachment, server: Server[Any]) -> None:
        self._attachment = attachment
        self._asked = 0
        attachment.expect_move()
        server.add_notification_handler(
            "notifications/roots/list_changed", types.NotificationParams, self.ask
        )

    async def ask(self, context: Context, _: object) -> None:
        attachment = self._attachment
        turn = self._asked = self._asked + 1
        attachment.expect_move()
        try:
            answer = await context.session.send_request(
                types.ListRootsRequest(), types.ListRootsResult
            )
        except (MCPError, ValidationError, anyio.BrokenResourceError) as error:
            log.warning("the host named no roots", cause=repr(error))
            root = attachment.session.root
        else:
            folders = filter(None, (_folder(str(each.uri)) for each in answer.roots))
            projects = (project_around(folder, attachment.session.env) for folder in folders)
            root = next(filter(None, projects), None)
        if turn == self._asked:
            attachment.move_to(root)


def _folder(uri: str) -> Path | None:
    parts = urlsplit(uri)
    path = os.fsdecode(unquote_to_bytes(parts.path))
    is_here = parts.scheme == "file" and parts.netloc in ("", "localhost")
    return Path(path) if is_here and os.path.isdir(path) else None
