"""`groundwire install HOST`: add groundwire to a host's MCP servers."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

import click

from ....stores.base.files import write_atomically
from ....stores.base.text import neutral
from ....watchers.footprint import read_file
from ...settings import find_root
from ..hosts.catalog import ALIASES, HOSTS, Host, Root
from ..hosts.config import SERVER_NAME, SYNTAX_OF_SUFFIX, Launch, Syntax, with_entry


class _HostName(click.Choice[str]):
    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        name = "-".join(value.lower().replace("_", " ").split())
        return super().convert(ALIASES.get(name, name), param, ctx)


@click.command()
@click.argument("name", metavar="HOST", type=_HostName(list(HOSTS)))
@click.option("--user", is_flag=True, help="Write your own config, not the project's.")
@click.option("--root", "--path", "root", metavar="DIR", help="The project, if not this one.")
@click.option("--command", metavar="PROGRAM", help="What the host runs, if not this program.")
@click.option("--print", "only_print", is_flag=True, help="Show the entry, and write nothing.")
def install(name: str, user: bool, root: str | None, command: str | None, only_print: bool) -> None:
    """Add groundwire to a host's MCP servers.

    HOST is claude-code, claude-desktop, cursor, vscode, codex, gemini-cli or zed.
    """
    host = HOSTS[name]
    project = find_root(os.environ, os.getcwd(), root)
    in_project = host.project_file is not None and not user
    file = _project_file(host, project) if in_project else _user_file(host)
    pinned = host.root is Root.SPELLED_OUT or (root is not None and not in_project)
    variable = "${workspaceFolder}" if host.root is Root.WORKSPACE_VARIABLE else None
    launch = Launch(command or _this_program(), str(project) if pinned and project else variable)
    syntax = SYNTAX_OF_SUFFIX[file.suffix]
    snippet = with_entry("", syntax, host, launch)

    if only_print:
        _say(f"For {file}:", err=True)
        click.echo(snippet, nl=False)
        return
    try:
        changed = _edit(file, syntax, host, launch)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        _say(f"{file} was left alone: {cause}.\nMerge this into it by hand:", err=True)
        click.echo(snippet, nl=False)
        raise click.exceptions.Exit(1) from None

    _say(f"{'Wrote' if changed else 'Already up to date:'} {SERVER_NAME} in {file}")
    if pinned:
        _say(f"It serves {project}." if project else _NO_PROJECT)
    if settings := sorted(name for name in os.environ if name.startswith("GROUNDWIRE_")):
        _say(f"{host.title} may not see {', '.join(settings)}: set them in the entry's `env`.")
    if changed:
        _say(host.next_step)


_NO_PROJECT = "No project is here, so none was named. For a project's tools, add `--root DIR`."


def _say(text: str, *, err: bool = False) -> None:
    click.echo(neutral(text), err=err)


def _user_file(host: Host) -> Path:
    return host.user_file.locate(Path.home(), sys.platform, os.environ)


def _project_file(host: Host, project: Path | None) -> Path:
    assert host.project_file
    folder = project or Path.cwd()
    if folder in (Path.home().resolve(), Path("/")):
        raise click.ClickException(
            f"{folder} is not a project. Run this inside one, name one with `--root DIR`, "
            f"or pass `--user` to add groundwire to {host.title} for every project."
        )
    return folder / host.project_file


def _this_program() -> str:
    """An absolute path, since a host started from a desktop does not have the shell's PATH."""
    beside_python = Path(sysconfig.get_path("scripts"), SERVER_NAME)
    running = Path(sys.argv[0]).absolute()
    program = running if running.name == SERVER_NAME else beside_python
    # A link on the PATH, as pipx and uv make, outlives the environment that it points into.
    on_path = shutil.which(SERVER_NAME)
    same = on_path and Path(on_path).resolve() == program.resolve()
    return os.path.abspath(on_path if on_path and same else program)


def _edit(file: Path, syntax: Syntax, host: Host, launch: Launch) -> bool:
    """Whether the file had to change. A link, as into a dotfiles repository, stays a link."""
    target = Path(os.path.realpath(file))
    if not target.exists() and target != Path(os.path.realpath(file.parent), file.name):
        raise ValueError(f"it is a link to {target}, which does not exist")
    try:
        before = read_file(target).decode() if target.exists() else ""
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text") from None
    after = with_entry(before, syntax, host, launch)
    if after == before:
        return False
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise ValueError("it is read-only")
    write_atomically(target, after.encode())
    return True
