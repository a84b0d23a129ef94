"""The input and the output of a plugin's `build_launch_command`, which starts a harness as an agent."""

from typing import NamedTuple

from ...brain.models.agent import Agent
from ..repository import Repository


class LaunchRequest(NamedTuple):
    repository: Repository
    agent: Agent
    system_prompt: str
    directory: str  # the absolute path of a temporary directory for `LaunchCommand.files`
    prompt: str | None  # None starts an interactive session
    log_directory: str | None = None  # the absolute path of the daily log, if it is outside the working directory


class LaunchCommand(NamedTuple):
    argv: list[str]  # the program and its options
    prompt_argv: list[str]  # the arguments that must come last
    variables: dict[str, str] = {}  # additional environment variables
    files: dict[str, str] = {}  # the text of each file that the command needs, by absolute path

    def write_files(self) -> None:
        for path, text in self.files.items():
            with open(path, "w", encoding="utf-8") as file:
                file.write(text)
