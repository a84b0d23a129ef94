"""The Grok Build plugin."""
