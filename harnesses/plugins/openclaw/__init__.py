"""The OpenClaw plugin."""
