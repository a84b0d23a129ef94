"""The goose plugin."""
