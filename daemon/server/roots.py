"""Asking a host for its folders, where it started us outside a project.

With a handshake it is asked at once. From revision 2026-07-28 a server can ask only in reply to a
call, so there the project's tools are listed after the first.
"""

import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

import anyio
import mcp_types as types
import structlog
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from ..settings import project_around
from .attachment import Attachment

log = structlog.get_logger()

Context = ServerRequestContext[Any, Any]

_KEY = "roots"


class Roots:
    """Asks after the handshake, and whenever the host says that its folders have changed."""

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
            root = _project(attachment, answer)
        if turn == self._asked:
            attachment.move_to(root)


class RootsInCalls:
    """Asks in reply to the first call, and to each call that needs the project still missing."""

    def __init__(self, attachment: Attachment) -> None:
        self._attachment = attachment
        self._has_asked = False

    def question(
        self, context: Context, params: types.CallToolRequestParams, *, needs_project: bool
    ) -> types.InputRequiredResult | None:
        """None where the call can go ahead. The host repeats it with its answer."""
        attachment = self._attachment
        if attachment.session.root or attachment.session.public:
            return None
        if params.input_responses is not None or params.request_state is not None:
            answer = (params.input_responses or {}).get(_KEY)
            if isinstance(answer, types.ListRootsResult):
                attachment.move_to(_project(attachment, answer))
            return None
        able = context.session.client_capabilities
        can_ask = able and able.roots and context.protocol_version in MODERN_PROTOCOL_VERSIONS
        if not can_ask or (self._has_asked and not needs_project):
            return None
        self._has_asked = True
        request = types.ListRootsRequest()
        return types.InputRequiredResult(input_requests={_KEY: request}, request_state=_KEY)


def _project(attachment: Attachment, answer: types.ListRootsResult) -> Path | None:
    """The first of a host's folders that is a project, or lies in one."""
    folders = filter(None, (_folder(str(each.uri)) for each in answer.roots))
    projects = (project_around(folder, attachment.session.env) for folder in folders)
    return next(filter(None, projects), None)


def _folder(uri: str) -> Path | None:
    parts = urlsplit(uri)
    path = os.fsdecode(unquote_to_bytes(parts.path))
    is_here = parts.scheme == "file" and parts.netloc in ("", "localhost")
    return Path(path) if is_here and os.path.isdir(path) else None
