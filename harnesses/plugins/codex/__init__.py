"""The Codex plugin."""
