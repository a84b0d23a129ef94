"""How Grok Build alters instruction text."""


def is_text_rewritten(text: str) -> bool:
    """Return whether `text` has the tag that Grok Build uses for its own messages, and therefore escapes."""
    return "<system-reminder" in text
