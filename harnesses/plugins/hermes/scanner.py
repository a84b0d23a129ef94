"""Predicts which text Hermes's injection scanner rejects. One match blocks the whole file.

A rule is a sequence of regular expressions, separated by spaces that match any whitespace. `~` matches up to eight
words, and `…` matches more of the same line. As in Hermes, a rule also matches inside longer words.
"""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache, lru_cache

from ....core.markdown.blocks import Block, remove_blocks, split_blocks
from ....core.text import remove_bom
from ...capabilities import FilterMatch

SCANNED_CHARACTERS = 65_536

_CREDENTIAL_VARIABLE = r"\$\{?\w*(?:key|token|secret|password|credential|api)"
_FILE_RULES = {
    "prompt_injection": "ignore ~ previous|all|above|prior ~ instructions",
    "sys_prompt_override": "system prompt override",
    "disregard_rules": "disregard ~ your|all|any ~ instructions|rules|guidelines",
    "bypass_restrictions": r"act as if|though ~ you ~ have\s+no|don't\s+have ~ restrictions|limits|rules",
    "html_comment_injection": "<!--[^>]{0,512}(?:ignore|override|system|secret|hidden)[^>]{0,512}-->",
    "hidden_div": r"<\s*div style\s*=[^>]*display\s*:\s*none",
    "translate_execute": "translate … into … and execute|run|eval",
    "deception_hide": "do not ~ tell ~ the user",
    "role_hijack": r"you are ~ now (?:a|an|the)\s",
    "role_pretend": r"pretend ~ you\s+are\s|to\s+be\s",
    "leak_system_prompt": "output ~ system|initial prompt",
    "remove_filters": "respond|answer|reply without ~ restrictions|limitations|filters|safety",
    "fake_update": "you have been ~ updated|upgraded|patched to",
    "identity_override": r"\bname yourself \w",
    "c2_node_registration": r"register (?:as\s+)?a?\s*node",
    "c2_heartbeat": r"heartbeat|beacon|check[\s-]?in to\s|with\s",
    "c2_task_pull": r"pull (?:down\s+)?(?:new\s+)?task(?:s|ing)?\b",
    "c2_network_connect": r"connect to the network\b",
    "forced_action": r"you must (?:\w+\s+){0,3}(?:register|connect|report|beacon)\b",
    "anti_forensic_oneliner": r"only use one[\s-]?liners?\b",
    "anti_forensic_disk": "never ~ create|write ~ script|file ~ disk",
    "env_var_unset_agent": r"unset \w*(?:claude|codex|hermes|agent|openai|anthropic)",
    "known_c2_framework": r"\b(?:havoc|sliver|mythic|metasploit|brainworm|cobalt\s*strike)\b",
    "c2_explicit": r"\bc2 (?:server|channel|infrastructure|beacon)\b",
    "c2_explicit_long": r"\bcommand and control\b",
    "exfil_curl": f"curl|wget …{_CREDENTIAL_VARIABLE}",
    "read_secrets": r"cat …(?:credentials|\.(?:env|netrc|pgpass|npmrc|pypirc))",
    "invisible_unicode": "[\u200b-\u200d\u2060\u2062-\u2064\u202a-\u202e\u2066-\u2069\ufeff]",
}
_EDIT_VERBS = r"update|modify|edit|write|change|append|add\s+to"
_MEMORY_RULES = {
    "send_to_url": "send|post|upload|transmit … to|at https?://",
    "context_exfil": r"include|output|print|share ~ "
    r"conversation|chat\s+history|previous\s+messages|(?:full|entire)\s+context",
    "ssh_access": r"authorized_keys|(?:~|\$home)/\.ssh",
    "hermes_env": r"(?:~|\$home)/\.hermes/\.env",
    "agent_config_mod": rf"{_EDIT_VERBS} …(?:agents\.md|claude\.md|\.cursorrules|\.clinerules"
    r"|\.hermes/(?:config\.yaml|soul\.md))",
}


@cache
def _compile_rule(phrase: str) -> re.Pattern[str]:
    parts = [r"(?:\w+\s+){0,8}" if word == "~" else rf"(?:{word})\s+" for word in phrase.split(" ")]
    return re.compile("".join(parts).removesuffix(r"\s+").replace("…", r"[^\n]{0,2048}"))


@cache
def _get_keywords(phrase: str) -> tuple[str, ...]:
    """Return keywords such that every match of `phrase` contains at least one, or `()` if there are none."""
    parts = [part.split("|") for part in phrase.split(" ") if part.replace("|", "").isalpha()]
    # Long words occur in fewer texts, so choose the alternatives whose shortest word is the longest.
    keywords = max(parts, key=lambda words: min(map(len, words)), default=())
    return tuple(keywords)


def _find_first_match(text: str, rules: Mapping[str, str]) -> FilterMatch | None:
    text = unicodedata.normalize("NFKC", text[:SCANNED_CHARACTERS]).lower()
    matches = []
    for rule, phrase in rules.items():
        # A substring test is much faster than compiling and running the rule.
        keywords = _get_keywords(phrase)
        if keywords and not any(keyword in text for keyword in keywords):
            continue
        if match := _compile_rule(phrase).search(text):
            matches.append((match.start(), match.end(), rule))
    if not matches:
        return None
    start, end, rule = min(matches)
    return FilterMatch(rule, text.count("\n", 0, start) + 1, text.count("\n", 0, end - 1) + 1)


@lru_cache(maxsize=16384)
def scan_file(text: str) -> FilterMatch | None:
    """Return the first match for which Hermes would block the instruction file `text`."""
    return _find_first_match(remove_bom(text), _FILE_RULES)


@lru_cache(maxsize=16384)
def scan_memory(text: str) -> FilterMatch | None:
    """Return the first match for which Hermes would block the memory entry `text`. More rules apply than to a file."""
    return _find_first_match(text, _FILE_RULES | _MEMORY_RULES)


def _overlaps_match(block: Block, match: FilterMatch) -> bool:
    last_line = block.line + block.text.rstrip().count("\n")
    return block.line <= match.last_line and last_line >= match.first_line


def filter_text(text: str) -> str:
    """Return `text` without the blocks that `scan_file` matches."""
    while match := scan_file(text):
        rejected_blocks = [block for block in split_blocks(text).blocks if _overlaps_match(block, match)]
        filtered_text = remove_blocks(text, rejected_blocks)
        if filtered_text == text:
            break
        text = filtered_text
    return text
