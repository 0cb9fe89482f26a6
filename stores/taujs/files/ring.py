"""The files that hold a server's latest episodes and log lines, one on each line."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from operator import attrgetter
from typing import Any, Generic, TypeVar

import msgspec

from ..privacy.intake import take_in
from ..privacy.spans import REDACTED
from .records import Episode, LogLine, decode_json

_SHORTEST_TOKEN = 16

R = TypeVar("R", Episode, LogLine)


class Ring(Generic[R]):
    """The lines of one file, oldest first, by the boot that wrote them."""

    def __init__(
        self,
        boots: dict[str, list[R]],
        malformed: int,
        fresh: Sequence[R],
        secrets: Mapping[tuple[str, str], set[str]],
    ) -> None:
        self.boots: dict[str, list[R]] = boots
        self.malformed = malformed
        self.fresh: Sequence[R] = fresh
        """Those that the file's last version lacked."""
        self.secrets = secrets
        """What was struck out, by boot and request. It may stand in the request's other records
        too, so only records that have been filed in the history are fit to be shown."""


class RingParser(Generic[R]):
    """Parses the successive versions of one file, and only the lines that are new in each."""

    def __init__(self, kind: type[R], tokens: Collection[str] = ()) -> None:
        """`tokens` are struck out of each line. The caller may add to them."""
        self._tokens = tokens
        self._kind: type[R] = kind
        self._parsed: dict[bytes, R | None] = {}
        self._secrets: dict[bytes, frozenset[str]] = {}

    def __call__(self, data: bytes) -> Ring[R]:
        known = self._parsed
        # Not `splitlines`: a line may hold a raw separator of another kind.
        lines = [line for line in data.split(b"\n") if line and not line.isspace()]
        records = [known[line] if line in known else self._parse(line) for line in lines]
        self._parsed = dict(zip(lines, records, strict=True))
        boots: dict[str, list[R]] = {}
        for boot, run in itertools.groupby(filter(None, records), attrgetter("boot_id")):
            boots.setdefault(boot, []).extend(run)
        fresh = [record for line, record in self._parsed.items() if record and line not in known]
        self._secrets = {line: s for line, s in self._secrets.items() if line in self._parsed}
        secrets: dict[tuple[str, str], set[str]] = {}
        for line, struck in self._secrets.items():
            if record := self._parsed[line]:
                secrets.setdefault((record.boot_id, record.request_id), set()).update(struck)
        return Ring(boots, len(records) - sum(map(len, boots.values())), fresh, secrets)

    def _parse(self, line: bytes) -> R | None:
        data = line
        for token in self._tokens:
            if len(token) >= _SHORTEST_TOKEN:
                data = data.replace(token.encode(), REDACTED.encode())
        try:
            fields, secrets = take_in(decode_json(data, dict[str, Any]))
            if secrets:
                self._secrets[line] = secrets
            fields.setdefault("requestId", fields.get("traceId"))
            return msgspec.convert(fields, self._kind)
        except msgspec.MsgspecError:
            return None
