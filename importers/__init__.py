"""Harness files into the brain, and the merge."""
