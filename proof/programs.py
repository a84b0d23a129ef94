"""Finds the executables of harnesses."""

import os
import shutil

from ..core.environment import Environment
from ..harnesses.proof_recipe import load_proof_recipes


def get_search_path(environment: Environment) -> str:
    """Return the value of PATH in `environment`, or the system's default."""
    return environment.get("PATH") or os.defpath


def find_program(harness: str, environment: Environment) -> str | None:
    """Return the path of the executable of `harness`, or None if it is not on the PATH of `environment`."""
    recipe = load_proof_recipes().get(harness)
    if recipe is None:
        return None
    return shutil.which(recipe.command[0], path=get_search_path(environment))
