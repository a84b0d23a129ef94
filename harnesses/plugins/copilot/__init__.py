"""The GitHub Copilot plugin."""
