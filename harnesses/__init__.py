"""Harness descriptors, and the code that derives discovery, loading and adapters from them."""
