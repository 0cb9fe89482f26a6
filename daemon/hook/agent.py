"""One agent in one conversation: which working trees it is in, and what each hook replies."""

import os
import time
from collections.abc import Callable, Coroutine, Iterable
from pathlib import Path
from typing import Any

import anyio
from msgspec.structs import fields, replace

from ...stores.base.refusal import Refusal
from ...stores.base.repository import projects_holding
from ...stores.base.runtime import Runtime
from ...stores.base.settings import Session
from ...tools.declaration import Tool
from ...tools.registry import find_tool
from ...tools.worktrees import trees_of
from ..paths import absolute
from .briefing import Briefing
from .checkpoint import top_of
from .dialects import Dialect, Json, Moment
from .message import HostMessage
from .report import render
from .tracker import Tracker

# The reply must be on its way this long before the hook gives up.
_MARGIN_SECONDS = 0.3


class Agent:
    def __init__(self, runtime: Runtime, session: Session, dialect: Dialect) -> None:
        self.root = session.project()
        """The one that the host's groundwire server has."""
        self._runtime = runtime
        self._session = session
        self._dialect = dialect
        self._briefing = Briefing(self.root)
        self._trackers: dict[Path, Tracker] = {}
        self._cwd = self.root
        self._last_worked: Path | None = None
        self._tool_began = time.time()

    async def reply(self, message: HostMessage, gone_at: float) -> Json | None:
        """`gone_at` is when the hook stops listening, on `anyio`'s clock."""
        dialect, event, deadline = self._dialect, message.hook_event_name, gone_at - _MARGIN_SECONDS
        self._follow(message)
        moment, ours = message.moment(dialect), self._our_tool(message)
        may_write = ours is None or ours.writes
        if moment is Moment.CONVERSATION_STARTS or moment is Moment.TURN_STARTS:
            await self._start_turn(deadline if moment is Moment.CONVERSATION_STARTS else 0)
        elif moment is Moment.BEFORE_TOOL:
            if may_write:
                await self._before_tool(message, deadline)
            if ours and (arguments := self._with_root(message, ours)):
                return dialect.correct(event, arguments)
        elif moment is Moment.AFTER_TOOL and (may_write or self._briefing.owes_result):
            if may_write:
                await self._after_tool(message, deadline)
            if anyio.current_time() >= gone_at:  # The hook has said that a result will follow.
                self._briefing.owes_result = True
            elif text := self._news():
                return dialect.inform(event, text)
        elif moment is Moment.TURN_ENDS and message.may_go_on:
            await _each(self._trackers.values(), lambda tracker: tracker.end_turn(deadline))
            if anyio.current_time() < gone_at and (text := self._reminder()):
                return dialect.remind(event, text)
        return None

    def _follow(self, message: HostMessage) -> None:
        dialect = self._dialect
        is_passing = message.tool_name == dialect.shell and not dialect.shell_keeps_directory
        if message.cwd and not is_passing and (cwd := self._real(message.cwd)) != self._cwd:
            self._cwd, self._last_worked = cwd, None
        self._trackers = {root: each for root, each in self._trackers.items() if root.is_dir()}
        self._runtime.attend(self.root)

    async def _start_turn(self, deadline: float) -> None:
        """Only a conversation's start waits, and that is no later than its first edit would."""
        for tracker in self._trackers.values():
            tracker.start_turn()
        await self._tracker(self._working_tree()).take_baseline(deadline)

    async def _before_tool(self, message: HostMessage, deadline: float) -> None:
        self._tool_began, edits = time.time(), self._edits(message)
        trackers = map(self._tracker, self._trees(message))
        await _each(trackers, lambda tracker: tracker.before_tool(deadline, edits=edits))

    async def _after_tool(self, message: HostMessage, deadline: float) -> None:
        trees, edits = self._trees(message), self._edits(message)
        ran_in = self._tree_of(message.directory(str(self._cwd)))
        if message.tool_name in self._dialect.editors:
            self._last_worked = trees[0]
        elif ran_in and ran_in != self._tree_of(str(self._cwd)):
            self._last_worked = ran_in
        with anyio.CancelScope(deadline=deadline):
            for tree in trees:
                if tree not in self._trackers and self._is_new(tree):
                    await self._tracker(tree).start_from_checkout()
        trackers = map(self._tracker, trees)
        await _each(trackers, lambda tracker: tracker.after_tool(deadline, edits=edits))

    def _news(self) -> str | None:
        return render(self._briefing.after_tool(self._trackers.values(), self._cwd))

    def _reminder(self) -> str | None:
        return render(self._briefing.at_end_of_turn(self._trackers.values(), self._cwd))

    def _edits(self, message: HostMessage) -> bool:
        """Whether files are known to change, or may go on changing after the tool has ended."""
        return message.tool_name in self._dialect.editors or message.is_background

    def _our_tool(self, message: HostMessage) -> Tool | None:
        dialect = self._dialect
        if not message.tool_name.startswith(dialect.our_prefix):
            return None
        try:
            tool = find_tool(message.tool_name.removeprefix(dialect.our_prefix))
        except Refusal:
            return None
        if dialect.names_server:
            return tool
        # Any server may have an `init` or a `health`.
        known = {"root", "cursor", *(field.encode_name for field in fields(tool.arguments))}
        return tool if "_" in tool.name and message.arguments.keys() <= known else None

    def _with_root(self, message: HostMessage, tool: Tool) -> Json | None:
        if not tool.takes_root or message.arguments.get("root"):
            return None
        named = (self._tree_of(p) for p in message.paths(self._dialect) if os.path.isabs(p))
        tree = next(filter(None, named), None) or self._working_tree()
        return None if tree == self.root else message.arguments | {"root": str(tree)}

    def _tracker(self, tree: Path) -> Tracker:
        self._runtime.attend(tree)
        if tree not in self._trackers:
            session = replace(self._session, root=tree, root_link=None)
            self._trackers[tree] = Tracker(self._runtime, session)
        return self._trackers[tree]

    def _trees(self, message: HostMessage) -> list[Path]:
        """Those that a tool may change. Another repository is never among them."""
        directory = message.directory(str(self._cwd))
        paths = message.paths(self._dialect)
        if isinstance(root := message.arguments.get("root"), str) and self._our_tool(message):
            paths.append(root)
        named = [tree for path in paths if (tree := self._tree_of(path, directory))]
        if not (named and message.tool_name in self._dialect.editors):
            named += [self._working_tree(), self._tree_of(directory) or self.root]
        return list(dict.fromkeys(named))

    def _working_tree(self) -> Path:
        """Where it last edited or ran a command, unless it has changed directory since."""
        if self._last_worked and self._last_worked.is_dir():
            return self._last_worked
        return self._tree_of(str(self._cwd)) or self.root

    def _tree_of(self, path: str, directory: str | None = None) -> Path | None:
        trees = trees_of(self._runtime, self.root)
        tree = next(projects_holding(trees, self._real(path, directory)), None)
        return tree if tree and tree.is_dir() else None

    def _is_new(self, tree: Path) -> bool:
        """A worktree's `.git` is a file, which is written once."""
        link = (top_of(tree) or tree) / ".git"
        return link.is_file() and link.stat().st_mtime >= self._tool_began - 1

    def _real(self, path: str, directory: str | None = None) -> Path:
        return Path(absolute(path, self._session.env, directory or str(self._cwd)))


async def _each(
    trackers: Iterable[Tracker], work: Callable[[Tracker], Coroutine[Any, Any, None]]
) -> None:
    async with anyio.create_task_group() as tasks:
        for tracker in trackers:
            tasks.start_soon(work, tracker)
