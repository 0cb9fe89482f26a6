"""A small browser-compat-data of our own writing, in the real one's schema."""

import json

from .upstream import Repository

ECMA = "https://tc39.es/ecma262/#"
WHATWG = "https://html.spec.whatwg.org/#"


def statement(added, removed=None, **fields):
    return {"version_added": added, **({"version_removed": removed} if removed else {}), **fields}


def partial(added, removed, note):
    return statement(added, removed, partial_implementation=True, notes=note)


def feature(node, chrome="1", safari="1", *, url=None, about=None, tags=(), support=(), **below):
    """A version given as None is left out, and one given as a string is the first."""
    given = {"nodejs": node, "chrome": chrome, "safari": safari}
    stated = {
        name: statement(each) if isinstance(each, str | bool) else each
        for name, each in given.items()
        if each is not None
    }
    mirrored = dict.fromkeys(("edge", "chrome_android", "webview_android", "safari_ios"), "mirror")
    compat = {
        "support": stated | mirrored | dict(support),
        "tags": [f"web-features:{it}" for it in tags],
    }
    compat |= {"spec_url": url} if url else {}
    return {"__compat": compat | ({"description": about} if about else {}), **below}


def _browser(name, engines, **fields):
    releases = {
        version: {"status": "retired", "engine": engine, "engine_version": number}
        for version, (engine, number) in engines.items()
    }
    return {"name": name, "type": "desktop", "accepts_flags": True, "releases": releases, **fields}


def _blink(*versions):
    return {str(version): ("Blink", str(version)) for version in versions}


_CHROME = {"1": ("WebKit", "528"), **_blink(80, 85, 92, 93, 98, 110, 117, 120, 122, 134, 144)}
_SAFARI = {
    it: ("WebKit", str(600 + at)) for at, it in enumerate(("1", "14.1", "15.4", "16", "17.4"))
}
BROWSERS = {
    "nodejs": _browser("Node.js", {}, type="server"),
    "deno": _browser("Deno", {}, type="server"),
    "chrome": _browser("Chrome", _CHROME, preview_name="Canary"),
    "chrome_android": _browser("Chrome Android", _CHROME, type="mobile", upstream="chrome"),
    "webview_android": _browser(
        "WebView", _CHROME, type="mobile", upstream="chrome_android", accepts_flags=False
    ),
    "edge": _browser("Edge", {"18": ("EdgeHTML", "18"), **_blink(79, 100, 120)}, upstream="chrome"),
    "safari": _browser("Safari", _SAFARI, preview_name="TP"),
    "safari_ios": _browser("Safari on iOS", _SAFARI, type="mobile", upstream="safari"),
}


def _method(owner, name, *versions, **fields):
    return feature(*versions, url=f"{ECMA}sec-{owner}.prototype.{name}".lower(), **fields)


_OLD = "0.10.0"
_FLAG = [{"type": "runtime_flag", "name": "--harmony"}]
_TEMPORAL = {"url": "https://tc39.es/proposal-temporal/#sec-temporal", "tags": ["temporal"]}
BUILTINS = {
    "Array": feature(
        _OLD,
        url=f"{ECMA}sec-arrays",
        join=_method("Array", "join", _OLD, tags=["snapshot:ecmascript-1"]),
        map=_method("Array", "map", _OLD),
        at=_method("Array", "at", "16.6.0", "92", "15.4"),
        findLast=_method("Array", "findLast", "18.0.0", "98", "15.4"),
        toSorted=_method("Array", "toSorted", "20.0.0", "110", "16", tags=["array-by-copy"]),
        toReversed=_method("Array", "toReversed", "20.0.0", "110", "16"),
    ),
    "TypedArray": feature(
        _OLD, toSorted=_method("%TypedArray%", "toSorted", "20.0.0", "110", "16")
    ),
    "String": feature(_OLD, at=_method("String", "at", "16.6.0", "92", "15.4")),
    "Iterator": feature(_OLD, map=_method("Iterator", "map", "22.0.0", "122", False)),
    "Object": feature(
        _OLD,
        groupBy=feature(
            [statement("21.0.0"), statement("20.0.0", flags=_FLAG)],
            [statement("117"), statement("110", flags=_FLAG)],
            [statement("17.4"), statement("16", "17.4", alternative_name="group")],
            url=f"{ECMA}sec-object.groupby",
        ),
    ),
    "Error": feature(
        _OLD,
        cause=feature("16.9.0", "93", "15.4"),
        Error=feature(_OLD, options_cause_parameter=feature("16.9.0", "93", "15.4")),
    ),
    "Symbol": feature(
        "0.12.0",
        dispose=feature([statement("24.0.0"), partial("18.18.0", "24.0.0", "Only for `fs`.")]),
    ),
    "Temporal": feature(
        "26.0.0",
        "144",
        "preview",
        **_TEMPORAL,
        Now=feature("26.0.0", "144", "preview", **_TEMPORAL),
    ),
}
SYNTAX = {
    "operators": {
        "nullish_coalescing": feature("14.0.0", about="Nullish coalescing operator (`??`)"),
        "nullish_coalescing_assignment": feature(
            "15.0.0",
            "85",
            "14.1",
            url=f"{ECMA}sec-conversions",
            about="Nullish coalescing assignment (`x ??= y`)",
        ),
        "logical_and_assignment": feature("15.0.0", about="Logical AND (`x &amp;&amp;= y`)"),
    },
    "statements": {
        "using": feature(
            "24.0.0",
            "134",
            False,
            url="https://tc39.es/proposal-moved-since/#prod-UsingDeclaration",
            about="`using` declaration",
        ),
        "for_await_of": feature("10.0.0", about="`for await...of`"),
    },
}
WEB = {
    "structuredClone": feature("17.0.0", "98", "15.4", url=f"{WHATWG}dom-structuredclone"),
    "setTimeout": feature(partial(_OLD, None, "Returns an object.")),
    "crypto": feature("19.0.0"),
    "Crypto": feature("15.0.0", randomUUID=feature("16.7.0", url=f"{WHATWG}uuid")),
    "Blob": feature(
        [
            statement("18.0.0"),
            partial("15.7.0", "18.0.0", "Available as a part of the `buffer` module."),
        ]
    ),
    "URL": feature(
        "10.0.0",
        canParse_static=feature([statement("19.9.0"), statement("18.17.0", "19.0.0")], "120"),
    ),
    "Response": feature(
        "18.0.0",
        json=feature("18.0.0", url=f"{WHATWG}body"),
        json_static=feature("18.0.0", url=f"{WHATWG}static"),
        formData=feature("20.0.0"),
    ),
    "Window": feature(None, window=feature(None), document=feature(None)),
    "reportError": feature(False, "98", "15.4"),
}


def builtin_file(name, entry):
    return {
        f"javascript/builtins/{name}.json": json.dumps({"javascript": {"builtins": {name: entry}}})
    }


def files():
    found = {"LICENSE": "CC0\n", "css/color.json": "{}"}
    for name, entry in BUILTINS.items():
        found |= builtin_file(name, entry)
    found["javascript/syntax.json"] = json.dumps({"javascript": SYNTAX})
    found |= {f"api/{name}.json": json.dumps({"api": {name: it}}) for name, it in WEB.items()}
    return found | {
        f"browsers/{name}.json": json.dumps({"browsers": {name: it}})
        for name, it in BROWSERS.items()
    }


def put_data(folder):
    """Make the data a repository in an upstream, or a checkout in a vendor folder."""
    repository = Repository(folder / "browser-compat-data")
    repository.commit("Record support", files())
    return repository
