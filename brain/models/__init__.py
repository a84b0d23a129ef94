"""Typed models of the assets in a brain."""
