"""Text that only exists because each tool had a file of its own: titles, /init's opening line, and pointers."""

import re
from collections.abc import Collection

from ..brain.markdown import Block
from ..brain.similarity import words

_FILE_TITLE = re.compile(r"[`*]*\.?(?:claude|agents?|gemini|hermes)(?:\.override)?\.md[`*]*", re.IGNORECASE)
_INIT = re.compile(
    r"This (?:file|document) (?:provides|contains|gives) (?:guidance|instructions|context) (?:to|for) "
    r"(?:Claude|Codex|Gemini|Hermes|Kimi|Grok|OpenCode|AI|coding|agents)[\w \-/.()]{0,60}? (?:when )?working "
    r"(?:with|on|in) (?:(?:the )?code in )?this (?:repository|repo|project|codebase)\.?",
    re.IGNORECASE,
)
_FILE_NAME = re.compile(r"(?:\.\.?/|\.claude/)*\.?\b(?:claude|agents?|gemini|hermes)\.md\b", re.IGNORECASE)
_TOOL_WORDS = frozenset(
    """claude code codex gemini cli hermes kimi grok opencode md agent agents ai assistant
    assistants context guidance guide guidelines instructions repository project rules notes
    for the development entry point""".split()
)
# A sentence made of these words alone says nothing but "read that other file".
_POINTER_WORDS = _TOOL_WORDS | frozenset(
    """see read refer refers follow consult check use load look please also first all full
    complete shared main any detailed details more information conventions documentation in
    at to of on and a an this that it its is are there here file files you must should
    always strictly when before contributing working work doing anything else repo outlined
    described defined found located live lives kept maintained single source truth canonical
    root directory same contents content exists compatibility with tools important note
    everything now moved have has been instead siehe lies bitte voir lire lisez consulte
    consulta ver veja lee см смотри 请 請 参 參 见 見 考 阅 读 详 照
    を し て く だ さ い 読 ん で こ と 참고 참조 하세요""".split()
)


def boilerplate_reason(block: Block, is_title: bool) -> str:
    if is_title and _FILE_TITLE.fullmatch(block.key):
        return "a title that only names the file"
    if block.kind == "paragraph" and _INIT.fullmatch(block.key):
        return "the opening line that /init writes"
    return ""


def is_pointer(block: Block, others: Collection[str]) -> bool:
    """Whether the block only sends the reader to another of these files, given by lower-case name."""
    if block.kind not in ("paragraph", "item") or len(block.key) > 240 or "md" not in block.key.lower():
        return False
    named = {match[0].lower().rpartition("/")[2] for match in _FILE_NAME.finditer(block.key)}
    is_local = not re.search(r"\w/\.?(?:claude|agents?|gemini|hermes)\.md", block.key.replace(".claude/", ""), re.I)
    rest = set(words(_FILE_NAME.sub(" ", block.key)))
    return bool(named) and is_local and all(name in others for name in named) and rest <= _POINTER_WORDS


def title_substance(title: str) -> set[str]:
    """What a title says beyond which tool the file is for."""
    return set(words(title)) - _TOOL_WORDS


def names_a_tool(title: str) -> bool:
    return bool({"claude", "codex", "gemini", "hermes", "md"} & set(words(title)))
