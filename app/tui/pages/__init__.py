"""The pages of the main screen. Each imports its queries when it first loads, so that the TUI starts fast."""
