"""Builds plans: open, classify, import, export, validate. It writes nothing to disk."""
