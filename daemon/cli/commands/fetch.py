"""`groundwire fetch`: get or update sources, in this process."""

import click

from ....stores.vendor.repositories import choices


@click.command()
@click.argument("sources", nargs=-1, metavar=f"[{'|'.join(choices())}]...")
@click.option(
    "--edition",
    "editions",
    multiple=True,
    metavar="E|all",
    help="An edition of the specs, in place of latest and main. May be repeated.",
)
@click.option("--history", is_flag=True, help="Get every commit, for spec_history and `at`.")
def fetch(sources: tuple[str, ...], editions: tuple[str, ...], history: bool) -> None:
    """Get or update sources.

    With none named: both specs, and whatever was fetched before. A checkout that you made, edited
    or moved to another commit is left as it is.
    """
    from ....stores.base.refusal import Refusal
    from ....stores.vendor.fetch_request import FetchRequest
    from ....tools.call import Call
    from ..in_process import run_in_process
    from ..views.fetching import Fetching

    async def work(call: Call) -> bool:
        request = FetchRequest(call.runtime, call.session, sources, editions, history=history)
        with Fetching() as view:
            for repository in await request.repositories():
                progress = view.progress(repository)
                try:
                    outcomes = await request.fetch(repository, progress)
                except Refusal as refusal:
                    view.failed(refusal)
                    continue
                notes = await request.prepare([outcome.slot for outcome in outcomes], progress)
                for outcome in outcomes:
                    view.fetched(outcome, notes.get(outcome.slot, ""))
            return view.has_failed

    if run_in_process(None, work):
        raise SystemExit(1)
