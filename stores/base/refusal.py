"""The one way that groundwire says no."""

from typing import Any, Self


class Refusal(Exception):
    """A call that cannot be answered, for a cause that the caller can understand.

    `reason` is a snake_case code for programs. `message` names the cause and the remedy.
    `details` become further fields of the failure, such as `suggestions`.
    """

    #: Whether the same files might give another outcome, so that the refusal must not be kept.
    passing = False

    def __init__(self, reason: str, message: str, /, **details: Any) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message
        self.details = details

    def __str__(self) -> str:
        return self.message

    @property
    def one_line(self) -> str:
        return " ".join(self.message.split())

    def for_now(self) -> Self:
        """Mark a refusal whose cause lies outside the files: a crash, a time limit, a fetch."""
        self.passing = True
        return self
