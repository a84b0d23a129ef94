"""The Cursor plugin."""
