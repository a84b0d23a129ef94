"""Exceptions that the command line reports as a message and an exit status."""


class UsageError(Exception):
    """Invalid usage or input. The message names the file, the cause and the remedy."""

    exit_status = 2


class DecisionRequiredError(UsageError):
    """The input is valid, but the operation needs a decision from the user."""

    exit_status = 1


class StalePlanError(DecisionRequiredError):
    """A file changed after the plan was built."""


class FileReadError(UsageError):
    """A file cannot be read or parsed. Callers that can continue without it report it as skipped."""

    def __init__(self, path: str, cause: str, line: int | None = None) -> None:
        super().__init__(f"{path}:{line}: {cause}" if line else f"{path}: {cause}")
        self.path = path
        self.cause = cause
        self.line = line


class LimitExceededError(FileReadError):
    """A file exceeds a size or nesting limit. Callers must not retry with a more lenient parser."""
