"""Parsers and comment-preserving editors for JSON, TOML, YAML and front matter."""
