"""Where test262 files the tests of a built-in.

Many of them carry an esid that the spec never had, or none, so the folder is the better witness.
"""

import re

from .index import Index
from .model import BUILT_IN_FOLDERS

_ACCESSOR = re.compile(r"\A[gs]et ")
_SYMBOL_KEY = re.compile(r" ?\.?\[ ?(?:@@|%?Symbol\.)(\w+)%? ?\]\Z")
_PATH = re.compile(r"[A-Za-z_]\w*(?:\.\w+)*")

#: The objects whose folders are not called what the specs call them.
_FILED_AS = {
    "NativeError": "NativeErrors",
    "Generator.prototype": "GeneratorPrototype",
    "AsyncGenerator.prototype": "AsyncGeneratorPrototype",
    "IteratorPrototype": "Iterator.prototype",
    "globalThis": "global",
}


def folders_of(index: Index, name: str) -> tuple[str, ...]:
    """Those that hold the tests of `Array.prototype.at`, `get Map.prototype.size` or `Map`.

    A method has its subfolders too. Those of an object belong to its properties.
    """
    name = _ACCESSOR.sub("", name.strip()).replace("#", ".prototype.").removesuffix("()")
    key = _SYMBOL_KEY.search(name)
    name = (name[: key.start()] if key else name).replace("%", "")
    if not _PATH.fullmatch(name):
        return ()
    for known, filed in _FILED_AS.items():
        if f"{name}.".startswith(f"{known}."):
            name = filed + name.removeprefix(known)
    parts = [*name.split("."), *([f"Symbol.{key[1]}"] if key else [])]
    is_object = not key and (parts[-1] == "prototype" or parts[-1][0].isupper())
    paths = ["/".join(parts)]
    if parts[0] == "Intl" and parts[1:]:
        paths.append("/".join(parts[1:]))
    tops = [f"{root}{path}/" for root in BUILT_IN_FOLDERS for path in paths]
    if is_object:
        return tuple(top for top in tops if index.has("folder", top))
    return tuple(folder for top in tops for folder in index.values("folder", top))
