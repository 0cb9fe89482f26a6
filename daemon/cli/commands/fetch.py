"""`groundwire fetch`: get or update sources, in this process."""

import click


@click.command()
@click.argument("sources", nargs=-1, metavar="[262|402|test262|proposals|proposal-NAME]...")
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
    from ....stores.specs.sources.library import Library
    from ....stores.specs.sources.order import Order
    from ....stores.test262.snapshot import summarize
    from ....stores.test262.store import Suite
    from ....tools.call import Call
    from ..in_process import run_in_process
    from ..views.fetching import Fetching

    async def work(call: Call) -> bool:
        order = Order(call.runtime, call.session, sources, editions, history=history)
        with Fetching() as view:
            for repository in await order.repositories():
                progress = view.progress(repository)
                try:
                    outcomes = await order.fetch(repository, progress)
                except Refusal as refusal:
                    view.failed(refusal)
                    continue
                # What is parsed and indexed now need not be when a call first asks for it.
                progress("parsing", None, None)
                library = Library(call.runtime, call.session, fetch=False)
                if repository == Suite.subject:
                    place = await library.locate(repository, summarize)
                    await Suite.of(call.runtime, call.session, place).query(
                        lambda _: None, progress
                    )
                documents = [outcome.slot for outcome in outcomes if outcome.slot.is_document]
                summaries = await library.summaries(documents, local=False)
                for outcome in outcomes:
                    view.fetched(outcome, summaries.get(outcome.slot))
            return view.has_failed

    if run_in_process(None, work):
        raise SystemExit(1)
