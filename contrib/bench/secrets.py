"""How often redaction misses a secret, and how often it loses something harmless."""

import random
import re
import string
import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from re import _constants as op  # pyright: ignore[reportAttributeAccessIssue]
from re import _parser  # pyright: ignore[reportAttributeAccessIssue]
from typing import Any

import click
from groundwire.stores.taujs.privacy.intake import take_in
from groundwire.stores.taujs.privacy.redaction import Clues
from groundwire.stores.taujs.privacy.spans import REDACTED

from .harness import Bench, Row, timed

TITLE = "Secrets"
METHOD = """\
Secrets are made up from the patterns of gitleaks, 50 for each rule, and logged in a sentence. One
is missed if any 12 of its characters in a row are kept. Some rules know a value only beside its
issuer's name, and those values are logged under the rule's own name, such as `OKTA_ACCESS_TOKEN=`.
Rules for ids and public keys, and for files, are left out. Harmless text is each distinct line of
real logs and code, and each id or hash that we generate. A line counts as changed if a secret was
found in it, rightly or not. Query values, which always go, are not counted."""
OPTIONS = {
    "gitleaks": "The config/gitleaks.toml of a checkout of gitleaks/gitleaks",
    "loghub": "A checkout of logpai/loghub, whose *_2k.log files are real logs",
    "harmless-code": "Folders of real JavaScript or TypeScript, with commas between them",
    "show-misses": "Any value prints each rule that is missed and each line that is changed",
}

_EACH = 50
_KEPT_RUN = 12
_NOT_SECRET = re.compile(r"-id$|-pub-|public-key")
# These match a whole command or file around the secret. Tests of our own cover the commands.
_NOT_A_VALUE = re.compile("curl-|kubernetes-|nuget-|freemius-|sidekiq-sensitive")
_NEEDS_A_NAME = re.compile(r"(?:\(\?i\))?\[\\w\.-\]\{0,50\}\?")
_BASE_62 = string.ascii_letters + string.digits


def measure(bench: Bench) -> Iterator[Row]:
    options = bench.options
    show: Callable[[str], object] = click.echo if options["show-misses"] else str
    if path := options["gitleaks"]:
        yield from _missed(tomllib.loads(Path(path).read_text("utf-8"))["rules"], show)
    if path := options["loghub"]:
        yield _changed("lines of real logs", _lines(Path(path).glob("*/*_2k.log")), show)
    if folders := options["harmless-code"]:
        files = [file for folder in folders.split(",") for file in _sources(Path(folder))]
        yield _changed("lines of real code", _lines(files), show)
        frames = [f"Error: no\n    at run ({file.resolve()}:12:3)" for file in files]
        yield _changed("stacks with real paths", frames, show)
    yield _changed("ids and hashes in a sentence or a URL", list(_ids(random.Random(0))), show)
    yield from _cost()


def _kept(message: str) -> str:
    record, secrets = take_in({"msg": message})
    return Clues.gather((), (), secrets).secrets.strike(record["msg"])


def _missed(rules: Sequence[dict[str, Any]], show: Callable[[str], object]) -> Iterator[Row]:
    chance = random.Random(0)
    shaped: dict[str, list[str]] = {}
    named: dict[str, list[str]] = {}
    for rule in rules:
        name = rule["id"]
        if "regex" in rule and not (_NOT_SECRET.search(name) or _NOT_A_VALUE.match(name)):
            kind = named if _NEEDS_A_NAME.match(rule["regex"]) else shaped
            kind[name] = [_make_up(rule, chance) for _ in range(_EACH)]
    trials: list[tuple[str, dict[str, list[str]], Callable[[str, str], str]]] = [
        ("with a shape, in a sentence", shaped, lambda _, v: f"upstream refused {v} twice"),
        ("with a shape, cut after 24 characters", shaped, lambda _, v: f"refused {v[:24]}"),
        ("with a shape, under a name", shaped, lambda _, v: f'{{"apiKey":"{v}"}}'),
        ("with no shape, under a name", named, lambda n, v: f"{n.upper().replace('-', '_')}={v}"),
        ("with no shape and no name", named, lambda _, v: f"upstream refused {v} twice"),
    ]
    for work, samples, log in trials:
        missed = {
            name: sum(_leaks(value, _kept(log(name, value))) for value in values)
            for name, values in samples.items()
        }
        show(f"{work}: { {name: count for name, count in missed.items() if count} }")
        share = 100 * sum(missed.values()) / (len(samples) * _EACH)
        yield Row(work=f"Missed: {len(samples)} formats {work}", ours=share, unit="%")


def _leaks(secret: str, kept: str) -> bool:
    # A URL's host, a cookie's name and the lines around a private key are no secret.
    secret = re.sub(r"-----[^-]*-----|^\S*\.com/\w+/|^_\w+=", "", secret)
    size = min(_KEPT_RUN, len(secret))
    return any(secret[at : at + size] in kept for at in range(len(secret) - size + 1))


def _make_up(rule: dict[str, Any], chance: random.Random) -> str:
    """A random match of a rule's pattern: the group that holds the secret, if it has one."""
    pattern = rule["regex"].replace("[[:alnum:]]", "[A-Za-z0-9]").replace(r"\z", r"\Z")
    # Ignoring case widens what a scanner accepts. Issuers' prefixes keep the case that is written.
    tail = pattern.replace("(?i)", "").replace("(?-i:", "(?:").replace("(?i:", "(?:")
    groups: dict[int, str] = {}
    whole = _generate(_parser.parse(tail), chance, groups, "(?i" in pattern)
    secret = groups.get(rule.get("secretGroup", 1), "")
    if not _NEEDS_A_NAME.match(pattern) and len(secret) < len(whole) - 4:
        secret = whole
    return (secret or whole).strip("\"'`; \t\n\r")


def _generate(parsed: Any, chance: random.Random, groups: dict[int, str], any_case: bool) -> str:
    parts: list[str] = []
    for kind, value in parsed:
        if kind is op.LITERAL:
            parts.append(chr(value))
        elif kind is op.ANY:
            parts.append(".")
        elif kind is op.IN:
            parts.append(chance.choice(_alphabet(value, any_case)))
        elif kind is op.BRANCH:
            parts.append(_generate(chance.choice(value[1]), chance, groups, any_case))
        elif kind is op.SUBPATTERN:
            parts.append(_generate(value[3], chance, groups, any_case))
            groups[value[0]] = parts[-1]
        elif kind in (op.MAX_REPEAT, op.MIN_REPEAT):
            least, most, body = value
            count = least if kind is op.MIN_REPEAT else chance.randint(least, min(most, least + 20))
            parts += (_generate(body, chance, groups, any_case) for _ in range(count))
    return "".join(parts)


def _alphabet(members: Any, any_case: bool) -> str:
    classes = {op.CATEGORY_DIGIT: string.digits, op.CATEGORY_SPACE: " "}
    letters = ""
    for kind, value in members:
        if kind is op.LITERAL:
            letters += chr(value)
        elif kind is op.RANGE:
            letters += "".join(map(chr, range(value[0], value[1] + 1)))
        elif kind is op.CATEGORY:
            letters += classes.get(value, _BASE_62)
    is_base_62 = any_case and "z" in letters.lower()
    return "".join(sorted(set(letters + letters.swapcase() if is_base_62 else letters)))


def _changed(work: str, texts: Sequence[str], show: Callable[[str], object]) -> Row:
    changed = [text for text in texts if _loses(text)]
    for text in changed:
        show(f"{text[:300]!r}\n    lost {sorted(take_in({'msg': text})[1])}")
    share = 100 * len(changed) / len(texts)
    return Row(work=f"Changed: {len(changed):,} of {len(texts):,} {work}", ours=share, unit="%")


def _loses(text: str) -> bool:
    secrets = take_in({"msg": text})[1]
    return any(not re.search(rf"[?&][^\s=]*={re.escape(s)}", text) for s in secrets - {REDACTED})


def _sources(folder: Path) -> list[Path]:
    """Tests are left out, since they are full of made-up secrets."""
    found = (path for path in folder.rglob("*") if path.suffix in (".js", ".ts", ".tsx"))
    skipped = re.compile(r"node_modules|dist/|test|\.spec\.")
    return [p for p in found if p.is_file() and not skipped.search(str(p.relative_to(folder)))]


def _lines(files: Iterable[Path]) -> list[str]:
    texts = (file.read_text("utf-8", "replace") for file in files)
    return sorted({line.strip()[:500] for text in texts for line in text.split("\n")} - {""})


def _ids(chance: random.Random) -> Iterator[str]:
    def some(alphabet: str, size: int) -> str:
        return "".join(chance.choices(alphabet, k=size))

    hexadecimal, lower = "0123456789abcdef", string.ascii_lowercase + string.digits
    for _ in range(500):
        for value in (
            "-".join(some(hexadecimal, size) for size in (8, 4, 4, 4, 12)),  # UUID
            *(some(hexadecimal, size) for size in (7, 24, 32, 40, 64)),  # git, ObjectId, digests
            "01" + some("0123456789ABCDEFGHJKMNPQRSTVWXYZ", 24),  # ULID
            "c" + some(lower, 24),  # cuid
            some(_BASE_62 + "_-", 21),  # Nano ID
            some(_BASE_62, 28),  # a Firebase user
            "pi_" + some(_BASE_62, 24),  # a Stripe object
            "1" + some(string.digits, 18),  # a snowflake
            "17" + some(string.digits, 11),  # milliseconds
            f"sha512-{some(_BASE_62 + '+', 86)}==",  # a lock file's integrity
        ):
            yield f"order {value} was not found"
            yield f"GET /orders/{value}/items failed"


def _cost() -> Iterator[Row]:
    """Eight times the text should take eight times as long."""
    units = ["a", "key=", "token:", "password ", 'pwd:"\\', "eyJ", "://a:", "/reset/", "=;", "sk-"]
    units += ["Bearer ", "cookie: a=", "4111 ", "%3F", "?a", "-----BEGIN PRIVATE KEY-----", "aB3"]

    def slowest(size: int) -> float:
        return max(timed(lambda: _kept(unit * (size // len(unit)))) for unit in units)  # noqa: B023

    yield Row(
        work="The slowest hostile string of 160 KB",
        ours=slowest(160_000),
        other=8 * slowest(20_000),
        against="8 × one of 20 KB",
        target=1 / 2,
    )
