"""One module for each source of findings."""
