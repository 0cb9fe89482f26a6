"""A host's place in a process: its session, which follows its root wherever that leads."""

import contextlib
import os
from collections.abc import Generator
from pathlib import Path

import anyio
from msgspec.structs import replace

from ...stores.base.runtime import Runtime
from ...stores.base.settings import Session
from ...tools.call import Call

_ROOTS_SECONDS = 2


class Attachment:
    """While it is entered, the runtime keeps the host's project."""

    def __init__(self, runtime: Runtime, session: Session) -> None:
        self.runtime = runtime
        self.session = session
        self._staying = anyio.CancelScope()
        self._moving: anyio.Event | None = None

    def __enter__(self) -> "Attachment":
        self.runtime.sessions.append(self.session)
        if self.session.root:
            self.runtime.attend(self.session.root)
        return self

    def __exit__(self, *_: object) -> None:
        self.runtime.sessions.remove(self.session)

    def call(self) -> Call:
        """A call on the project that the host's root names at this moment."""
        link = self.session.root_link
        if link and (root := Path(os.path.realpath(link))) != self.session.root:
            self.move_to(root)
        return Call(self.runtime, self.session)

    def expect_move(self) -> None:
        """Hold requests back until `move_to`, while the host is asked where its project is."""
        self._moving = self._moving or anyio.Event()

    async def settled(self) -> None:
        """A host that does not say where its project is holds its requests up once, and briefly."""
        if moving := self._moving:
            with anyio.move_on_after(_ROOTS_SECONDS) as waiting:
                await moving.wait()
            if waiting.cancelled_caught:
                self._settle()

    def _settle(self) -> None:
        if self._moving:
            self._moving.set()
        self._moving = None

    def move_to(self, root: Path | None) -> None:
        self._settle()
        if root == self.session.root:
            return
        sessions = self.runtime.sessions
        sessions.remove(self.session)
        self.session = replace(self.session, root=root)
        sessions.append(self.session)
        if root:
            self.runtime.attend(root)
            # A clock from before now tells of another project.
            self.runtime.feed.lapse(root)
        self._staying.cancel()

    @contextlib.contextmanager
    def until_moved(self) -> Generator[None]:
        """The block is cancelled if the root changes."""
        with anyio.CancelScope() as self._staying:
            yield
