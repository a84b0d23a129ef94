"""Codecs: readers and writers for one kind of asset in one native syntax."""
