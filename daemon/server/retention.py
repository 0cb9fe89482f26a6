"""How long a project's stores are kept.

Agents work in a new worktree for each task, and one forgotten host keeps a process for weeks.
"""

import anyio

from ...stores.base.runtime import Runtime
from ...watchers.footprint import signature

IDLE_SECONDS = 30 * 60
_TICK_SECONDS = 1


async def release_projects(runtime: Runtime) -> None:
    """Let go of a project with no host once it is deleted, or has had none for long."""
    attended = runtime.attended
    while True:
        await anyio.sleep(_TICK_SECONDS)
        now = anyio.current_time()
        attended |= {session.root: now for session in runtime.sessions if session.root}
        lapsed = [
            root
            for root, last in attended.items()
            if last < now and (now - last > IDLE_SECONDS or signature(root) is None)
        ]
        for root in lapsed:
            del attended[root]
            runtime.feed.lapse(root)
        if lapsed:
            runtime.release(attended)
