"""The `language` argument, which the oracle's tools and the discipline's all take."""

from ..base.refusal import Refusal
from ..base.text import clip, quoted


def require_typescript(language: str | None) -> None:
    if language is not None and language != "typescript":
        raise Refusal(
            "wrong_language",
            f'These tools serve the language "typescript", not {quoted(language)}. '
            f"That one is served by mcp:org.vibevm/{clip(language, 40)}-ai-native-mcp.",
        )
