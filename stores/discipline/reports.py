"""What every gate gives back."""

from collections.abc import Mapping

from msgspec import Struct

from ..base.children import Finished
from ..base.text import counted, decode, neutral


class GateReport(Struct, frozen=True, kw_only=True, omit_defaults=True):
    ok: bool
    #: Why it is red.
    reason: str | None = None
    message: str
    #: Worth knowing, and no part of the verdict.
    notices: tuple[str, ...] = ()


class GateVerdict(Struct, frozen=True):
    """The first three fields of a report."""

    reason: str | None
    message: str

    @property
    def ok(self) -> bool:
        return self.reason is None


class Unparsed(Struct, frozen=True):
    file: str
    line: int
    message: str


class ProgramOutput(Struct, frozen=True, omit_defaults=True):
    """What a child did."""

    command: str
    exit_code: int
    stdout: str
    stderr: str
    timed_out: bool = False
    #: The file that has all that it printed, where this or a failure was cut.
    log: str | None = None


def verdict(faults: Mapping[str, str | None], otherwise: str) -> GateVerdict:
    """Red for the first reason that has a message, and saying all of them."""
    found = {reason: message for reason, message in faults.items() if message}
    return GateVerdict(next(iter(found), None), " ".join(found.values()) or otherwise)


def not_checked(unparsed: list[Unparsed]) -> str | None:
    if not unparsed:
        return None
    return (
        f"{counted(len(unparsed), 'file')} could not be parsed and went unchecked, "
        f"starting with {unparsed[0].file}: fix each, or accept it with `adopt`."
    )


def still_unparsed(accepted: Unparsed) -> str:
    return f"{accepted.file} does not parse, as accepted, so only parts of it are checked."


def abridged(command: str, finished: Finished, most: int, log: str | None) -> ProgramOutput:
    stdout, stderr = (_ends(decode(data), most, log) for data in (finished.stdout, finished.stderr))
    return ProgramOutput(command, finished.code, stdout, stderr, finished.timed_out, log)


def _ends(text: str, most: int, log: str | None) -> str:
    """Compilers put what matters first, and test runners last."""
    if len(text) > most:
        rest = f": see {log}" if log else ""
        mark = f"…[cut {len(text) - most:,} characters{rest}]"
        text = f"{text[: most // 2]}\n{mark}\n{text[-most // 2 :]}"
    return neutral(text.replace("\r\n", "\n"))
