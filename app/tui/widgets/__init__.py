"""Widgets that pages and screens share."""
