"""The OpenCode plugin."""
