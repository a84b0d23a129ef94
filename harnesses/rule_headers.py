"""The front matter that says when an instruction rule applies.

Cursor's headers are not valid YAML, so all headers are parsed one field at a time.
"""

import re
from collections.abc import Container
from typing import Any, NamedTuple

from ..core.formats.front_matter import find_front_matter
from ..core.text import get_newline, normalize_newlines, remove_bom
from .capabilities import RuleActivation

_FIELD = re.compile(r"(?m)^(?P<key>[\w-]+)[ \t]*:(?P<value>.*(?:\n[ \t-].*)*)")
_BLOCK_SCALAR_INDICATOR = re.compile(r"^\s*[>|][-+]?\s*\n")
_GLOB = re.compile(r"(?:\{[^}]*\}|[^,])+")
_GLOB_KEYS = ("paths", "globs", "applyTo")
_MATCH_ALL_GLOBS = frozenset({"**", "**/*", "*"})
_BOOLEANS = {"true": True, "false": False}


class RuleScope(NamedTuple):
    activation: RuleActivation
    globs: list[str]  # empty unless `activation` is MATCHING


def parse_rule_header(text: str) -> tuple[dict[str, Any], str]:
    """Return the header fields and the body of `text`. Each value is a string or a boolean."""
    front_matter = find_front_matter(text)
    if front_matter is None:
        return {}, remove_bom(text)
    fields = {key: _parse_value(value) for key, value in _FIELD.findall(front_matter.header)}
    return fields, text[front_matter.body_offset :]


def set_rule_header(text: str, fields: dict[str, Any], body: str, quoted_keys: Container[str] = ()) -> str:
    """Return `text` with `fields` and `body`. The lines of an unchanged field are preserved."""
    front_matter = find_front_matter(text)
    old_fields, _ = parse_rule_header(text)
    old_header = front_matter.header if front_matter else ""
    lines_by_key = {match["key"]: match[0].rstrip("\r") for match in _FIELD.finditer(old_header)}
    for key, value in fields.items():
        if old_fields.get(key) != value:
            lines_by_key[key] = f"{key}: {_format_value(value, key in quoted_keys)}"
    lines = [line for key, line in lines_by_key.items() if key in fields]
    newline = get_newline(text)
    header = newline.join(["---", *lines, "---", ""]) if lines else ""
    return header + normalize_newlines(body, newline)


def parse_globs(value: Any) -> list[str]:
    """Parse a list of globs, or a string of globs that are separated by commas or written as a YAML list."""
    if isinstance(value, list):
        text = ",".join(map(str, value))
    elif isinstance(value, str):
        text = re.sub(r"(?:^|\s)- ", ",", value)
    else:
        return []
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    globs = [part.strip(" \"'") for part in _GLOB.findall(text)]
    return [glob for glob in globs if glob]


def get_activation(fields: dict[str, Any]) -> RuleScope:
    """Return when a rule applies. `fields` is its header in the syntax of any harness."""
    trigger = fields.get("trigger")
    if fields.get("alwaysApply") is True or trigger == "always_on":
        return RuleScope(RuleActivation.ALWAYS, [])
    globs = _get_globs(fields) if trigger in (None, "glob") else []
    if _MATCH_ALL_GLOBS.intersection(globs):
        return RuleScope(RuleActivation.ALWAYS, [])
    if globs:
        return RuleScope(RuleActivation.MATCHING, globs)
    if fields.get("description") and trigger != "manual":
        return RuleScope(RuleActivation.REQUESTED, [])
    return RuleScope(RuleActivation.MANUAL, [])


def get_brain_activation(fields: dict[str, Any]) -> RuleActivation:
    """Return when a rule applies. `fields` is its front matter in the brain."""
    if parse_globs(fields.get("paths")):
        return RuleActivation.MATCHING
    if fields.get("when") in (RuleActivation.REQUESTED, RuleActivation.MANUAL):
        return RuleActivation(fields["when"])
    return RuleActivation.ALWAYS


def _get_globs(fields: dict[str, Any]) -> list[str]:
    for key in _GLOB_KEYS:
        if globs := parse_globs(fields.get(key)):
            return globs
    return []


def _parse_value(raw_value: str) -> str | bool:
    text = " ".join(_BLOCK_SCALAR_INDICATOR.sub("", raw_value).split())
    boolean = _BOOLEANS.get(text.lower().strip("\"'"))
    if boolean is not None:
        return boolean
    is_quoted = len(text) > 1 and text[0] in "\"'" and text[0] == text[-1] and text[0] not in text[1:-1]
    return text[1:-1] if is_quoted else text


def _format_value(value: Any, is_quoted: bool) -> str:
    text = str(value).lower() if isinstance(value, bool) else " ".join(str(value).split())
    return '"' + text.replace('"', "'") + '"' if is_quoted else text
