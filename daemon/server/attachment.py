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


class Attachment:
    """While it is entered, the runtime keeps the host's project."""

    def __init__(self, runtime: Runtime, session: Session) -> None:
        self.runtime = runtime
        self.session = session
        self._staying = anyio.CancelScope()

    def __enter__(self) -> "Attachment":
        self.runtime.sessions.append(self.session)
        return self

    def __exit__(self, *_: object) -> None:
        self.runtime.sessions.remove(self.session)

    def call(self) -> Call:
        """A call on the project that the host's root names at this moment."""
        link = self.session.root_link
        if link and (root := Path(os.path.realpath(link))) != self.session.root:
            self.move_to(root)
        return Call(self.runtime, self.session)

    def move_to(self, root: Path) -> None:
        sessions = self.runtime.sessions
        sessions.remove(self.session)
        self.session = replace(self.session, root=root)
        sessions.append(self.session)
        # A clock from before now tells of another project.
        self.runtime.feed.lapse(root)
        self._staying.cancel()

    @contextlib.contextmanager
    def until_moved(self) -> Generator[None]:
        """The block is cancelled if the root changes."""
        with anyio.CancelScope() as self._staying:
            yield
