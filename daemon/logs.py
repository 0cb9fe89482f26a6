"""Where log lines go. Never stdout, and never with a frame's variables, which hold environments.

An exception can quote anything, so secrets are struck out of each line as it is written.
"""

import contextlib
import logging
import logging.handlers
import os
import sys

import structlog

from ..stores.taujs.privacy.scrub import without_secrets
from .paths import log_file

_CAP_BYTES = 2 * 1024 * 1024
_LEVELS = logging.getLevelNamesMapping()


def log_to_stderr() -> None:
    _configure([logging.StreamHandler(sys.stderr)], logging.WARNING)


def log_to_file(home: str, *, echo: bool) -> None:
    """The file is capped, with one older file kept beside it."""
    path = log_file(home)
    with contextlib.suppress(OSError):
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    file = logging.handlers.RotatingFileHandler(path, "a", _CAP_BYTES, 1, "utf-8", delay=True)
    _configure([file, logging.StreamHandler(sys.stderr)] if echo else [file], logging.INFO)


def _configure(handlers: list[logging.Handler], usual_level: int) -> None:
    level = _LEVELS.get(os.environ.get("GROUNDWIRE_LOG_LEVEL", "").upper(), usual_level)
    formatter = structlog.stdlib.ProcessorFormatter(
        processors=[
            structlog.stdlib.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.stdlib.ProcessorFormatter.remove_processors_meta,
            structlog.dev.ConsoleRenderer(
                colors=False, exception_formatter=structlog.dev.plain_traceback
            ),
            lambda _logger, _level, line: without_secrets(str(line)),
        ]
    )
    for handler in handlers:
        handler.setFormatter(formatter)
    logging.raiseExceptions = False  # A full disk costs the log, not the call.
    # Libraries log whole frames at lower levels, and frames hold users' code.
    logging.basicConfig(handlers=handlers, level=logging.WARNING, force=True)
    logging.getLogger("groundwire").setLevel(level)
    structlog.configure(
        processors=[structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger("groundwire"),
        wrapper_class=structlog.make_filtering_bound_logger(level),
    )
