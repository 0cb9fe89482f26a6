"""browser-compat-data, as much of its schema as is read here."""

import re
from collections.abc import Mapping
from typing import Literal

import msgspec

BUILTINS = "javascript.builtins."
WEB = "api."

_BEHAVIOUR = re.compile(r"[a-z]\d*_(?!static$)")


class Flag(msgspec.Struct, frozen=True):
    name: str


class Statement(msgspec.Struct, frozen=True, omit_defaults=True):
    """One stretch of a runtime's support."""

    version_added: str | bool | None = None
    """A version, perhaps after `≤`; `preview`; or false. Older data has true and null too."""
    version_removed: str | bool | None = None
    partial_implementation: bool = False
    prefix: str | None = None
    alternative_name: str | None = None
    flags: tuple[Flag, ...] = ()
    notes: str | tuple[str, ...] = ()

    @property
    def all_notes(self) -> tuple[str, ...]:
        return (self.notes,) if isinstance(self.notes, str) else self.notes

    @property
    def is_plain(self) -> bool:
        """Whether code reaches it by its standard name, with nothing switched on."""
        return not (self.flags or self.prefix or self.alternative_name)


SupportBlock = Mapping[str, Statement | tuple[Statement, ...] | Literal["mirror"]]


class Release(msgspec.Struct, frozen=True, omit_defaults=True):
    status: str = ""
    engine: str | None = None
    engine_version: str | None = None


class Browser(msgspec.Struct, frozen=True, omit_defaults=True):
    """The data calls every runtime a browser, Node too."""

    name: str
    releases: Mapping[str, Release]
    type: str = "desktop"
    upstream: str | None = None
    preview_name: str | None = None
    accepts_flags: bool = False


class Feature(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    id: str
    """Such as `javascript.builtins.Array.at`."""
    support: msgspec.Raw
    """A `SupportBlock` as JSON. Few are ever looked at, and decoded they take far more room."""
    description: str = ""
    spec_urls: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    deprecated: bool = False
    standard: bool = True

    @property
    def is_web(self) -> bool:
        return self.id.startswith(WEB)

    @property
    def is_syntax(self) -> bool:
        return not self.id.startswith((WEB, BUILTINS))

    @property
    def is_api(self) -> bool:
        """Whether code names it. The others are syntax, or some behaviour of an API."""
        *owners, _ = path = self.path
        if self.is_syntax or any(map(_BEHAVIOUR.search, path)):
            return False
        # What lies below a method or a constructor describes that, as `escaping` does `source`.
        return not (len(owners) > 1 and (owners[-1][:1].islower() or owners[-1] == owners[-2]))

    @property
    def path(self) -> list[str]:
        return self.id.removeprefix(WEB if self.is_web else BUILTINS).split(".")

    @property
    def groups(self) -> list[str]:
        """The features of the web-features project that it is part of."""
        return [tag.partition(":")[2] for tag in self.tags if ":snapshot:" not in tag]

    @property
    def edition(self) -> str | None:
        """The first edition of ECMAScript that the data files it under."""
        marked = (tag.partition(":snapshot:ecmascript-")[2] for tag in self.tags)
        first = min((int(number) for number in marked if number.isdecimal()), default=None)
        return f"es{first}" if first else None


class Contents(msgspec.Struct, frozen=True, omit_defaults=True):
    """What one file holds."""

    features: tuple[Feature, ...] = ()
    browsers: Mapping[str, Browser] = {}


decode_support = msgspec.json.Decoder(SupportBlock).decode
