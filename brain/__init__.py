"""The model: trees, Markdown blocks, settings, plans and the transaction."""
