"""Running git so that it never prompts and acts only on the repository that we name."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from .children import Finished, run
from .refusal import Refusal
from .text import clip, decode

REVISION_LENGTH = 12
LEAST_VERSION = "2.29"
"""The newest option that we pass is `fetch --no-write-fetch-head`."""
_BAD_USAGE = 129

# A host that git itself started, from a hook, has these pointing at another repository.
_REPOSITORY_VARIABLES = {
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_PREFIX", "GIT_INDEX_FILE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"),
    *("GIT_GRAFT_FILE", "GIT_SHALLOW_FILE"),
}
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_OPTIONAL_LOCKS": "0",
    "LC_ALL": "C",
}
# Reading a repository must not run programs that its configuration names, nor leave any behind.
GIT = (
    *("git", "--no-pager"),
    *("-c", "core.fsmonitor=false"),
    *("-c", "core.hooksPath=/dev/null"),
    *("-c", "gc.autoDetach=false"),
    *("-c", "maintenance.autoDetach=false"),
)


class NoAnswer(Refusal):
    """git was killed, or ran out of time. The next try may well succeed."""


def git_environment(env: Mapping[str, str]) -> dict[str, str]:
    kept = {name: value for name, value in env.items() if name not in _REPOSITORY_VARIABLES}
    return {**kept, **_UNATTENDED}


async def try_git(
    *arguments: str,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float = 60,
    stdin: bytes | None = None,
    on_stderr: Callable[[bytes], None] | None = None,
) -> Finished:
    """Run git. Put `--end-of-options` or `--` before any argument that a caller supplied.

    Its exit code is its answer. A git that was killed gave none, which must not be taken for "no".
    """
    argv, env = [*GIT, *arguments], git_environment(env)
    finished = await run(argv, cwd=cwd, env=env, timeout=timeout, stdin=stdin, on_stderr=on_stderr)
    if finished.timed_out:
        raise _failed(_command(arguments), f"no answer in {timeout:g} s", NoAnswer)
    if finished.code < 0:
        raise _failed(_command(arguments), f"it was ended by signal {-finished.code}", NoAnswer)
    return finished


async def git(
    *arguments: str,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float = 60,
    stdin: bytes | None = None,
    on_stderr: Callable[[bytes], None] | None = None,
) -> bytes:
    """As `try_git`, giving git's output, or refusing in git's own words."""
    finished = await try_git(
        *arguments, cwd=cwd, env=env, timeout=timeout, stdin=stdin, on_stderr=on_stderr
    )
    if not finished.ok:
        raise failure_of(_command(arguments), finished)
    return finished.stdout


def failure_of(command: str, finished: Finished) -> Refusal:
    lines = decode(finished.stderr).splitlines()
    errors = [line for line in lines if line.startswith(("fatal:", "error:"))] or lines[-1:]
    if finished.code == _BAD_USAGE or b"unrecognized argument" in finished.stderr:
        errors = [f"groundwire needs git {LEAST_VERSION} or later.", *errors]
    return _failed(command, " ".join(errors) or f"exit code {finished.code}")


def _command(arguments: Sequence[str]) -> str:
    """The first argument that is neither an option nor the setting after a `-c`."""
    return next(each for each in arguments if not each.startswith("-") and "=" not in each)


def _failed(command: str, cause: str, kind: type[Refusal] = Refusal) -> Refusal:
    return kind("git_failed", f"git {command} failed: {clip(cause, 400)}").for_now()
