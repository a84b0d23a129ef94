"""Reads descriptor files through Python's bytecode cache, which is much faster than parsing their TOML on each run."""

import tomllib
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from .descriptor_table import DescriptorError


class _TomlLoader(SourceFileLoader):
    """Compiles a TOML file to a dict literal. The base class writes and invalidates the file in `__pycache__`."""

    def source_to_code(self, data: Any, path: Any, *args: Any, **kwargs: Any) -> CodeType:
        return compile(repr(tomllib.loads(data.decode())), path, "eval")


def read_descriptor_values(path: str) -> dict[str, Any]:
    """Return the parsed TOML of the installed descriptor at `path`. Raises `DescriptorError` on a syntax error."""
    try:
        code = _TomlLoader("descriptor", path).get_code("descriptor")
    except tomllib.TOMLDecodeError as error:
        raise DescriptorError(f"{path}: {error}") from None
    assert code is not None
    return eval(code, {})
