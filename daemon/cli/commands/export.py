"""`groundwire export`: write the checkouts as a mirror."""

from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--edition",
    "editions",
    multiple=True,
    metavar="E",
    help="Leave out the other editions and proposals. May be repeated.",
)
def export(folder: Path, editions: tuple[str, ...]) -> None:
    """Write the vendor folder's sources as static files, for GROUNDWIRE_MIRROR.

    Any web server or bucket can serve DIR. Nothing is fetched: run `groundwire fetch` first.
    """
    from ....stores.vendor.export import export_vendor
    from ....tools.call import Call
    from ..in_process import run_in_process
    from ..views.fetching import Fetching

    async def work(call: Call) -> None:
        with Fetching() as view:
            await export_vendor(
                call.runtime,
                call.session,
                folder.absolute(),
                editions,
                progress=view.progress("export"),
                tell=view.exported,
            )

    run_in_process(None, work)
