"""Lossless Markdown blocks, `@path` references and block similarity."""
