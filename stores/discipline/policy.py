"""`conform.toml` and `specmap.toml`: their keys, defaults and checks.

Every path in a decoded policy is normalised and relative to the root, which is spelled ".".
"""

import posixpath
import re
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import force_setattr

from .formats import from_toml, malformed

CONFORM_POLICY = "conform.toml"
SPECMAP_POLICY = "specmap.toml"
DEFAULT_CELLS_DIR = "src/cells"
NAMESPACE = r"[^\s#/]+(?:/[^\s#/]+)*"

StepName = Literal["prettier", "tsc", "tests", "eslint", "conform", "specmap", "test-gate"]
Count = Annotated[int, Meta(ge=0)]
# The extractor reports this much of each comment, and one character more.
InvariantMarker = Annotated[str, Meta(min_length=1, max_length=31)]

_RETIRED_KEYS = {
    "roots": "[typescript] roots",
    "exclude_substrings": "[typescript] exclude_substrings",
    "exempt": "[[typescript.exempt]]",
    "gated_crates": "[typescript] gated",
    "gated_pub_doctest": "[rust]",
    "audit_crates": "[rust]",
    "env_roots": "[typescript] composition_root",
    "registry_file": "[rust]",
    "registry_gated_crate": "[rust]",
}


def project_path(path: str) -> str:
    """Raises ValueError for a path that leaves the root."""
    normal = posixpath.normpath(path.replace("\\", "/"))
    if "\0" in normal or normal.split("/")[0] in ("", ".."):
        raise ValueError(f"{path!r} is not a path inside the project")
    return normal


def is_under(path: str, folder: str) -> bool:
    return folder == "." or path.startswith(f"{folder}/")


def is_test_file(path: str) -> bool:
    return ".test." in path or ".spec." in path or "__tests__" in path


def folder_of(root: str) -> str:
    """The folder that holds a root, which may be written `dir/*`."""
    return "." if root == "*" else root.removesuffix("/*")


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    def _require(self, key: str, pattern: str, rule: str) -> None:
        if not re.fullmatch(pattern, getattr(self, key), re.DOTALL):
            raise ValueError(f"`{key}` {rule}")

    def _normalise(self, *keys: str) -> None:
        for key in keys:
            value: str | tuple[str, ...] | None = getattr(self, key)
            if isinstance(value, str):
                force_setattr(self, key, project_path(value))
            elif value:
                force_setattr(self, key, tuple(dict.fromkeys(map(project_path, value))))


class Exemption(_Table, frozen=True):
    unit: str
    reason: str


class DisabledStep(_Table, frozen=True):
    step: StepName
    reason: str

    def __post_init__(self) -> None:
        self._require("reason", r".*\S.*", "must not be blank")


class TypeScriptPolicy(_Table, frozen=True):
    roots: tuple[str, ...] = ("src",)
    skip_dirs: tuple[str, ...] = ()
    exclude_substrings: tuple[str, ...] = ("/fixtures/",)
    cells_dir: str | None = None
    composition_root: str | None = None
    seam: str = "index"
    gated: tuple[str, ...] = ()
    exempt: tuple[Exemption, ...] = ()
    floor_disable: tuple[DisabledStep, ...] = ()

    def __post_init__(self) -> None:
        self._require("seam", r"[^./\\\0]+", "is a file's name, with no folder or extension")
        self._normalise("roots", "cells_dir", "composition_root")

    @property
    def listed(self) -> tuple[str, ...]:
        """The cells that are gated or exempt."""
        return (*self.gated, *(exemption.unit for exemption in self.exempt))

    def excludes(self, path: str) -> bool:
        return any(part in path for part in self.exclude_substrings)


class ConformPolicy(_Table, frozen=True):
    max_file_lines: Count = 600
    invariant_comment_markers: tuple[InvariantMarker, ...] = (
        "INVARIANT:",
        "WARNING:",
        "PANICS:",
        "MUST:",
        "NEVER:",
    )
    invariant_comment_min_file_lines: Count = 120
    sarif_reports: tuple[str, ...] = ()
    typescript: TypeScriptPolicy = field(default_factory=TypeScriptPolicy)
    # Other languages' gates share the file.
    rust: dict[str, Any] | None = None
    go: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        self._normalise("sarif_reports")


class ExternalSpec(_Table, frozen=True):
    namespace: str
    #: Only read, and the one path that may leave the root: sibling packages cite each other.
    root: str

    def __post_init__(self) -> None:
        self._require("root", r"[^\0]+", "must be a path")


class Disposition(_Table, frozen=True):
    """An orphan that is carried as a recorded debt."""

    symbol: str
    debt: str

    def __post_init__(self) -> None:
        self._require("debt", r".*\S.*", "must not be blank")


class SpecmapPolicy(_Table, frozen=True):
    namespace: str
    scan_roots: tuple[str, ...] = ("crates/*",)
    spec_roots: tuple[str, ...] = ("spec",)
    root_spec_docs: tuple[str, ...] = ()
    spec_exclude: tuple[str, ...] = ()
    external_specs: tuple[ExternalSpec, ...] = ()
    exempt: tuple[str, ...] = ()
    max_connections_per_item: Count = 3
    max_section_lines: Count = 120
    section_grain: Literal["leaf", "all"] = "leaf"
    dispositioned: tuple[Disposition, ...] = ()
    schema_roots: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self._require("namespace", NAMESPACE, "is a name with no space or `#`")
        self._normalise("scan_roots", "spec_roots", "root_spec_docs")


def parse_conform_policy(data: bytes) -> ConformPolicy:
    keys = from_toml(CONFORM_POLICY, data, dict[str, Any])
    for key, successor in _RETIRED_KEYS.items():
        if key in keys:
            raise malformed(CONFORM_POLICY, f"the top-level `{key}` is retired; use {successor}")
    return from_toml(CONFORM_POLICY, data, ConformPolicy)


def parse_specmap_policy(data: bytes) -> SpecmapPolicy:
    return from_toml(SPECMAP_POLICY, data, SpecmapPolicy)
