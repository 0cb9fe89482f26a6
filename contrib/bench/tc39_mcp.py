"""Running tc39-mcp, the original of the specs toolset, without its hosted mirror."""

import contextlib
import http.server
import subprocess
import threading
from collections.abc import Callable, Generator
from pathlib import Path

from groundwire.daemon.cli.client import Client

from .harness import Bench

COMMAND = "node dist/mcp/server.js"

Launch = Callable[[], contextlib.AbstractContextManager[Client]]

_TIME_A_PARSE = """
const { parseSpec } = await import("./dist/parser/index.js");
const began = performance.now();
parseSpec(process.argv[1], {});
console.log(performance.now() - began);
"""


@contextlib.contextmanager
def mirrored(bench: Bench, package: Path, command: str = COMMAND) -> Generator[Launch]:
    """It asks a hosted mirror first, so it is given one here, which serves its own `build/`."""

    class Mirror(http.server.SimpleHTTPRequestHandler):
        def translate_path(self, path: str) -> str:
            return str(package / "build" / Path(path).name)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {
            "TC39_MCP_BASE_URL": f"http://127.0.0.1:{server.server_port}",
            "XDG_CACHE_HOME": str(bench.scratch / "cache"),
        }
        try:
            yield lambda: bench.peer(command, cwd=package, env=env)
        finally:
            server.shutdown()


def parse_ms(package: Path, source: Path) -> float:
    """Its parser alone: neither Node's start nor the writing of the snapshot is counted."""
    argv = ["node", "--input-type=module", "--eval", _TIME_A_PARSE, str(source)]
    return float(subprocess.check_output(argv, cwd=package))
