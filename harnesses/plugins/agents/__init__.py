"""The plugin of the AGENTS.md pseudo-harness."""
