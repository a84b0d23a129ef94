"""The prompt of an agent's adapter: the persona, followed by generated regions for the brief and the memory."""

import re
from typing import Any, NamedTuple

_REGION_NAMES = ("brief", "memory")


class AgentPrompt(NamedTuple):
    """The content of an agent's adapter apart from its settings."""

    persona: str
    brief: str = ""
    memory: str = ""
    files: tuple[str, ...] = ()  # the paths of the persona and the brief, for a harness that supports references
    state: dict[str, Any] = {}  # the memory as an OAP state

    def render_body(self) -> str:
        parts = [self.persona.rstrip()]
        if self.brief:
            parts.append(_render_region("brief", self.brief))
        if self.memory:
            parts.append(_render_region("memory", self.memory))
        return "\n\n".join(parts) + "\n"


def split_regions(body: str) -> dict[str, str]:
    """Split `body` into the keys `brief`, `memory` and `body`, which is the text outside both regions."""
    texts = {}
    for name in _REGION_NAMES:
        pattern = _get_region_pattern(name)
        texts[name] = "".join(re.findall(pattern, body))
        # Text that follows a region must not join the last paragraph of the persona.
        body = re.sub(pattern + r"\s*", "\n\n", body)
    if texts["brief"]:
        body = body.rstrip("\r\n") + "\n"
    return texts | {"body": body}


def remove_brief(body: str) -> str:
    return re.sub(_get_region_pattern("brief"), "", body)


def _render_region(name: str, text: str) -> str:
    start_marker = f"<!-- samebrain {name}: start (generated; edit the brain instead) -->"
    return f"{start_marker}\n{text.strip()}\n<!-- samebrain {name}: end -->"


def _get_region_pattern(name: str) -> str:
    """Return a pattern that matches the region `name`, also if a formatter wrapped its markers."""
    marker_prefix = rf"<!--\s*samebrain\s+{name}:\s+"
    return rf"(?s)\s*{marker_prefix}start[^>]*-->(.*?){marker_prefix}end\s*-->"
