"""Letting go of a connection as soon as its client has.

Hypercorn's trio worker leaves the keep-alive timer running after the client has closed, and holds
the descriptor until it fires. A thousand port probes would then leave none for anyone else.
"""

# pyright: reportPrivateUsage=false, reportPrivateImportUsage=false

from hypercorn.trio import run
from hypercorn.trio.tcp_server import TCPServer


class _PromptlyClosed(TCPServer):
    _is_ended = False

    async def _read_data(self) -> None:
        await super()._read_data()
        self._is_ended = True
        await self.idle_task.stop()

    async def _idle_timeout(self) -> None:
        if not self._is_ended:
            await super()._idle_timeout()


def close_promptly() -> None:
    """Hypercorn has no setting for its connection class."""
    run.TCPServer = _PromptlyClosed
