"""Arguments for a tool, generated from its schema and against it."""

from faults.world import AT, CELL
from support.discipline import CART, TILL

#: Values that name something real, by argument, so that calls get past the first lookup.
REAL = {
    "id": [AT, "sec-tonumber", "ToNumber", "2.1", "sec-arrays"],
    "spec": ["262", 262, "402"],
    "edition": ["main", "es2025", "latest", "local", "HEAD", "proposal-x"],
    "from": ["es2025", "main", "HEAD~1"],
    "to": ["main", "HEAD"],
    "at": ["HEAD", "HEAD~1", "HEAD~99", "abcd"],
    "query": ["array", "to number", '"in order"', "??=", "a OR b"],
    "esid": ["sec-array.prototype.find"],
    "under": ["sec-arrays", "3"],
    "section": ["3", "2.1"],
    "notation": ["%Array%", "[[Get]]", "~empty~"],
    "name": ["upsert"],
    "path": ["harness/propertyHelper.js", "test/language", "/cart", "/book/7?a=b"],
    "project": [".", "tsconfig.json"],
    "boot": ["previous"],
    "routeId": ["shop:/cart"],
    "route": ["/book/:id"],
    "service": ["books", "books.get"],
    "requestId": ["first"],
    "language": ["typescript"],
    "file": [CELL, "src/new.ts", "tsconfig.json"],
    "symbol": ["total", "total.toFixed"],
    "position": ["2:14", "2:0", {"line": 2, "character": 14}],
    "content": ["export const total: string = 1;", "import {", "", "/** @implements spec:// */"],
    "target": [CART, "total"],
    "cell": ["cart", "till"],
    "spec_uri": [TILL],
    "base": ["HEAD", "main"],
}

_TEXTS = [
    *("", " ", "\n", "\0", "a\0b", "\x1b[2J", "\u202e", "\ud800", "é", "İ", "😀" * 500, "²", "٣"),
    *("x" * 2000, "x" * 2001, "a/" * 900, "a " * 999, "(" * 1500, "9" * 1999, "1." * 900),
    *("'", '"', "\\", "%", "%zz", "*", "**", "_", "?", "#", "-", ".", "..", "/", "~", ":", "^"),
    *("(", "[", "{", "[]", "{}", "{0}", "%s", "null", "-1", "0:0", "9:" + "9" * 30, "NEAR(", "AND"),
    *("--help", "-p", "HEAD^{tree}", "@{-1}", "__proto__", "constructor", "//[", "x://[", "src"),
]
_OTHERS = [
    *(None, True, False, 0, -1, 1.5, 1e308, 2**31, 2**63, -(2**64), 10**400, float("nan")),
    *([], [[]], [None], [1, "a"], ["a"] * 3000, {}, {"line": -1, "character": 2**64}, {"": {}}),
]
_PLACES = (
    *("file", "path", "project", "baseline", "baselinePath", "scope", "debt", "out", "corpus"),
    *("report", "cell", "base", "at", "from"),
)
_WAITS = ("wait_ms",)


class Generator:
    def __init__(self, chance, ways_out):
        """`ways_out` are strings that would lead a careless tool out of its root."""
        self._chance = chance
        self._ways_out = ways_out

    def arguments(self, schema):
        """Mostly sound, so that the one or two odd values are the ones that get tried."""
        chance, properties = self._chance, schema["properties"]
        required = schema.get("required", ())
        names = [name for name in properties if name in required or chance.random() < 0.3]
        arguments = {name: self._sound(name, properties[name]) for name in names}
        arguments.pop("cursor", None)
        for name in chance.choices(list(properties), k=chance.choice([0, 1, 1, 1, 2])):
            arguments[name] = self._odd(name, properties[name])
        if chance.random() < 0.03:
            arguments[chance.choice(_TEXTS)] = 1
        if arguments and chance.random() < 0.03:
            del arguments[chance.choice(list(arguments))]
        # A call that was asked to wait has not hung.
        return arguments | {name: 1 for name in _WAITS if name in arguments}

    def escapes(self, schema):
        """Each way out, in each argument that names a place, in an otherwise plain call."""
        properties = schema["properties"]
        plain = {name: REAL.get(name, ["x"])[0] for name in schema.get("required", ())}
        for name in (name for name in properties if name in _PLACES):
            yield from ({**plain, name: way} for way in self._ways_out)

    def _sound(self, name, field):
        choose = self._chance.choice
        if name in REAL:
            return choose(REAL[name])
        if "anyOf" in field:
            return self._sound(name, choose(field["anyOf"]))
        if "enum" in field:
            return choose(field["enum"])
        if field["type"] == "integer":
            least = field.get("minimum", 0)
            return choose([least, least + 1, field.get("maximum", 10**6)])
        if field["type"] == "array":
            return [self._sound(name, field["items"]) for _ in range(choose([0, 1, 3]))]
        return choose([True, False] if field["type"] == "boolean" else [field.get("default", "a")])

    def _odd(self, name, field):
        choose, roll = self._chance.choice, self._chance.random()
        if field.get("type") == "array" and roll < 0.6:
            return [self._odd(name, field["items"]) for _ in range(2)]
        if field.get("type") in ("integer", "boolean") or roll < 0.15:
            return choose(_OTHERS)
        if roll < 0.25:
            return choose(self._ways_out)
        real, text = str(self._sound(name, field)), choose(_TEXTS)
        return choose([text, text, text, real + text, text + real, real.upper()])
