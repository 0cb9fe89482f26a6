"""`groundwire install HOST` and `uninstall HOST`: the server's entry, and the hook."""

import contextlib
import os
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import click

from ....stores.base.text import neutral
from ...hook.dialects import DIALECTS
from ...settings import find_root
from ..hosts.catalog import ALIASES, HOSTS, Host, Root
from ..hosts.config import Config
from ..hosts.config_file import ConfigFile, Edit
from ..hosts.hook_entry import add_hook, remove_hook
from ..hosts.server_entry import SERVER_NAME, Launch, add_entry, remove_entry

_NO_PROJECT = "No project is here, so none was named. For a project's tools, add `--root DIR`."
_WHAT_THE_HOOK_DOES = (
    "The hook tells the agent what each edit broke. To do that it runs this project's compiler, "
    "unasked. `--no-hook` leaves it out."
)


class _HostName(click.Choice[str]):
    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        name = "-".join(value.lower().replace("_", " ").split())
        return super().convert(ALIASES.get(name, name), param, ctx)


_host_argument = click.argument("name", metavar="HOST", type=_HostName(list(HOSTS)))
_root_option = click.option(
    "--root", "--path", "root", metavar="DIR", help="The project, if not this one."
)


class _Place:
    """Where one host's entries go. Gemini CLI keeps the server and the hook in one file."""

    def __init__(self, name: str, root: str | None, *, user: bool) -> None:
        self.name = name
        self.host = host = HOSTS[name]
        self.project = find_root(os.environ, os.getcwd(), root)
        self.in_project = host.project_file is not None and not user
        self._top = _project_folder(host, self.project) if self.in_project else Path.home()
        in_project = host.project_file if self.in_project else None
        self._server = self._top / in_project if in_project else _user_file(host)
        self._hook = self._top / DIALECTS[name].file if in_project and name in DIALECTS else None
        self.server = self._file(self._server)
        self.hook = self._file(self._hook) if self._hook else None
        self.is_one_file = self._server == self._hook

    def is_hook_file_the_users(self) -> bool:
        """Through a link, or a variable that moves the host's folder into the project."""
        theirs = Path(DIALECTS[self.name].file)
        moved = _user_file(self.host).with_name(theirs.name)
        own = {os.path.realpath(each) for each in (Path.home() / theirs, moved)}
        return os.path.realpath(self._top / theirs) in own

    def _file(self, path: Path) -> ConfigFile:
        def take_out(config: Config) -> None:
            if path == self._hook:
                remove_hook(config, self.name)
            if path == self._server:
                remove_entry(config, self.host)

        return ConfigFile(path, self._top, take_out)


@click.command()
@_host_argument
@click.option("--user", is_flag=True, help="Write your own config, which never gets the hook.")
@_root_option
@click.option("--command", metavar="PROGRAM", help="What the host runs, if not this program.")
@click.option("--no-hook", is_flag=True, help="Leave out the hook, which runs the compiler.")
@click.option("--print", "only_print", is_flag=True, help="Show the entries, and write nothing.")
def install(
    name: str, user: bool, root: str | None, command: str | None, no_hook: bool, only_print: bool
) -> None:
    """Add groundwire to a host's MCP servers, and its hook to the project.

    HOST is claude-code, claude-desktop, cursor, vscode, codex, gemini-cli or zed.
    """
    place = _Place(name, root, user=user)
    host, hook_file = place.host, place.hook
    launch = Launch(command or _this_program(), _root_words(place, is_named=root is not None))
    is_shared = hook_file is not None and place.is_hook_file_the_users()
    hooked = hook_file is not None and not (no_hook or is_shared)

    def edit_hook(config: Config) -> None:
        if hooked:
            add_hook(config, name, launch.command)
        else:
            remove_hook(config, name)

    def edit_server(config: Config) -> None:
        add_entry(config, host, launch)
        if place.is_one_file:
            edit_hook(config)

    separate = None if place.is_one_file else hook_file
    if only_print:
        _show(f"For {place.server.path}:", place.server, edit_server)
        if separate and hooked:
            _show(f"For {separate.path}:", separate, edit_hook, err=True)
        return

    what = f"{SERVER_NAME} and its hook" if hooked and not separate else SERVER_NAME
    changed = _write(what, place.server, edit_server)
    if separate and hooked:
        changed |= _write("the hook", separate, edit_hook)
    elif separate and no_hook:
        with contextlib.suppress(OSError, ValueError):  # A host cannot read it either.
            if separate.restore():
                _say(f"Removed the hook from {separate.path}")
    for note in _notes(place, launch, hooked=hooked, is_shared=is_shared and not no_hook):
        _say(note)
    if changed:
        _say(host.next_step + (DIALECTS[name].next_step if hooked else ""))


@click.command()
@_host_argument
@click.option("--user", is_flag=True, help="Edit your own config, not the project's.")
@_root_option
def uninstall(name: str, user: bool, root: str | None) -> None:
    """Remove what `install` added to a host, and nothing else."""
    place = _Place(name, root, user=user)
    files = [file for file in (None if place.is_one_file else place.hook, place.server) if file]
    found = failed = False
    for file in files:
        try:
            if file.restore():
                found = True
                _say(f"Removed {SERVER_NAME} from {file.path}")
        except (OSError, ValueError) as error:
            failed = True
            _say(f"{_left_alone(file, error)} Remove groundwire from it by hand.", err=True)
    if failed:
        raise click.exceptions.Exit(1)
    if not found:
        hint = " For your own config, add `--user`." if place.in_project else ""
        _say(f"groundwire is not in {' or '.join(str(file.path) for file in files)}.{hint}")


def _root_words(place: _Place, *, is_named: bool) -> tuple[str, str] | None:
    how, project = place.host.root, place.project
    if project and (how is Root.SPELLED_OUT or (is_named and not place.in_project)):
        return "--root", str(project)
    if project and how is Root.USUALLY_FOUND:
        return "--default-root", str(project)
    return ("--root", "${workspaceFolder}") if how is Root.WORKSPACE_VARIABLE else None


def _notes(place: _Place, launch: Launch, *, hooked: bool, is_shared: bool) -> Iterator[str]:
    host, project = place.host, place.project
    if hooked:
        yield _WHAT_THE_HOOK_DOES
    elif is_shared:
        yield "The hook was left out: this project's config is also your own, for every project."
    elif place.name in DIALECTS and not place.in_project:
        yield "The hook runs a project's code, so it is added only in one: run this without --user."
    if launch.root == ("--root", str(project)):
        yield f"It serves {project}."
    elif launch.root == ("--default-root", str(project)):
        yield f"It serves the project that {host.title} starts it in, or else {project}."
    elif host.root in (Root.SPELLED_OUT, Root.USUALLY_FOUND):
        yield _NO_PROJECT
    settings = sorted(name for name in os.environ if name.startswith("GROUNDWIRE_"))
    if settings and "env_vars" not in host.defaults:
        yield f"{host.title} may not see {', '.join(settings)}: set them in the entry's `env`."


def _write(what: str, file: ConfigFile, edit: Edit) -> bool:
    try:
        changed = file.change(edit)
    except (OSError, ValueError) as error:
        _show(f"{_left_alone(file, error)}\nMerge this into it by hand:", file, edit)
        raise click.exceptions.Exit(1) from None
    _say(f"{'Wrote' if changed else 'Already up to date:'} {what} in {file.path}")
    return changed


def _left_alone(file: ConfigFile, error: OSError | ValueError) -> str:
    return f"{file.path} was left alone: {error.strerror if isinstance(error, OSError) else error}."


def _show(heading: str, file: ConfigFile, edit: Edit, *, err: bool = False) -> None:
    """Standard output gets one document, so that a program can read it."""
    snippet = Config("", file.path.suffix)
    edit(snippet)
    _say(heading, err=True)
    click.echo(snippet.text, nl=False, err=err)


def _say(text: str, *, err: bool = False) -> None:
    click.echo(neutral(text), err=err)


def _user_file(host: Host) -> Path:
    return host.user_file.locate(Path.home(), sys.platform, os.environ)


def _project_folder(host: Host, project: Path | None) -> Path:
    folder = project or Path.cwd()
    if folder in (Path.home().resolve(), Path("/")):
        raise click.ClickException(
            f"{folder} is not a project. Run this inside one, name one with `--root DIR`, "
            f"or pass `--user` for the config that {host.title} has for every project."
        )
    return folder


def _this_program() -> str:
    """An absolute path, since a host started from a desktop does not have the shell's PATH."""
    beside_python = Path(sysconfig.get_path("scripts"), SERVER_NAME)
    running = Path(sys.argv[0]).absolute()
    program = running if running.name == SERVER_NAME else beside_python
    # A link on the PATH, as pipx and uv make, outlives the environment that it points into.
    on_path = shutil.which(SERVER_NAME)
    same = on_path and Path(on_path).resolve() == program.resolve()
    return os.path.abspath(on_path if on_path and same else program)
