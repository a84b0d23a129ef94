"""Resolves the plugin references in descriptors, such as `claude.instructions:choose_adapters`."""

from functools import cache
from importlib import import_module
from typing import Any


@cache
def load_plugin_object(reference: str) -> Any:
    """Import `MODULE` from the `plugins` package and return its attribute `NAME`, for a reference `MODULE:NAME`."""
    module_name, _, attribute_name = reference.partition(":")
    return getattr(import_module(f".plugins.{module_name}", __package__), attribute_name)


class PluginFunction:
    """A function whose plugin module is imported on the first call."""

    def __init__(self, reference: str) -> None:
        self.reference = reference

    def __call__(self, *arguments: Any) -> Any:
        return load_plugin_object(self.reference)(*arguments)
