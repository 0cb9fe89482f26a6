"""The links that ecmarkup would make from a clause's text."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal

from .ecmarkup import marks
from .model import Clause, Content
from .passages import passages
from .snapshot import Snapshot

#: `call` is `Name(…)`, `sdo` is `Name of …`, and `mention` is any other use of an operation's name.
LinkKind = Literal["call", "sdo", "xref", "mention", "term"]
#: A link's kind, the label of its step and the index of its algorithm.
Site = tuple[LinkKind, str | None, int | None]
#: Where a clause links to each word, `#id` or URL. None of these says which clause is meant, so
#: they stay true when a definition moves.
Links = dict[str, tuple[Site, ...]]

#: Words too common to be taken for operations unless they are called.
_ONLY_WHEN_CALLED = frozenset({"Call", "Set", "Type", "UTC", "remainder"})
_UNLINKED_PASSAGES = frozenset({"heading", "code"})
_PROSE_IN_GRAMMAR = re.compile(r"\[> [^\]]*")
# Ecmarkdown's formats are matched only so as to be stepped over.
_TOKEN = re.compile(
    r"""(%[\w.]+%|@@\w+|[^\W_]\w*)
      | _[^\W_]+_ | \[\[\w+\]\] | `[^`]+` | \|\w[^|]{0,200}\|
      | (?<![\w*])\*[^\s*][^*]{0,500}\* | (?<!\w)~[^\s~][^~]{0,200}~""",
    re.VERBOSE,
)
_RUNS_ON = re.compile(r"\w|\.\w|%%|\]\]")


class LinkingWords:
    """The words that link by themselves: operations' names, and defined terms."""

    def __init__(self, is_operation: Mapping[str, bool]) -> None:
        self.is_operation = is_operation
        #: The lengths of the words that begin with each token, longest first.
        self._starting: dict[str, dict[int, None]] = {}
        for word in sorted(is_operation, key=len, reverse=True):
            if (head := _TOKEN.match(word)) and head[1]:
                self._starting.setdefault(head[1], {})[len(word)] = None

    def links(self, content: Content) -> Links:
        """The links in marked content."""
        found: dict[str, dict[Site, None]] = {}
        for passage in passages(content):
            text = passage.text
            if passage.kind in _UNLINKED_PASSAGES:
                continue
            if passage.kind == "grammar":
                text = " ".join(_PROSE_IN_GRAMMAR.findall(text))
            elif passage.kind == "signature":
                # ecmarkup turns a header's types into a sentence, where they link.
                parameters = text.partition("(")[2]
                text = parameters if ":" in parameters else ""
            for key, kind in self._in_marked(text) if marks.OPEN in text else self.in_text(text):
                found.setdefault(key, {})[kind, passage.step, passage.algorithm] = None
        return {key: tuple(sites) for key, sites in found.items()}

    def _in_marked(self, text: str) -> Iterator[tuple[str, LinkKind]]:
        for target, run in marks.spans(text):
            if target is None:
                yield from self.in_text(run)
            elif target.startswith((marks.ID, marks.TITLE_OF_ID)):
                yield f"#{target[1:]}", "xref"
            elif target.startswith((marks.OPERATION, marks.URL)):
                yield target[1:], "xref"

    def in_text(self, text: str) -> Iterator[tuple[str, LinkKind]]:
        starting, end = self._starting, 0
        for token in _TOKEN.finditer(text):
            if token[1] not in starting or (start := token.start()) < end:
                continue
            for length in starting[token[1]]:
                word = text[start : start + length]
                after = start + len(word)
                if word in self.is_operation and (kind := self._kind(word, text, after)):
                    yield word, kind
                    end = after
                    break

    def _kind(self, word: str, text: str, after: int) -> LinkKind | None:
        is_operation, called = self.is_operation[word], text.startswith("(", after)
        if word in _ONLY_WHEN_CALLED and not called:
            return None
        if word[0].isalnum() and _RUNS_ON.match(text, after):
            return None
        if not is_operation:
            return "term"
        return "call" if called else "sdo" if text.startswith(" of ", after) else "mention"


def definitions(snapshot: Snapshot) -> dict[str, tuple[Clause, bool]]:
    """For each word, the clause that defines it and whether it is an operation.

    The first definition counts, but an operation beats a term.
    """
    terms: dict[str, tuple[Clause, bool]] = {}
    for clause, anchor in snapshot.targets.of_kind("term"):
        # ECMA-262 defines `type` too, which ecmarkup has agreed not to link.
        for name in anchor.names if anchor.names[0] != "type" else ():
            terms.setdefault(name, (clause, False))
            terms.setdefault(name[:1].upper() + name[1:], (clause, False))
    return terms | {name: (clause, True) for name, clause in snapshot.names.operations.items()}
