"""`discipline/tests.toml`. It is a file of its own, since typescript-ai-native refuses a
`conform.toml` with a key that it does not know."""

from msgspec import Struct

from ..formats import from_toml
from ..globs import compile_glob

TESTS_POLICY = "discipline/tests.toml"


class ExcludedTests(Struct, frozen=True, forbid_unknown_fields=True):
    files: str
    reason: str

    def __post_init__(self) -> None:
        compile_glob(self.files)
        if not self.reason.strip():
            raise ValueError("`reason` must not be blank")


class TestsPolicy(Struct, frozen=True, forbid_unknown_fields=True):
    #: In place of package.json's `test` script.
    command: str | None = None
    #: Test files that need not run.
    excluded: tuple[ExcludedTests, ...] = ()

    def __post_init__(self) -> None:
        if self.command is not None and (not self.command.strip() or "\0" in self.command):
            raise ValueError("`command` must be a shell command")


def parse_tests_policy(data: bytes) -> TestsPolicy:
    return from_toml(TESTS_POLICY, data, TestsPolicy)
