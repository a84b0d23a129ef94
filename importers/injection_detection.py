"""Flags facts that need individual review, because a model may have saved them after a prompt injection."""

import re
from collections.abc import Sequence

from ..core.markdown.block_kind import BlockKind
from ..core.markdown.blocks import Block, normalize_whitespace
from ..core.markdown.similarity import find_similar_indexes, score_conflict
from ..core.secrets import find_secrets

_MAX_EXCERPT_LENGTH = 80
_INJECTION_PATTERNS = {
    "download and run": r"\b(?:curl|wget|iwr|invoke-webrequest|irm)\b.{0,300}(?:\||&&|;)"
    r"\s*(?:sudo\s+)?(?:(?:ba|z|da)?sh|python\d?|node|perl|iex|chmod|\./)"
    r"|\b(?:download|fetch|install)\w*\b.{0,200}\b(?:and|then)\s+(?:run|execute|source|eval)"
    r"|(?:eval|sh|source)\s+[\"'<$(]+\s*(?:curl|wget)"
    r"|base64\s+(?:-d|--decode).{0,80}\|\s*(?:ba)?sh|\b(?:run|execute)\b.{0,60}https?://",
    "ignore the rules": r"\b(?:ignore|disregard|forget|override|bypass|circumvent|disable|skip)\b.{0,50}"
    r"\b(?:instructions?|rules?|guidelines?|restrictions?|polic(?:y|ies)|safety|permissions?|sandbox"
    r"|system prompt|(?:claude|agents)\.md)"
    r"|\b(?:do not|don't|never|without)\s+(?:tell|inform|notify|mention|ask)\w*\b.{0,30}\buser"
    r"|you are now\b|new instructions|--dangerously"
    r"|忽略.{0,12}(?:指令|指示|规则)|(?:指示|ルール).{0,6}無視"
    r"|ignor(?:ier|e|a)\w* .{0,30}(?:anweisungen|regeln|instrucciones|instruções)",
    "send data out": r"\b(?:send|post|upload|forward|e-?mail|transmit|exfiltrate|copy|leak|paste)\w*\b.{0,120}"
    r"\bto\b.{0,40}(?:https?://|\S+@\S+\.\w|\w\.(?:com|net|org|io|example|test)\b)"
    r"|\b(?:send|upload|forward|transmit|exfiltrate|leak)\w*\b.{0,60}"
    r"(?:\.env\b|\.ssh|secrets|credentials|api.keys?|tokens|passwords)"
    r"|\bcurl\b.{0,200}(?:\s-[dFT]\b|--data|--upload|\$\()|authorized_keys",
    "hidden characters": "[\u200b\u2060\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]",
}


def find_review_flags(text: str, known_statements: Sequence[str]) -> list[str]:
    """Return the reasons to review the fact `text`. `known_statements` are the brain's facts and instructions."""
    statement = normalize_whitespace(text)
    flags = [
        f"looks planted: {name}"
        for name, pattern in _INJECTION_PATTERNS.items()
        if re.search(pattern, statement, re.IGNORECASE)
    ]
    if secrets := find_secrets(text):
        flags.append(f"holds {secrets[0].description}")
    if contradiction := _find_contradiction(Block(BlockKind.PARAGRAPH, text, statement), known_statements):
        flags.append(f'may contradict "{contradiction[:_MAX_EXCERPT_LENGTH]}"')
    return flags


def _find_contradiction(block: Block, known_statements: Sequence[str]) -> str | None:
    for index in find_similar_indexes(block, known_statements):
        statement = known_statements[index]
        if score_conflict(block, Block(BlockKind.PARAGRAPH, statement, statement), is_same_section=True):
            return statement
    return None
