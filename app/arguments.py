"""The command-line parser. It imports nothing else from samebrain, so that `--help` and `check` start fast."""

from argparse import SUPPRESS, Action, ArgumentParser, HelpFormatter, Namespace
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple


class _VersionAction(Action):
    def __call__(self, parser: ArgumentParser, *args: Any, **kwargs: Any) -> None:
        from importlib.metadata import version

        print(f"samebrain {version('samebrain')}")
        parser.exit()


def _add_workspace_options(parser: ArgumentParser) -> None:
    # These are valid before and after the command name. A subparser's default would overwrite the earlier value.
    parser.add_argument("-C", dest="directory", metavar="DIR", default=SUPPRESS, help="work on the project in DIR")
    parser.add_argument("--home", action="store_true", default=SUPPRESS, help="work on your user-level files")
    parser.add_argument("--brain", metavar="DIR", default=SUPPRESS, help="keep the brain in DIR, not ROOT/.brain")


def _add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def _add_write_options(parser: ArgumentParser) -> None:
    parser.add_argument("-y", "--yes", action="store_true", help="apply without asking")
    parser.add_argument("-n", "--dry-run", action="store_true", help="show the plan and write nothing")


def _add_degraded_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--allow-degraded", action="store_true", help="proceed where a tool cannot enforce an agent's limits"
    )


def _add_import_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--from",
        dest="sources",
        action="append",
        default=[],
        metavar="PATH",
        help="also import a file, directory or archive; - for standard input",
    )
    parser.add_argument(
        "--to",
        action="append",
        default=[],
        metavar="NAMES",
        help="also write adapters for these, such as claude,gemini",
    )
    parser.add_argument(
        "--prefer", metavar="SIDE", help="resolve every conflict with a tool's name, agents, brain, newest or both"
    )
    parser.add_argument(
        "--no-links", dest="links", action="store_false", default=None, help="write includes and copies, no symlinks"
    )
    parser.add_argument(
        "--instructions", metavar="PATH", help="where the shared text is stored; AGENTS.md suits a team"
    )
    parser.add_argument("--take-over", action="store_true", help="also replace files that a dotfile manager owns")
    parser.add_argument("--name", default="", help="the name for the agent in pasted text or a workspace")
    parser.add_argument("--share-allow", action="store_true", help="export each tool's allow rules to the others")
    _add_degraded_option(parser)
    _add_json_option(parser)


def _add_filter_options(parser: ArgumentParser) -> None:
    parser.add_argument("--agent", action="append", default=[], metavar="NAME", help="only this agent")
    parser.add_argument("--harness", action="append", default=[], metavar="NAMES", help="only these tools")
    _add_json_option(parser)


def _configure_migrate(parser: ArgumentParser) -> None:
    _add_import_options(parser)
    _add_write_options(parser)


def _configure_diff(parser: ArgumentParser) -> None:
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="a finding id or a path; by default, everything")
    _add_import_options(parser)


def _configure_sync(parser: ArgumentParser) -> None:
    _configure_diff(parser)
    _add_write_options(parser)


def _configure_fix(parser: ArgumentParser) -> None:
    parser.add_argument("targets", nargs="+", metavar="TARGET", help="a finding id or a path")
    _add_write_options(parser)
    _add_json_option(parser)


def _configure_check(parser: ArgumentParser) -> None:
    parser.add_argument("--staged", action="store_true", help="check the git index instead of the working tree")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument("--format", choices=("text", "json", "github", "sarif"), default="text")
    _add_json_option(parser)


def _configure_watch(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--exec",
        dest="shell_command",
        metavar="COMMAND",
        help="run for each new finding, which it gets as JSON on standard input",
    )
    _add_json_option(parser)


def _configure_show(parser: ArgumentParser) -> None:
    parser.add_argument("harness", nargs="?", metavar="HARNESS")
    parser.add_argument("--agent", metavar="NAME", help="print this agent's assembled prompt")
    parser.add_argument("--handoff", action="store_true", help="with --agent, a short text that delegates to it")
    parser.add_argument("--cwd", metavar="DIR", help="the directory that the tool starts in")
    _add_json_option(parser)


def _configure_run(parser: ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT")
    parser.add_argument("prompt", nargs="?", metavar="PROMPT", help="without one, the session is interactive")
    parser.add_argument("--in", dest="harness", required=True, metavar="HARNESS")
    parser.add_argument("-n", "--dry-run", action="store_true", help="print the command and the report")
    _add_degraded_option(parser)


def _configure_export(parser: ArgumentParser) -> None:
    parser.add_argument("format", choices=("oap", "hermes", "buzz", "text"))
    parser.add_argument("--agent", required=True, metavar="NAME")
    parser.add_argument("--out", required=True, metavar="DIR")
    _add_degraded_option(parser)
    _add_write_options(parser)


def _configure_memory(parser: ArgumentParser) -> None:
    actions = ("list", "add", "inbox", "approve", "reject", "pin", "unpin", "apply", "prune")
    parser.add_argument("action", choices=actions)
    parser.add_argument(
        "operands",
        nargs="*",
        metavar="ID|TEXT|FILE",
        help="ids or id prefixes; for add, the text or -; for apply, a delta file",
    )
    parser.add_argument("--agent", metavar="NAME", help="this agent's memory, not the shared one")
    parser.add_argument("--all", action="store_true", help="approve all unflagged facts, or reject all facts")
    parser.add_argument("--edit", action="store_true", help="approve: edit it in $EDITOR first")
    parser.add_argument("--text", help="approve: with this text")
    parser.add_argument("--keep", action="store_true", help="approve: keep the tool's own copy")
    parser.add_argument("--pin", action="store_true", help="add, approve: never prune it")
    parser.add_argument("--share", action="store_true", help="add, approve: make it committable")
    parser.add_argument("--log", action="store_true", help="add: to today's log")
    parser.add_argument("--propose", action="store_true", help="add: to the inbox")
    parser.add_argument("--confidence", type=float, metavar="0..1", help="add: how certain it is")
    parser.add_argument("--expires", metavar="DATE", help="add: prune it after this day")
    parser.add_argument("--max-facts", type=int, metavar="N", help="prune: keep this many")
    parser.add_argument("--max-age", type=int, metavar="DAYS", help="prune: remove older facts")
    parser.add_argument(
        "--eviction", choices=("oldest", "least_confident", "least_recently_used"), help="prune: what to remove first"
    )
    _add_write_options(parser)
    _add_json_option(parser)


def _configure_prove(parser: ArgumentParser) -> None:
    _add_filter_options(parser)
    parser.add_argument("--live", action="store_true", help="use your own login and model, which may cost money")
    parser.add_argument("-y", "--yes", action="store_true", help="with --live, do not ask")
    parser.add_argument("--timeout", type=float, default=120, metavar="SECONDS", help="for each run of a tool")


def _configure_hook(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=("install", "uninstall"))
    _add_write_options(parser)


def _configure_completion(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "tcsh"))


def _configure_demo(parser: ArgumentParser) -> None:
    parser.add_argument(
        "directory", nargs="?", metavar="DIR", help="an empty or new directory; a temporary one by default"
    )


class Command(NamedTuple):
    """A subcommand. Its module in `commands/` has a `run_command(arguments)` that returns the exit status."""

    summary: str
    configure_parser: Callable[[ArgumentParser], None]
    has_workspace: bool = True
    module: str | None = None  # None if the module has the command's name


COMMANDS = {
    "demo": Command("try samebrain on a messy sample project", _configure_demo, has_workspace=False),
    "scan": Command("list what each tool holds and how much is duplicated", _add_json_option),
    "migrate": Command("import everything into a brain and leave references", _configure_migrate, module="sync"),
    "check": Command("report drift", _configure_check),
    "sync": Command("import edits into the brain and update the adapters", _configure_sync),
    "diff": Command("show what sync would do", _configure_diff),
    "restore": Command("discard the changes to an adapter", _configure_fix),
    "accept": Command("keep a change and stop reporting its finding", _configure_fix),
    "watch": Command("report drift as it appears and clears", _configure_watch),
    "show": Command("print what a tool loads, with origins, sizes and limits", _configure_show),
    "report": Command("list what each tool supports of each agent", _add_filter_options),
    "run": Command("start a tool as an agent", _configure_run),
    "export": Command("write an agent as a standalone profile", _configure_export),
    "memory": Command("review what agents learned", _configure_memory),
    "prove": Command("test the brain against the real tools, offline", _configure_prove),
    "undo": Command("revert the last plan", _add_write_options),
    "log": Command("list the plans that were applied", _add_json_option),
    "eject": Command("turn every adapter back into a standalone file", _add_write_options),
    "hook": Command("install or uninstall the git pre-commit hook", _configure_hook),
    "completion": Command("print a shell's completion script", _configure_completion, has_workspace=False),
}


def build_parser(command_names: Iterable[str] = COMMANDS) -> ArgumentParser:
    """Build the parser for the commands in `command_names`. Leaving the others out saves startup time."""
    # argparse creates a formatter for each option, and one without a width imports shutil to ask the terminal.
    fixed_width_formatter = partial(HelpFormatter, width=80)
    parser = ArgumentParser(
        prog="samebrain",
        formatter_class=fixed_width_formatter,
        description=(
            "One git-tracked brain for your AI tools' instructions, personas and memory. "
            "With no command, it opens the terminal UI."
        ),
        epilog="Exit status: 0 success; 1 drift, or a decision is needed; 2 bad usage or bad input.",
    )
    parser.add_argument("--version", action=_VersionAction, nargs=0, help="print the version and exit")
    _add_workspace_options(parser)
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name in command_names:
        command = COMMANDS[name]
        description = f"{command.summary.capitalize()}."
        subparser = subparsers.add_parser(
            name, help=command.summary, description=description, formatter_class=fixed_width_formatter
        )
        subparser.set_defaults(module=command.module or name)
        command.configure_parser(subparser)
        if command.has_workspace:
            _add_workspace_options(subparser)
        subparser.formatter_class = HelpFormatter
    parser.formatter_class = HelpFormatter
    return parser


def _is_option(argument: str) -> bool:
    return argument.startswith("-") and argument != "-" and " " not in argument


def _assign_trailing_positionals(arguments: Namespace, unparsed: list[str]) -> bool:
    """Add `unparsed` to the positional arguments of the command. Returns False if they do not fit.

    argparse does not match an optional positional argument that follows an option.
    """
    if unparsed[0] != "--" and any(map(_is_option, unparsed)):
        return False
    values = [argument for argument in unparsed if argument != "--"]
    if arguments.command == "memory":
        arguments.operands = arguments.operands + values
    elif arguments.command in ("sync", "diff", "restore", "accept"):
        arguments.targets = arguments.targets + values
    elif arguments.command == "run" and arguments.prompt is None and len(values) == 1:
        arguments.prompt = values[0]
    else:
        return False
    return True


def parse_arguments(argv: list[str]) -> Namespace:
    """Parse `argv`. Exits with status 2 on a usage error."""
    parser = build_parser(argv[:1] if argv and argv[0] in COMMANDS else COMMANDS)
    defaults = Namespace(module="status", directory=".", home=False, brain=None, json=False, targets=[])
    arguments, unparsed = parser.parse_known_args(argv, defaults)
    if unparsed and not _assign_trailing_positionals(arguments, unparsed):
        parser.error(f"unrecognized arguments: {' '.join(unparsed)}")
    if arguments.home and arguments.directory != ".":
        parser.error("give either -C or --home")
    return arguments
