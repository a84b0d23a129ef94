"""Typed access to a TOML table of a descriptor, with detection of unknown keys."""

from enum import StrEnum
from typing import Any, TypeVar

from .plugin_loader import PluginFunction

T = TypeVar("T")
EnumT = TypeVar("EnumT", bound=StrEnum)


class DescriptorError(ValueError):
    """A descriptor has an unknown key, lacks a required key, or has an invalid value."""


class DescriptorTable:
    """Records which keys were read, so that `reject_unknown_keys` can report the others."""

    def __init__(self, values: dict[str, Any], file_name: str, key_prefix: str = "") -> None:
        self._values = values
        self._file_name = file_name
        self._key_prefix = key_prefix
        self._read_keys: set[str] = set()
        self._subtables: list[DescriptorTable] = []

    def __bool__(self) -> bool:
        return bool(self._values)

    def create_error(self, key: str, cause: str) -> DescriptorError:
        return DescriptorError(f"{self._file_name}: key `{self._key_prefix}{key}` {cause}")

    def get_optional(self, key: str, value_type: type[T]) -> T | None:
        self._read_keys.add(key)
        value = self._values.get(key)
        if value is not None and not isinstance(value, value_type):
            raise self.create_error(key, f"must be of type {value_type.__name__}, not {type(value).__name__}")
        return value

    def get_required(self, key: str, value_type: type[T]) -> T:
        value = self.get_optional(key, value_type)
        if value is None:
            raise self.create_error(key, "is required")
        return value

    def get_value(self, key: str, default: T) -> T:
        """Return the value of `key`, which must have the type of `default`."""
        value = self.get_optional(key, type(default))
        return default if value is None else value

    def get_strings(self, key: str) -> tuple[str, ...]:
        return self._check_strings(key, self.get_value(key, []))

    def get_string_groups(self, key: str) -> tuple[tuple[str, ...], ...]:
        """Return an array of strings and arrays of strings. A string is a group of one."""
        items = self.get_value(key, [])
        return tuple(self._check_strings(key, item if isinstance(item, list) else [item]) for item in items)

    def get_enum(self, key: str, enum_type: type[EnumT]) -> EnumT | None:
        value = self.get_optional(key, str)
        return None if value is None else self._parse_enum(key, value, enum_type)

    def get_enums(self, key: str, enum_type: type[EnumT]) -> frozenset[EnumT]:
        return frozenset(self._parse_enum(key, value, enum_type) for value in self.get_strings(key))

    def get_function(self, key: str) -> PluginFunction | None:
        reference = self.get_optional(key, str)
        return None if reference is None else PluginFunction(reference)

    def get_required_function(self, key: str) -> PluginFunction:
        return PluginFunction(self.get_required(key, str))

    def get_table(self, key: str) -> "DescriptorTable":
        """Return the subtable `key`, which is empty and false if the key is absent."""
        return self._add_subtable(key, self.get_value(key, {}))

    def get_tables(self, key: str) -> list["DescriptorTable"]:
        items = self.get_value(key, [])
        if not all(isinstance(item, dict) for item in items):
            raise self.create_error(key, "must be an array of tables")
        return [self._add_subtable(key, item) for item in items]

    def reject_unknown_keys(self) -> None:
        """Raise `DescriptorError` if this table or a subtable has a key that was never read."""
        for key in self._values:
            if key not in self._read_keys:
                raise self.create_error(key, f"is unknown; the valid keys are {', '.join(sorted(self._read_keys))}")
        for subtable in self._subtables:
            subtable.reject_unknown_keys()

    def _add_subtable(self, key: str, values: dict[str, Any]) -> "DescriptorTable":
        subtable = DescriptorTable(values, self._file_name, f"{self._key_prefix}{key}.")
        self._subtables.append(subtable)
        return subtable

    def _check_strings(self, key: str, items: list[Any]) -> tuple[str, ...]:
        for item in items:
            if not isinstance(item, str):
                raise self.create_error(key, f"must contain strings, not {item!r}")
        return tuple(items)

    def _parse_enum(self, key: str, value: str, enum_type: type[EnumT]) -> EnumT:
        try:
            return enum_type(value)
        except ValueError:
            raise self.create_error(key, f"must be one of {', '.join(enum_type)}, not {value!r}") from None
