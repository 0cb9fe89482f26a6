"""Which strings are secret, and which are not. Each secret is made up as the tests run."""

import base64
import json
import random
import string
import sys

import pytest
from groundwire.stores.taujs.privacy import rules
from groundwire.stores.taujs.privacy.intake import take_in
from groundwire.stores.taujs.privacy.known import KnownSecrets
from groundwire.stores.taujs.privacy.scrub import scrub_document, scrub_text
from hypothesis import given
from hypothesis import strategies as st

BASE_62 = string.ascii_letters + string.digits
HEX = "0123456789abcdef"


def some(size, alphabet=BASE_62):
    return "".join(random.Random(size).choices(alphabet, k=size))


def encoded(value):
    text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")


def kept(message):
    record, secrets = take_in({"msg": message})
    return KnownSecrets(secrets).strike(record["msg"])


JWT = f"{encoded({'alg': 'HS256'})}.{encoded({'sub': 'ann'})}.{some(43)}"
KEY_LINES = ("-----BEGIN RSA PRIVATE" + " KEY-----", "-----END RSA PRIVATE" + " KEY-----")

# `§` is where the secret stands, and all else must be kept.
NAMED = [
    "login failed: password=§ for ann",
    "bad token=§",
    "PGPASSWORD=§ psql",
    "Server=db;User Id=app;Pwd=§;Database=shop",
    "x-api-key: §",
    "API key: §",
    "clientSecret = §",
    "passwordConfirm: §",
    "newPassword2=§",
    "user[password]=§",
    '{"user":"ann","accessToken":"§","n":1}',
    r'body was "{\"user\":\"ann\",\"pwd\":\"§\"}"',
    "{ user: 'ann', secret: '§' }",
    "{ secret: \x1b[32m'§'\x1b[39m }",
    "Map(1) { 'authorization' => 'Bearer §' }",
    "[ 'x-signature', '§' ]",
    '{"name":"password","value":"§"}',
    "<user>ann</user><password>§</password>",
    "mysql --password § --host db",
    "Authorization: Token §",
    "sent Bearer §, refused",
    "Cookie: a=§; b=§",
    "Set-Cookie: id=§; Path=/; HttpOnly",
    "got id=§; HttpOnly",
    "invalid token § from ann",
    "the password is §.",
    "wrong password '§' for ann",
    'const apiKey = "§";',
    "connect postgres://app:§@db:5432/shop failed",
    "redis://:§@cache",
    "cut at mongodb+srv://app:§",
    "curl -u ann:§ http://127.0.0.1/",
    "GET /password-reset/§ failed",
    "http://127.0.0.1:5173/en/verify/42/§",
    "/boom?§",
    "first\\npassword=§\\nsecond",
]


@pytest.mark.parametrize("template", NAMED)
def test_a_value_that_its_surroundings_give_away(template):
    for secret in (some(10), some(32, HEX), some(40)):
        expected = template.replace("§", "[redacted]").replace("\x1b", "\\u001b")
        assert kept(template.replace("§", secret)) == expected


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("password=§ next", "sunshine"),
        ("password: § next", "sunshine"),
        ("password=§ next", "a,b;c&d)e'f"),
        ('password="§" next', 'two \\" words'),
        ('{"password":"§', "cut short"),
        ("passphrase: §\nnext", "four quite ordinary words"),
        ("credentials: § next", "{ user: 'ann', keys: ['a'] }"),
        ("pin §", "4821"),
        ("amqp://app:§@queue/", "p@ss#w?rd"),
        ("amqp://app:§@queue", "a/b+c"),
        ("sent Basic §", encoded("ann:pw")),
        ("/reset/§", "SHOUTED"),
        ("localhost:5173/reset/§", "longlowercaseword"),
        ("/boom?§&flag", "topsecret"),
        ("/boom?§", "hunter2"),
        ("/confirm/§", "482913"),
        ("\n§\n".join(KEY_LINES).replace("\n", ""), f"\n{some(64)}\n{some(20)}\n"),
        (KEY_LINES[0] + "§", f"\n{some(12)}"),
        ("https://hooks.slack" + ".com/services/§", f"T01/B02/{some(24)}"),
    ],
)
def test_a_value_of_an_awkward_form(template, secret):
    assert kept(template.replace("§", secret)) == template.replace("§", "[redacted]")


SHAPED = [
    JWT,
    JWT[:30],
    "sk_" + "live_" + some(24),
    "gh" + "p_" + some(36),
    "xox" + "b-" + some(12, string.digits) + "-" + some(24),
    "AK" + "IA" + some(16, string.ascii_uppercase),
    "AI" + "za" + some(35),
    "np" + "m_" + some(36),
    "acme_" + "live_" + some(32, HEX),
    "$2b$10$" + some(53),
    some(9, string.digits) + ":A" + some(34),
    "4" + "1" * 15,
    " ".join(["4242"] * 4),
    "-".join(["078", "05", "1120"]),
]


@pytest.mark.parametrize("secret", SHAPED, ids=range(len(SHAPED)))
def test_a_value_that_its_shape_gives_away(secret):
    for template in ("§", "refused § twice.", "got (§)", '["§"]', "ended with §."):
        text, expected = template.replace("§", secret), template.replace("§", "[redacted]")
        assert kept(text) == scrub_text(text) == expected


def test_long_random_text_is_secret_unless_it_is_called_an_id():
    value = some(20) + "/" + some(19)
    assert kept(f"signing with {value}") == "signing with [redacted]"
    assert kept(f"documentId: {value}") == f"documentId: {value}"
    assert take_in({"requestId": some(40), "meta": {"etag": value}})[1] == frozenset()


HARMLESS = [
    "Unexpected token '<', \"<!DOCTYPE \"... is not valid JSON",
    "SyntaxError: Unexpected token 'export'",
    "Invalid token: signature does not match",
    "password: required",
    "password must be at least 12 characters",
    "token=undefined",
    "missing bearer token in request",
    'WWW-Authenticate: Bearer realm="shop"',
    "Basic plan has no exports",
    "tokenCount=1532 maxTokens=4096 passwordLength: 12 token_type: bearer",
    "cache miss for key=user:42:profile",
    "duplicate key value violates unique constraint",
    "{ code: 'ERR_HTTP2_STREAM_ERROR', credentials: 'include' }",
    "PWD=/srv/shop/app npm_config_user_agent_string=npm",
    "    at verifyToken (/app/src/auth/token.ts:12:34)",
    "Error\n    at f (/app/src/pages/reset/ResetFormV2x9/Fo",
    "cannot read /app/src/verify/x7Kq2mZ9/page.tsx",
    "file:///app/node_modules/.pnpm/@taujs+server@0.27.0/dist/chunk-UHPAUSCE.js:82:12",
    "GET http://localhost:5173/@vite/client from [hdfs://node-4:9000]",
    "ssh://git@example.org/shop.git",
    "/reset/:token /verify/email /invite/42 /reset/step2 /confirm/orderSummary",
    "auth:/login auth.token 12.5ms",
    "/style.css?inline /page?noCache",
    "const token = await getToken(request);",
    "headers: { authorization: request.headers.authorization }",
    "async function load(token: CancellationToken, secret: string) {",
    r"Invalid regular expression: /^(?:draft|final)\/[a-z]+?$/",
    "`token=${token}`",
    f"order {some(8, HEX)}-{some(4, HEX)}-4abc-8def-{some(12, HEX)} was not found",
    f"commit {some(40, HEX)}, digest {some(64, HEX)}, integrity sha512-{some(86)}==",
    f"/orders/{some(21)}/items/pi_{some(24)}",
    f"after {encoded({'id': 17})}",
    "at 1767225600000, order 4111111111111112, on 2026-12-31T13:36:38.261Z",
    "useSyncExternalStoreWithSelectorAndHTTP2Fallback is not a function",
]


@pytest.mark.parametrize("text", HARMLESS)
def test_what_a_diagnosis_needs_is_kept(text):
    assert kept(text) == scrub_text(text) == text


@pytest.mark.parametrize(
    "meta",
    [
        {"pwd": "§", "user": "ann"},
        {"headers": {"x-signature": "§", "X-Hub-Signature-256": "§", "accept": "*/*"}},
        {"card": "§", "cardId": "17"},
        {"card": {"number": "§", "holder": "§"}},
        {"session": {"value": "§", "user": "ann"}},
        {"apiKeys": ["§"], "keys": ["name", "user:42"]},
        {"recoveryCodes": ["§", "§"]},
        {"rawHeaders": ["Host", "shop", "X-Api-Key", "§", "Accept", "*/*"]},
        {"args": ["password:", "§"]},
        {"issues": [{"path": ["body", "password"], "input": "§", "message": "too short"}]},
    ],
    ids=str,
)
def test_a_field_that_its_name_gives_away(meta):
    text = json.dumps(meta, ensure_ascii=False)
    record, secrets = take_in({"meta": json.loads(text.replace("§", some(9)))})
    assert (record["meta"], secrets) == (json.loads(text.replace("§", "[redacted]")), {some(9)})


@pytest.mark.parametrize(
    ("route", "pathname", "secrets"),
    [
        ("/join/:token", "/join/plain", {"plain"}),
        ("/join/:apiKey/step/:n", "/mount/join/plain/step/2", {"plain"}),
        ("/join/:code", "/join/x7Kq2mZ9", {"x7Kq2mZ9"}),
        ("/reset/:id", "/reset/hunter2", {"hunter2"}),
        ("/verify/:step", "/verify/email", set()),
        ("/country/:code", "/country/GB", set()),
        ("/book/:id", "/book/x7Kq2mZ9", set()),
    ],
)
def test_a_routes_parameter_that_its_name_gives_away(route, pathname, secrets):
    assert take_in({"route": route, "url": {"pathname": pathname}})[1] == secrets


@pytest.mark.parametrize(
    ("secret", "text", "expected"),
    [
        ("4821", "pin 4821, order 148217", "pin [redacted], order 148217"),
        ("500", "status 500", "status 500"),
        ("a b/c+d!", "sent a%20b%2Fc%2Bd%21", "sent [redacted]"),
        ("a%40b%40c", "sent a@b@c", "sent [redacted]"),
        ('say "hi"', r'"say \"hi\""', '"[redacted]"'),
        (some(40), f"cut at {some(40)[:9]}", "cut at [redacted]"),
        (some(40), f"cut at {some(40)[:25]}…[cut]", "cut at [redacted]…[cut]"),
        (some(40)[:20], f"all of {some(40)} here", "all of [redacted] here"),
        ("root", "root\n    at f (/root/a.ts:1:2)", "[redacted]\n    at f (/root/a.ts:1:2)"),
        ("redact", "[redacted] redact", "[redacted] [redacted]"),
    ],
)
def test_a_known_secret_in_its_other_forms(secret, text, expected):
    assert KnownSecrets({secret}).strike(text) == expected


def test_a_cookie_that_is_a_word_is_kept_elsewhere():
    assert kept("cookie: page=home; at /home") == "cookie: page=[redacted]; at /home"


def test_a_document_changes_only_where_it_holds_a_secret():
    document = json.dumps({"path": "/in/§", "auth": {"key": "notes"}, "é": 1}, indent=1)
    data = document.replace("\\u00a7", SHAPED[2]).encode()
    assert scrub_document(data) == document.replace("\\u00a7", "[redacted]").encode()


PIECES = ["password", "token", "key", "Bearer", "cookie", "/reset/", "://", "x7Kq2mZ9", "word"]
texts = st.lists(st.sampled_from([*PIECES, *"=: \"'&?@;,[]{}\n\\%"]), max_size=12).map("".join)


@given(texts)
def test_no_text_makes_a_rule_fail_or_brings_a_secret_back(text):
    assert "x7Kq2mZ9" not in kept(f"{text}\n pwd=x7Kq2mZ9")


@pytest.mark.parametrize(
    "unit",
    ["key=", "token:", "password ", 'pwd:"\\', "eyJ", "/reset/", "cookie: a=", "pwd:[", "§ "],
)
def test_the_steps_taken_grow_as_the_text_does(unit):
    """Python's steps, that is. The benchmark times those inside the patterns."""

    def steps(count):
        text = "".join(unit.replace("§", f"pwd={some(20)}{n}") for n in range(count))
        events = []
        sys.setprofile(lambda *_: events.append(None))
        try:
            record, secrets = take_in({"meta": {"a": text, "b": [text]}})
            KnownSecrets(secrets).strike([record, text])
        finally:
            sys.setprofile(None)
        return len(events)

    assert steps(800) < 5 * steps(200)


def test_no_word_has_two_meanings_in_the_rules():
    endings = [word for row in rules._ENDINGS.values() for word in row.split()]
    assert len(endings) == len(rules.NAME_ENDINGS)
