"""The Antigravity plugin."""
