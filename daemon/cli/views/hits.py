"""An answer of `spec_search` or `spec_global_search`."""

import re
from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from ....stores.base.text import counted
from ....stores.specs.search.words import AMBIGUOUS, root, stems
from ..client import Json
from .marks import plain
from .prose import Hanging


def hit_lines(answer: Json, query: str) -> Iterator[RenderableType]:
    hits: list[Json] = answer["hits"]
    if meant := answer.get("read_as"):
        yield from (Text.assemble(("Read as ", "dim"), plain(meant, "bold")), "")
    wanted = [root(stem) for stem in stems(meant or query) if stem not in AMBIGUOUS]
    labels = [f"{'402 ' if hit.get('spec') == '402' else ''}{hit['number']}" for hit in hits]
    width = max(map(len, labels), default=0) + 2
    for label, hit in zip(labels, hits, strict=True):
        title = Text.assemble(plain(hit["title"], "bold"), plain(f"  {hit['id']}", "dim"))
        yield Hanging(title, label=label.ljust(width), style="blue")
        if hit["snippet"]:
            snippet = plain(hit["snippet"])
            for beginning in wanted:
                snippet.highlight_regex(rf"(?i){re.escape(beginning)}(?-i:[a-z]*)", "yellow")
            yield Hanging(snippet, width)
        yield ""
    for missing in answer.get("not_searched", ()):
        yield Hanging(
            plain(f"ECMA-{missing['spec']} was not searched. {missing['message']}", "yellow")
        )
    if hits and "hint" in answer:
        yield Hanging(plain(answer["hint"], "yellow"))
    found = counted(answer["total"], "clause")
    yield Text(
        f"The best {len(hits)} of {found}." if len(hits) < answer["total"] else f"{found}.", "dim"
    )
