"""The Open Agent Profile plugin."""
