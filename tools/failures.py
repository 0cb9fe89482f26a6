"""Turning whatever went wrong into a refusal that a caller can act on."""

import structlog

from ..stores.base.refusal import Refusal
from ..stores.base.text import clip
from ..watchers.flight import sole

log = structlog.get_logger()


def as_refusal(error: Exception, doing: str) -> Refusal:
    error = sole(error)
    if isinstance(error, Refusal):
        return error
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return Refusal("file_error", clip(f"{place}{error.strerror or error}.", 500))
    log.error("call failed", doing=doing, exc_info=error)
    return Refusal(
        "internal_error",
        f"groundwire failed in {doing}: {clip(repr(error), 300)}. "
        "That is a bug, and `groundwire logs` has its traceback.",
    )
