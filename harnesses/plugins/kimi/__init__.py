"""The Kimi Code plugin."""
