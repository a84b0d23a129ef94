"""`samebrain completion`."""

from argparse import Namespace

import shtab

from ..arguments import build_parser


def run_command(arguments: Namespace) -> int:
    """Print the completion script for a shell."""
    print(shtab.complete(build_parser(), arguments.shell))
    return 0
