"""What `groundwire fetch` and `groundwire export` show: progress on stderr, results on stdout."""

from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn
from rich.text import Text

from ....stores.base import worker
from ....stores.base.git import REVISION_LENGTH
from ....stores.base.refusal import Refusal
from ....stores.vendor.checkout_update import Outcome
from ....stores.vendor.manifest import Item
from ....stores.vendor.repositories import Slot
from .marks import plain, terminal

_STYLES = {"fetched": "green", "updated": "green", "current": "dim", "held": "yellow"}


class Fetching:
    """A bar on a terminal, and elsewhere a line for each phase."""

    def __init__(self) -> None:
        self.has_failed = False
        self._out = terminal()
        self._errors = Console(stderr=True, highlight=False, markup=False, emoji=False)
        self._bar = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            console=self._errors,
            transient=True,
            redirect_stdout=False,
            disable=not self._errors.is_terminal,
        )
        self._phase = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clear()

    def progress(self, name: str) -> worker.Progress:
        def show(doing: str, done: float | None, total: float | None) -> None:
            if (phase := f"{name}: {doing}") != self._phase:
                self._phase = phase
                for task in self._bar.task_ids:
                    self._bar.remove_task(task)
                self._bar.add_task(phase, total=None)
                if self._bar.disable:
                    self._errors.print(phase, soft_wrap=True)
                else:
                    self._bar.start()
            self._bar.update(self._bar.task_ids[0], completed=done, total=total)

        return show

    def fetched(self, outcome: Outcome, note: str) -> None:
        result = Text(f"{outcome.result:<8}", _STYLES[outcome.result])
        self._row(outcome.slot, result, outcome.commit, outcome.held or note)

    def exported(self, slot: Slot, item: Item) -> None:
        note = f"{item.size / 1e6:.1f} MB{', with uncommitted changes' if item.dirty else ''}"
        self._row(slot, Text("exported", "green"), item.commit, note)

    def failed(self, refusal: Refusal) -> None:
        self._clear()
        self.has_failed = True
        self._errors.print(plain(f"Error: {refusal}", "red"), soft_wrap=True)

    def _row(self, slot: Slot, result: Text, commit: str | None, note: str) -> None:
        self._clear()
        revision = plain(f"  {(commit or '-')[:REVISION_LENGTH]:<{REVISION_LENGTH}}  ", "dim")
        row = Text.assemble(plain(f"{slot.subject:<12}  ", "bold"), result, revision, plain(note))
        row.rstrip()
        self._out.print(row, soft_wrap=True)

    def _clear(self) -> None:
        self._phase = ""
        if not self._bar.disable:
            self._bar.stop()
