"""Offline detection of credentials. Callers report the line of a secret and never its value."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from .hashing import compute_digest


class Secret(NamedTuple):
    """A credential at `text[start:end]`."""

    description: str
    line: int
    start: int
    end: int


class _SecretRule(NamedTuple):
    description: str
    keywords: tuple[str, ...]  # in lower case; the pattern is searched for only if the text contains one
    pattern: str  # captures `value`, or a `candidate` that is a secret only if it looks random


SECRET_NAME = r"(?:api[_ -]?key|access[_-]?key|private[_-]?key|secret|token|passw(?:or)?d|passphrase|credentials?)"

_RULES = (
    _SecretRule(
        "a private key", ("private key",), r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*(?P<value>[\w+/=\s:,]{40,})"
    ),
    _SecretRule("an API key", ("sk-", "xai-"), r"(?<![\w-])(?P<value>(?:sk|xai)-(?=[\w-]*[A-Z0-9])[\w-]{16,})"),
    _SecretRule("a GitHub token", ("gh", "github_pat_"), r"\b(?P<value>gh[pousr]_\w{20,}|github_pat_\w{20,})"),
    _SecretRule("an AWS key", ("akia", "asia"), r"\b(?P<value>A[KS]IA[0-9A-Z]{16})\b"),
    _SecretRule("a Google key", ("aiza", "ya29."), r"\b(?P<value>AIza[\w-]{30,}|ya29\.[\w-]{30,})"),
    _SecretRule("a Slack token", ("xox", "xapp-"), r"\b(?P<value>(?:xox[abeprs]|xapp)-[\w-]{10,})"),
    _SecretRule(
        "a webhook secret",
        ("hooks",),
        r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/(?P<value>[\w/-]{24,})",
    ),
    _SecretRule(
        "an access token",
        ("_live_", "_test_", "whsec_", "glpat-", "npm_", "hf_", "pypi-", "gsk_", "sg.", "lin_api_", "ntn_", "dop_v1_"),
        r"\b(?P<value>(?:[sr]k_(?:live|test)_|whsec_|npm_|hf_|gsk_|lin_api_|ntn_|dop_v1_)[A-Za-z0-9]{20,}"
        r"|(?:glpat-|pypi-AgE|SG\.)[\w.-]{20,})",
    ),
    _SecretRule("a bot token", (":aa",), r"\b(?P<value>\d{8,10}:AA[\w-]{30,})"),
    _SecretRule("a signed token", ("eyj",), r"\b(?P<value>eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,})"),
    _SecretRule("a password in a URL", ("://",), r"://[^\s:/@]{0,64}:(?P<value>[^\s:/@]{4,200})@[\w\[]"),
    _SecretRule(
        "a bearer token", ("bearer", "basic "), r"(?i:bearer|authorization: basic)\s+(?P<candidate>[\w.~+/=-]{16,})"
    ),
    _SecretRule(
        "a credential",
        ("key", "secret", "token", "passw", "passphrase", "credential"),
        rf"(?i:{SECRET_NAME}(?:[_-]?(?:key|id))?)[\"'`*]{{0,3}}[ \t]*(?:[:=\uff1a]|[ \t]is\b:?)[ \t*]*[\"'`]?"
        r"(?P<candidate>[\w+/=!@#%^&~.-]{8,200})(?![\w(\[])",
    ),
)
_PLACEHOLDER = (
    r"(?i)x{5}|\*{3}|\.{3}|your[_-]|[_-]here$|placeholder|changeme|redacted|^[$<{%\[]"
    r"|^(?:pass(?:word|wd)?|secret|token|postgres|root|admin|user|test|guest)$"
)
_SECRET_DIGEST_SIZE = 3
_IDENTIFIER_PATH_OR_NUMBER = r"[A-Z]+[0-9]?(?:_[A-Z0-9]{1,12})+|[A-Za-z_]\w*(?:\.[A-Za-z_]+)+\.?|[~./].*|[\d_.-]+"


@cache
def _compile_pattern(pattern: str) -> re.Pattern[str]:
    """Compile `pattern` on first use, since most runs need few of the patterns."""
    return re.compile(pattern)


def _looks_random(value: str) -> bool:
    """Distinguish a credential from a word, a variable name, a number or a path."""
    if re.fullmatch(_IDENTIFIER_PATH_OR_NUMBER, value):
        return False
    if re.search(r"\d", value) and re.search(r"[A-Za-z]", value):
        return True
    return bool(re.search(r"[A-Z]{6}.*[a-z]", value))


def _get_secret_span(match: re.Match[str]) -> tuple[int, int] | None:
    """Return the span of the value that a rule captured, or None if it is a placeholder or an ordinary word."""
    group = "candidate" if "candidate" in match.re.groupindex else "value"
    if _compile_pattern(_PLACEHOLDER).search(match[group]):
        return None
    if group == "candidate" and not _looks_random(match[group]):
        return None
    return match.span(group)


@lru_cache(maxsize=4096)
def find_secrets(text: str) -> tuple[Secret, ...]:
    """Return the credentials in `text`, ordered by offset. If two rules match one value, the first rule applies."""
    lower_text = text.lower()
    secrets: list[Secret] = []
    for rule in _RULES:
        if not any(keyword in lower_text for keyword in rule.keywords):
            continue
        matches = _compile_pattern(rule.pattern).finditer(text)
        for start, end in filter(None, map(_get_secret_span, matches)):
            if not any(secret.start <= start < secret.end for secret in secrets):
                secrets.append(Secret(rule.description, text.count("\n", 0, start) + 1, start, end))
    return tuple(sorted(secrets, key=lambda secret: secret.start))


def compute_secret_digest(value: str) -> str:
    """Return the id under which the lock records a credential that was committed before the migration."""
    return "secret:" + compute_digest(value, _SECRET_DIGEST_SIZE)


def redact_secrets(text: str) -> str:
    """Replace each credential in `text` with `[hidden]`, preserving line numbers."""
    for secret in reversed(find_secrets(text)):
        replacement = re.sub(r"[^\r\n]+", "[hidden]", text[secret.start : secret.end])
        text = text[: secret.start] + replacement + text[secret.end :]
    return text
