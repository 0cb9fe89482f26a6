"""`groundwire demo`: the guided run."""

import importlib

import click

# Each is a module of `cli.demo` with a function `play(stage)`.
SCENES: list[str] = [
    "specs",
    "taujs",
    "typescript",
    "hook",
    "discipline",
]


@click.command()
@click.argument("scenes", nargs=-1, type=click.Choice(SCENES))
def demo(scenes: tuple[str, ...]) -> None:
    """Ask, edit a file and ask again, on a scratch copy of an example.

    It uses a daemon and a home of its own, fetches nothing, and leaves nothing behind.
    """
    from ..demo.stage import staged
    from ..views.marks import terminal

    with staged(terminal()) as stage:
        for scene in scenes or SCENES:
            importlib.import_module(f"..demo.{scene}", __package__).play(stage)
        stage.say("Next: `groundwire install claude-code`, or `groundwire show ToNumber`.")
