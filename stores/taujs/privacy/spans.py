"""Stretches of a string, and striking them out."""

from collections.abc import Iterable

REDACTED = "[redacted]"

Span = tuple[int, int]


def strike(text: str, spans: Iterable[Span]) -> str:
    """The text with a mark in place of each span. Spans that overlap or touch share one."""
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not parts:
            parts += (text[done:start], REDACTED)
        done = max(done, end)
    return "".join([*parts, text[done:]])
