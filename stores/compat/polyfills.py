"""The polyfills that a project's code shows, and which built-ins each provides."""

import re
from collections.abc import Iterable, Mapping

from msgspec import Struct

from .mentions import Mention, Scanned
from .model import Feature

_WHOLE_CORE_JS = re.compile(
    r"(core-js(/(stable|actual|full|es))?|@babel/polyfill|react-app-polyfill/stable)(/index)?(\.js)?"
)
_BEYOND_CORE_JS = (
    *("Intl", "Temporal", "WeakRef", "FinalizationRegistry", "Proxy", "Atomics"),
    *("BigInt", "BigInt64Array", "BigUint64Array", "SharedArrayBuffer", "Float16Array"),
)
_WEB_OF_CORE_JS = (
    *("structuredClone", "queueMicrotask", "atob", "btoa"),
    *("URL", "URLSearchParams", "DOMException"),
)
_SCOPE_OR_EXTENSION = re.compile(r"^@[^/]+/|\.[cm]?js$")
# The words of a specifier that say nothing of what it provides.
_PACKAGING = re.compile(
    r"\b(core-js|stable|actual|full|es|esnext|web|modules|features|proposals|virtual|prototype"
    r"|polyfills?|polyfill-force|force|shim|auto|global|whatwg|cross|isomorphic|index|dist|lib)\b"
)
_ONE_TEST = re.compile(r"\.(test|spec)\.\w+$")
_LOOKS_LIKE_ONE = re.compile(r"polyfill|shim|core-js")


class Polyfill(Struct, frozen=True, omit_defaults=True):
    file: str
    line: int
    module: str | None = None
    """What is imported there. With none, the built-in is assigned there."""


class Polyfills:
    def __init__(self, files: Iterable[Scanned], features: Mapping[str, Feature]) -> None:
        self._features = features
        self._shown = [
            (scanned, mention)
            for scanned in files
            for mention in scanned.mentions
            if (mention.role == "write" and "#" not in mention.name)
            or (mention.role == "import" and not mention.name.startswith("."))
        ]
        self._credited: set[Mention] = set()
        self._providers: dict[str, list[tuple[Scanned, Mention]]] = {}

    def providing(self, feature: Feature, user: Scanned) -> Polyfill | None:
        if feature.id not in self._providers:
            self._providers[feature.id] = [
                it for it in self._shown if self._provides(it[1], feature)
            ]
        nearest_first = sorted(self._providers[feature.id], key=lambda it: it[0].file != user.file)
        for scanned, mention in nearest_first:
            if _reaches(scanned, user):
                self._credited.add(mention)
                return _polyfill(scanned, mention)
        return None

    def unexplained(self) -> list[Polyfill]:
        """Imports that look like polyfills, though of nothing that was asked about."""
        return [
            _polyfill(scanned, mention)
            for scanned, mention in self._shown
            if mention.role == "import" and mention not in self._credited
            if _LOOKS_LIKE_ONE.search(mention.name) and not mention.name.startswith("core-js")
        ]

    def _provides(self, mention: Mention, feature: Feature) -> bool:
        steps = _steps(feature)
        if mention.role == "write":
            written = self._features.get(mention.name)
            return written is not None and steps[: len(_steps(written))] == _steps(written)
        if _WHOLE_CORE_JS.fullmatch(mention.name):
            owner = feature.path[0]
            return owner in _WEB_OF_CORE_JS if feature.is_web else owner not in _BEYOND_CORE_JS
        what = _squeezed(_PACKAGING.sub("", _SCOPE_OR_EXTENSION.sub("", mention.name.lower())))
        owners = ("".join(steps[:count]) for count in range(1, len(steps) + 1))
        groups = (_squeezed(group) for group in feature.groups if "proposals/" in mention.name)
        return what in owners or any(group in what for group in groups)


def _reaches(provider: Scanned, user: Scanned) -> bool:
    """A polyfill counts for its package, a helper of tests for the tests, and a test for itself."""
    if _ONE_TEST.search(provider.file):
        return provider.file == user.file
    return provider.package == user.package and (user.is_test or not provider.is_test)


def _polyfill(scanned: Scanned, mention: Mention) -> Polyfill:
    return Polyfill(scanned.file, mention.line, mention.name if mention.role == "import" else None)


def _steps(feature: Feature) -> list[str]:
    path = feature.path[1:] if feature.path[0] == "Window" else feature.path
    return [step.removesuffix("_static").lower() for step in path]


def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]", "", text)
