"""Writing a plan, by way of the program in `transaction.py`."""

import functools
import json
import os
import subprocess
import sys
from pathlib import Path

import anyio.to_thread
import structlog

from ...base.project_files import NEVER_OURS
from ...base.refusal import Refusal
from ...base.runtime import Runtime
from ...base.text import decode, quoted
from . import transaction
from .model import Plan
from .transaction import CHANGED, JOURNAL, Transaction, Write

log = structlog.get_logger()


def changed_meanwhile(what: str) -> Refusal:
    message = f"{what} changed meanwhile, so nothing was written. Ask again."
    return Refusal("changed_meanwhile", message).for_now()


def writable(root: Path, file: str) -> Path:
    """The real path of a file that a refactoring may write."""
    real = Path(os.path.realpath(root / file))
    if not real.is_relative_to(root):
        raise Refusal(
            "outside_root",
            f"{quoted(file)} would change, and it lies outside {root}. "
            "Nothing is written there: use a root that holds it too.",
        )
    if barred := NEVER_OURS & {part.casefold() for part in real.relative_to(root).parts}:
        message = f"{quoted(file)} lies in {min(barred)}, where nothing is written."
        raise Refusal("not_writable", message)
    return real


def transaction_of(root: Path, plan: Plan) -> Transaction:
    """Refuses a plan that would write where none may."""
    writes = [
        Write(
            str(writable(root, it.file)),
            it.before.data.decode("latin-1"),
            it.after.data.decode("latin-1"),
        )
        for it in plan.rewrites
    ]
    if plan.move is None:
        return Transaction(writes, None, [])
    source, destination = writable(root, plan.move.path), writable(root, plan.move.to)
    folders = [str(folder) for folder in reversed(destination.parents) if not folder.exists()]
    return Transaction(writes, (str(source), str(destination)), folders)


async def write(runtime: Runtime, root: Path, planned: Transaction) -> None:
    """Once begun, it is not cancelled."""
    ended = await _run(runtime, json.dumps(planned).encode())
    if ended.returncode == 0:
        return
    said = decode(ended.stdout).strip().removeprefix(f"{root}/")
    if ended.returncode == CHANGED:
        raise changed_meanwhile(said)
    await recover(runtime)
    if (_journals(runtime) / JOURNAL).exists():
        outcome = "Some files are left changed. Mend that, and the next refactoring restores them."
    elif ended.returncode < 0 and _is_done(planned):
        return
    else:
        outcome = "Every file is as it was."
    cause = said or f"exit status {ended.returncode}"
    raise Refusal("write_failed", f"The files could not be written ({cause}). {outcome}").for_now()


async def recover(runtime: Runtime) -> None:
    """Undo a refactoring that was cut short, or wait for one that is being written."""
    if (_journals(runtime) / JOURNAL).exists():
        ended = await _run(runtime, b"")
        log.warning("settled an unfinished refactoring", problem=decode(ended.stdout) or None)


def _journals(runtime: Runtime) -> Path:
    return runtime.settings.home / "refactoring"


def _is_done(planned: Transaction) -> bool:
    if planned.move:
        return not os.path.lexists(planned.move[0])
    return all(Path(it.path).read_bytes().decode("latin-1") == it.after for it in planned.writes)


async def _run(runtime: Runtime, given: bytes) -> "subprocess.CompletedProcess[bytes]":
    """Unlike every other child, this one is meant to outlive us. A thread is not cancelled."""
    argv = [sys.executable, "-I", "-S", transaction.__file__, _journals(runtime)]
    run = functools.partial(subprocess.run, capture_output=True, cwd="/", start_new_session=True)
    return await anyio.to_thread.run_sync(lambda: run(argv, input=given))
