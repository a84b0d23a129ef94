"""Replaces the credentials in a harness's settings with variable references, so that the brain can store them."""

import re
from typing import Any

from .secrets import SECRET_NAME, find_secrets

# Most checks never use these patterns, so they are not compiled on import.
_SECRET_KEY = rf"(?i){SECRET_NAME}$|(?:^|[_-])(?:key|auth|pat|pass|pwd?|cookie|dsn|sig|signature)$|authorization"
_VARIABLE_REFERENCE = r"(?i)(?:bearer |basic |token )?(?:\$\{[^}]+\}|\$[A-Z_]\w*|\{env:\w+\})"
_NON_SECRET_VALUE = (
    r"(?i)|true|false|yes|no|on|off|debug|info|warn(?:ing)?|error|production|development"
    r"|\d{1,5}|(?:~|\.{0,2})/[\w./ -]*"
    r"|(?-i:(?:[a-z]{1,12}|[a-z0-9]{1,4})(?:[-_./,:@ *]+(?:[a-z]{1,12}|[a-z0-9]{0,4})){0,3})"
)
_NON_SECRET_KEY = (
    r"(?i)(?:^|[_-])(?:level|mode|env|dir|path|root|home|host|port|region|timeout|format|lang|locale|tz|transport|model"
    r"|version|profile|type|accept|agent)$"
)
_URL = r"(?i)[a-z][a-z0-9+.-]*://\S+"
_URL_USER_INFO = r"(?<=://)[^/@\s]+(?=@)"
_URL_PATH_TOKEN = r"(?<=[^/]/)(?=[\w=-]*\d)(?=[\w=-]*[A-Za-z])[\w=-]{20,}(?=[/?]|$)"
_URL_PARAMETER = r"(?P<prefix>[?&](?P<name>[\w-]+)=)(?P<value>[^&#\s]+)"
_ASSIGNMENT = r"(?P<prefix>-{0,2}(?P<name>[\w-]+)(?:=|: ?(?!//)))(?P<value>.+)"
_OPTION = r"--?[\w-]+"
_AUTHORIZATION_SCHEME = r"(?i)(?:bearer|basic|token) "

# Any value in these mappings may be a credential, so all are extracted unless they are clearly not one.
_SENSITIVE_MAPPING_KEYS = ("env", "environment", "headers", "http_headers", "extra_headers", "query_params")
# The values of these keys and options may have the form `NAME=value` or `Name: value`.
_ASSIGNMENT_KEYS = ("args", "header", "H", "e", "env", "command")
_MAX_PLAIN_PARAMETER_LENGTH = 15


def _format_variable_name(*parts: str) -> str:
    raw_name = "_".join(filter(None, parts))
    identifier = re.sub(r"\W+", "_", raw_name, flags=re.ASCII)
    name = identifier.strip("_").upper() or "SECRET"
    return "_" + name if name[0].isdigit() else name


def _is_ordinary_setting(key: str, value: str) -> bool:
    literal_text = re.sub(r"\$\{[^}]+\}", "/", value)
    return bool(
        re.fullmatch(_NON_SECRET_VALUE, literal_text) or re.fullmatch(_URL, value) or re.search(_NON_SECRET_KEY, key)
    )


class SecretExtractor:
    """Replaces credentials with `${NAME}`, and records each replaced value in `variables` by name."""

    def __init__(self) -> None:
        self.variables: dict[str, Any] = {}

    def restore_secrets(self, value: Any) -> Any:
        """Undo `extract_secrets`. The result may be written only to the file that the credentials came from."""
        if isinstance(value, dict):
            return {key: self.restore_secrets(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.restore_secrets(item) for item in value]
        if isinstance(value, str) and self.variables and "${" in value:
            return re.sub(r"\$\{(\w+)\}", lambda match: str(self.variables.get(match[1], match[0])), value)
        return value

    def extract_secrets(self, value: Any, prefix: str = "", key: str = "", is_sensitive: bool = False) -> Any:
        """Return a copy of `value`, the setting `key`, with its credentials replaced.

        `prefix`, such as a server name, starts each variable name. With `is_sensitive`, `value` is presumed secret.
        """
        if isinstance(value, dict):
            return self._extract_from_mapping(value, prefix, key)
        if isinstance(value, list):
            return self._extract_from_list(value, prefix, key)
        if isinstance(value, str):
            return self._extract_from_string(value, prefix, key, is_sensitive)
        if value and not isinstance(value, bool) and re.search(_SECRET_KEY, key):
            return self._create_reference(value, prefix, key)
        return value

    def _create_reference(self, value: Any, *name_parts: str) -> str:
        name = _format_variable_name(*name_parts)
        while self.variables.setdefault(name, value) != value:
            name += "_2"
        return "${" + name + "}"

    def _extract_from_mapping(self, mapping: dict[Any, Any], prefix: str, key: str) -> dict[Any, Any]:
        is_sensitive = key.lower() in _SENSITIVE_MAPPING_KEYS
        if key.lower().startswith("env"):
            prefix = ""  # an environment variable keeps its own name
        elif not prefix:
            prefix = key
        return {name: self.extract_secrets(item, prefix, str(name), is_sensitive) for name, item in mapping.items()}

    def _extract_from_list(self, items: list[Any], prefix: str, key: str) -> list[Any]:
        """An item that follows an option, as in `--token VALUE`, has that option as its key."""
        results = []
        option_name = None
        for item in items:
            results.append(self.extract_secrets(item, prefix, option_name or key))
            option_name = item.lstrip("-") if isinstance(item, str) and re.fullmatch(_OPTION, item) else None
        return results

    def _extract_from_string(self, value: str, prefix: str, key: str, is_sensitive: bool) -> str:
        is_secret_key = bool(re.search(_SECRET_KEY, key))
        is_option = is_secret_key and value.startswith("-")
        if not value or is_option or re.fullmatch(_VARIABLE_REFERENCE, value):
            return value
        if is_secret_key or (is_sensitive and not _is_ordinary_setting(key, value)):
            scheme_match = re.match(_AUTHORIZATION_SCHEME, value)
            scheme = scheme_match[0] if scheme_match else ""
            return scheme + self._create_reference(value.removeprefix(scheme), prefix, key)
        if key in _ASSIGNMENT_KEYS and (match := re.fullmatch(_ASSIGNMENT, value)):
            name = match["name"]
            return match["prefix"] + self._extract_from_string(match["value"], prefix, name, name.isupper())
        value = re.sub(_URL, lambda match: self._extract_from_url(match[0], prefix), value)
        for secret in reversed(find_secrets(value)):
            reference = self._create_reference(value[secret.start : secret.end], prefix, key, "secret")
            value = value[: secret.start] + reference + value[secret.end :]
        return value

    def _extract_from_url(self, url: str, prefix: str) -> str:
        def replace_token(match: re.Match[str]) -> str:
            if re.search(_VARIABLE_REFERENCE, match[0]):
                return match[0]
            return self._create_reference(match[0], prefix, "url", "secret")

        def replace_parameter(match: re.Match[str]) -> str:
            is_sensitive = len(match["value"]) > _MAX_PLAIN_PARAMETER_LENGTH
            return match["prefix"] + self._extract_from_string(match["value"], prefix, match["name"], is_sensitive)

        url = re.sub(_URL_USER_INFO, replace_token, url)
        url = re.sub(_URL_PATH_TOKEN, replace_token, url)
        return re.sub(_URL_PARAMETER, replace_parameter, url)
