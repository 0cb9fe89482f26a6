"""What counts as a secret: by its name, by its shape, or by its place in a URL.

To keep the cost linear, a pattern either bounds each repeat or cannot fail after an unbounded one.
A server cuts what it logs, so no pattern insists on a secret's full length or on its ending.
"""

import enum
import re
from collections.abc import Mapping
from typing import Literal

import msgspec


class Secrecy(enum.Enum):
    """What a name says of its value."""

    PASSWORD = enum.auto()
    """Secret, even if it is an ordinary word."""
    PHRASE = enum.auto()
    """Likewise, and it runs to the end of the line."""
    COOKIES = enum.auto()
    """A list of pairs, each with a secret value."""
    TOKEN = enum.auto()
    """Secret, unless it is a word of the sentence that it stands in."""
    POSSIBLE = enum.auto()
    """Secret if it does not read as words."""
    PUBLIC = enum.auto()
    """An id, a hash or a place, however random it looks."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# By the last words of a name, in lower case and run together: `X-Api-Key` ends in `apikey`.
_ENDINGS = {
    Secrecy.PASSWORD: """
        password passwords passwd pwd pw pass passcode secret secrets credential credentials creds
        pin pincode otp totp cvv cvc card cardnumber cardno ccnumber ssn iban accountnumber
        securitycode securityanswer
    """,
    Secrecy.PHRASE: "passphrase mnemonic seedphrase recoveryphrase",
    Secrecy.COOKIES: "cookie cookies",
    Secrecy.TOKEN: """
        token jwt bearer authorization authorisation auth signature sig hmac csrf xsrf
        session sessionid sessid jsessionid phpsessid sid
        apikey accesskey secretkey privatekey signingkey encryptionkey masterkey licensekey authkey
        sessionkey accountkey sharedkey subscriptionkey servicekey clientkey appkey adminkey
        authcode authorizationcode accesscode verificationcode confirmationcode resetcode otpcode
        mfacode recoverycode recoverycodes backupcode backupcodes codeverifier clientassertion
        samlresponse
    """,
    Secrecy.POSSIBLE: "key keys tokens salt nonce pat psk assertion",
    Secrecy.PUBLIC: """
        id ids uid uuid guid hash sha digest checksum etag integrity revision commit version cursor
        path file filename dir name type kind count length publickey pubkey
        cachekey idempotencykey primarykey foreignkey partitionkey sortkey querykey
    """,
}
NAME_ENDINGS: Mapping[str, Secrecy] = {
    ending: secrecy for secrecy, endings in _ENDINGS.items() for ending in endings.split()
}
GLUED_ENDINGS = ("password", "passwd", "secret", "token", "apikey")
"""These count at the end of a longer word too, as in `PGPASSWORD` and `csrftoken`."""
QUALIFIERS = _words("""
    value values raw plain plaintext text string str hash hashed hex base b encoded header
    confirm confirmation again repeat old new
""")
"""Words that may follow a secret's name and leave it one, as in `passwordConfirm`."""
SECRET_IN_URLS = _words("code state ticket invite invitation")
"""Names of query keys and route parameters only. Elsewhere, `code` is an error's."""

UNLISTED_QUERY_KEYS = re.compile("password|token|secret|ssn|auth|cookie|session|key", re.IGNORECASE)
"""τjs leaves a key that holds one of these out of an episode's `queryKeys`."""

LABEL_FIELDS = ("name", "key", "field", "header", "path", "param")
VALUE_FIELDS = ("value", "values", "input", "received")
"""In `{name: "password", value: …}`, one field names another."""

PLACEHOLDERS = _words("""
    true false null nil none undefined nan yes no ok on off empty unset set present absent redacted
    withheld filtered hidden masked depth circular object array function string number boolean any
    unknown void required optional missing invalid valid expired revoked incorrect wrong malformed
    mismatch failed failure error denied rejected accepted declined enabled disabled include omit
    same-origin not is was must should cannot can has does too the a an expected await async new
    this typeof bearer basic
""")
"""What stands after a secret's name when its value does not: `password: required`."""

SCHEMES = "bearer|basic|digest|negotiate|ntlm|token|apikey|api-key|bot"
"""The word that opens the value of an `Authorization` header."""

SECRET_PATHS = _words("""
    reset recover recovery forgot verify verification confirm confirmation activate activation
    invite invites invitation invitations magic unlock unsubscribe token tokens secret secrets
    password otp apikey webhook webhooks hook hooks
""")
"""After a segment with one of these words, a link carries its token: `/password-reset/…`."""

# How each issuer's tokens begin. Whatever follows one of these is secret.
_CERTAIN_PREFIXES = {
    "1Password": "ops_eyJ",
    "age": "AGE-SECRET-KEY-",
    "Anthropic, OpenAI": "sk-ant- sk-proj- sk-svcacct- sk-admin-",
    "Atlassian": "ATATT3 ATBB",
    "AWS": "bedrock-api-key-",
    "DigitalOcean": "doo_v1_ dop_v1_ dor_v1_",
    "Doppler": "dp.pt. dp.st. dp.sa. dp.ct. dp.scim. dp.audit.",
    "Duffel, Shippo": "duffel_live_ duffel_test_ shippo_live_ shippo_test_",
    "Dynatrace": "dt0c01. dt0s01. dt0s02. dt0s16.",
    "Flutterwave": "FLWSECK- FLWSECK_TEST-",
    "GitHub": "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
    "GitLab": "glpat- gldt- glrt- glft- glptt- glcbt- glimt- gloas- glsoat- glffct- glagent-",
    "Google": "GOCSPX- ya29.",
    "PlanetScale": "pscale_pw_ pscale_tkn_ pscale_oauth_",
    "PyPI": "pypi-AgE",
    "Sentry": "sntrys_ sntryu_",
    "Shopify": "shpat_ shpca_ shppa_ shpss_",
    "Slack": "xoxa- xoxb- xoxc- xoxd- xoxe- xoxe. xoxo- xoxp- xoxr- xoxs- xapp-",
    "Square": "sq0atp- sq0csp-",
    "Stripe, Clerk": "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_",
    "Supabase": "sb_secret_",
}
# These also begin ordinary names, such as `npm_config_cache`, so the rest must not read as words.
_LIKELY_PREFIXES = {
    "1Password": "A3-",
    "Adafruit": "aio_",
    "Adobe": "p8e-",
    "Alibaba": "LTAI",
    "Artifactory": "AKCp cmVmd",
    "AWS": "ABSK da2-",
    "Brevo": "xkeysib-",
    "Clojars": "CLOJARS_",
    "Cloudflare": "v1.0-",
    "Databricks": "dapi",
    "EasyPost": "EZAK EZTK",
    "Firecrawl, Jina, Tavily": "fc- jina_ tvly-",
    "Fly.io": "fo1_ fm1a_ fm1r_ fm2_",
    "Frame.io": "fio-u-",
    "GitLab": "GR1348941",
    "Google": "AIza",
    "Grafana": "glc_ glsa_ eyJrIjoi",
    "Groq, Perplexity, Replicate, xAI": "gsk_ pplx- r8_ xai-",
    "HashiCorp": "hvs. hvb. hvr.",
    "Harness": "pat. sat.",
    "Heroku": "HRKU-",
    "Hugging Face": "hf_ api_org_",
    "Infracost": "ico-",
    "Intra 42": "s-s4t2",
    "JWT, encoded again": "ZXlK",
    "Linear": "lin_api_",
    "Mailgun": "key-",
    "Meta, Square": "EAA",
    "New Relic": "NRAK- NRII- NRJS- NRAA- NRRA- px-api- px-dep-",
    "Notion": "ntn_ secret_",
    "npm, RubyGems": "npm_ rubygems_",
    "Octopus": "API-",
    "OpenAI and others": "sk- sk_",
    "OpenShift": "sha256~",
    "Postman": "PMAK-",
    "Prefect": "pnu_",
    "Pulumi": "pul-",
    "ReadMe": "rdme_",
    "Scalingo": "tk-us-",
    "SendGrid": "SG.",
    "SonarQube": "squ_ sqp_ sqa_",
    "Sourcegraph": "sgp_",
    "StackHawk": "hawk.",
    "Supabase": "sbp_",
    "Typeform": "tfp_",
}

Check = Literal["any", "opaque", "not_prose", "card", "jwt", "basic"]


class Shape(msgspec.Struct, frozen=True):
    """A kind of secret that shows itself. The pattern's first group is what is struck out."""

    name: str
    pattern: re.Pattern[str]
    check: Check = "any"
    """What the pattern's last group must be."""
    hint: str = ""
    """Text without this cannot match, which spares the search."""


def _shape(name: str, pattern: str, check: Check = "any", hint: str = "") -> Shape:
    return Shape(name, re.compile(pattern, re.ASCII), check, hint)


def _any_of(prefixes: Mapping[str, str]) -> str:
    return "|".join(re.escape(prefix) for row in prefixes.values() for prefix in row.split())


# A word begins after punctuation, or after an escape that ends in a letter: `\n`, `%3D`, a colour.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=\[\d\dm))"
_BODY = r"[\w+/=~-](?:[\w+/=~-]|\.{1,3}(?=[\w+/=~-]))"

SHAPES = (
    _shape("an issuer's token", rf"((?:{_any_of(_CERTAIN_PREFIXES)}){_BODY}{{2,}}+)"),
    _shape(
        "a likely token",
        rf"{_START}((?:{_any_of(_LIKELY_PREFIXES)})(?=[\w+/.=-]{{14}})({_BODY}*+))",
        "opaque",
    ),
    _shape(
        "a token that says what it is",
        r"(?<![\w-])([a-z]{2,12}[_-](?:live|test|pat|sat|aat|secret|token|apikey)[_-]"
        r"([A-Za-z0-9]{16}[\w=-]*+))",
        "opaque",
    ),
    _shape(
        "an AWS key", rf"{_START}((?:AKIA|ASIA|ABIA|ACCA|A3T[A-Z0-9])[A-Z0-9]{{12,}}+)", hint="A"
    ),
    _shape("a Twilio key", r"\b(SK[0-9a-fA-F]{20,}+)", hint="SK"),
    _shape("an Airtable token", r"\b(pat[A-Za-z0-9]{14}\.[0-9a-f]{16,}+)", hint="pat"),
    _shape("a Mailchimp key", r"\b([0-9a-f]{32}-us\d\d?)\b", hint="-us"),
    _shape("a New Relic licence", r"\b([0-9a-z]{36}NRAL)\b", hint="NRAL"),
    _shape("a Terraform token", r"\b(\w{14}\.atlasv1\.[\w=-]++)", hint=".atlasv1."),
    _shape("an Entra secret", r"([\w~.]{3}\dQ~[\w~.-]{16,}+)", hint="Q~"),
    _shape("a Telegram token", r"(?<!\d)(\d{5,16}:A[\w-]{30,}+)", hint=":A"),
    _shape("a Meta app token", r"\b(\d{15,16}[|%]([\w-]{8,}+))", "opaque"),
    _shape("a Vault token", r"(?<![\w.])(s\.([A-Za-z0-9]{24}))\b", "opaque", hint="s."),
    _shape(
        "an Authress key",
        r"(?<![\w.])([a-z]{2,8}_\w{5,30}\.\w{4,6}\.acc[_-][\w.+/=-]++)",
        hint=".acc",
    ),
    _shape("a JWT", r"(eyJ[\w-]{5,}+(?:\.[\w-]++=*+){0,4})", "jwt", hint="eyJ"),
    _shape(
        "a JWT with spaces in it", r"(?<![\w-])(e[yw][\w-]{15,}+\.e[yw][\w./\\=-]++)", hint=".e"
    ),
    _shape(
        "a private key",
        r"-----BEGIN[\w -]{0,100}?PRIVATE KEY(?: BLOCK)?-----((?:[^-]++|-(?!----))++)",
        hint="-----BEGIN",
    ),
    _shape(
        "a password's hash",
        r"(\$(?:[1568y]|2[abxy]|argon2(?:id|i|d)|scrypt|pbkdf2[\w-]{0,10})\$[\w$./+=,]{12,}+)",
        hint="$",
    ),
    _shape(
        "a password in a URL",
        r"""://[^\s:/?#\["']{0,128}:(?!\d{1,5}(?:[/?#,)\]"']|\W?$))"""
        r"""([^\s/"]{1,256}(?=@)|[^\s@"]{1,256}(?=@)|[^\s/@"$]{2,256}$)""",
        hint="://",
    ),
    _shape("a token in a URL", r"://([\w.~%-]{16,256})(?::[\w-]{0,20})?@", "opaque", hint="://"),
    _shape(
        "a webhook's address",
        r"(?:hooks\.slack\.com/\w{1,12}|discord(?:app)?\.com/api/webhooks|hooks\.zapier\.com/hooks"
        r"|(?:webhook|outlook)\.office\.com/\w{1,12})/([\w/@+-]++)",
        hint="hook",
    ),
    _shape(
        "a bearer token",
        r"(?i:bearer)(?: +|%20|\+)(?!realm=|error=|scope=)([\w.~+/%|:-]++=*+)",
        "not_prose",
    ),
    _shape("basic credentials", r"Basic +([A-Za-z0-9+/]{6,}+=*+)", "basic", hint="Basic "),
    _shape(
        "a password given to curl",
        r"""(?<!\S)(?:-u|--user)[ =]["']?[^\s:"']{0,128}:(?!\d{1,5}\s)([^\s"']++)""",
        hint="curl",
    ),
    _shape(
        "a cookie being set",
        r"=([^\s;=]{1,4096}+={0,2})(?=; ?(?i:path=|httponly|secure|max-age=|samesite=|expires=))",
        "opaque",
        hint=";",
    ),
    _shape(
        "a card's number",
        r"(?<![\w./-])([2-6]\d{3}(?:\d{10,12}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5}))"
        r"(?![\w-]|\.\d)",
        "card",
    ),
    _shape("a social security number", r"(?<![\w.-])(\d{3}-\d\d-\d{4})(?![\w-])", hint="-"),
)

CARD_NUMBERS = re.compile(
    r"4\d{15}|(?:5[1-5]|2[2-7]|35|6[025])\d{14}|3[47]\d{13}|3[068]\d{12}", re.ASCII
)
"""The leading digits and lengths that the card networks use."""

SHORTEST_RANDOM = 32
"""Random letters of both cases are taken for a secret from this length. Most ids are shorter."""
