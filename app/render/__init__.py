"""Formatting of plans, findings and reports as text, styled lines and JSON."""
