"""Touching files safely: staying inside a root, writing whole or not at all, taking turns."""

import contextlib
import os
from collections.abc import AsyncGenerator
from pathlib import Path

from .limits import MAX_NESTING
from .refusal import Refusal
from .text import quoted


def inside(
    root: Path, given: str, *, start: Path | None = None, reason: str = "outside_root"
) -> Path:
    """The real path that a caller's relative or absolute path names, if it stays inside `root`.

    It need not exist. A relative path begins at `start`, or else at the root.
    """
    if given.count("/") > MAX_NESTING:
        raise Refusal(reason, f"{quoted(given)} nests past the limit of {MAX_NESTING} levels.")
    try:
        path = Path(os.path.realpath((start or root) / given))
    except ValueError as error:
        raise Refusal(reason, f"{quoted(given)} is not a path: {error}.") from None
    if not path.is_relative_to(os.path.realpath(root)):
        raise Refusal(reason, f"{quoted(given)} leads outside {root}. Give a path inside it.")
    return path


def write_atomically(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Replace a file, keeping its permissions, so that no reader or crash sees half of it.

    Caches pass `durable=False`: they are rebuilt when a power cut damages them.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[:200]}.{os.urandom(4).hex()}.tmp")
    try:
        with open(partial, "xb") as file:
            with contextlib.suppress(FileNotFoundError):
                os.fchmod(file.fileno(), path.stat().st_mode & 0o777)
            file.write(data)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        os.replace(partial, path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


@contextlib.asynccontextmanager
async def locked(path: Path) -> AsyncGenerator[None]:
    """Hold a lock against other tasks and processes. The kernel frees it if we die.

    `path` is a directory, which is locked without a trace, or a lock file, made if need be.
    """
    # Workers use this module's other functions.
    import anyio
    from filelock import lock_descriptor

    if path.is_dir():
        descriptor = os.open(path, os.O_RDONLY)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        # A blocking flock could not be cancelled.
        while not lock_descriptor(descriptor, blocking=False):  # noqa: ASYNC110
            await anyio.sleep(0.02)
        yield
    finally:
        os.close(descriptor)
