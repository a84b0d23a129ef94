"""Environment variables as a value. Only `app/` reads `os.environ`."""

import os
from collections.abc import Container, Mapping


class Environment:
    """An immutable, hashable set of environment variables."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = dict(variables)
        self._hash = hash(frozenset(self._variables.items()))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Environment) and self._variables == other._variables

    def get(self, name: str) -> str | None:
        return self._variables.get(name)

    def to_dict(self) -> dict[str, str]:
        return dict(self._variables)

    def without(self, names: Container[str]) -> "Environment":
        """Return a copy in which the variables `names` are unset."""
        return Environment({name: value for name, value in self._variables.items() if name not in names})

    def expand_user(self, path: str) -> str:
        """Replace a leading `~` in `path` with the home directory that these variables name."""
        home_directory = self.get("USERPROFILE" if os.name == "nt" else "HOME")
        if home_directory and (path == "~" or path.startswith(("~/", "~" + os.sep))):
            return home_directory + path[1:]
        return os.path.expanduser(path)
