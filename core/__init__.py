"""Utilities that depend on neither the harnesses nor the brain."""
