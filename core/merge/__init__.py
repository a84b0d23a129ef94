"""Two-way and three-way merges of Markdown documents."""
