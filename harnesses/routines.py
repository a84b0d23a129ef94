"""Translates a profile's scheduled jobs into routines.yaml."""

from typing import Any

from ..core.filesystem.tree import Tree
from ..core.formats.mappings import filter_mappings, get_nested, remove_empty_values, to_string_list
from ..core.formats.parsing import dump_yaml, parse_json
from ..core.secret_extraction import SecretExtractor
from ..core.text import remove_bom
from .profiles import Profile
from .registry import HARNESSES

NO_ROUTINES = "routines: []\n"

# The fields that define a job. All others are run state.
_JOB_FIELDS = (
    "name",
    "prompt",
    "skills",
    "schedule",
    "enabled",
    "deliver",
    "script",
    "no_agent",
    "workdir",
    "model",
    "provider",
    "base_url",
    "enabled_toolsets",
    "context_from",
)


def render_routines(tree: Tree, profile: Profile, is_shared: bool = False) -> str:
    """Return routines.yaml for the jobs of `profile`, or an empty text if it has none.

    With `is_shared`, other people can read the brain, so chat ids are removed from the delivery targets.
    """
    extractor = SecretExtractor()
    routines = [extractor.extract_secrets(_decode_job(job, is_shared), "routine") for job in _read_jobs(tree, profile)]
    return dump_yaml({"routines": routines}) if routines else ""


def _read_jobs(tree: Tree, profile: Profile) -> list[dict[str, Any]]:
    layouts = [harness.profiles for harness in HARNESSES.values() if harness.profiles]
    for path in (profile.get_path(tree, layout.routines_file) for layout in layouts):
        if tree.exists(path):
            document = parse_json(remove_bom(tree.read_text(path)), path)
            return filter_mappings(document if isinstance(document, list) else get_nested(document, "jobs"))
    return []


def _decode_job(job: dict[str, Any], is_shared: bool) -> dict[str, Any]:
    routine = {key: job.get(key) for key in _JOB_FIELDS}
    routine["times"] = get_nested(job, "repeat", "times")
    routine["skills"] = to_string_list(job.get("skills")) or to_string_list(job.get("skill"))
    routine["no_agent"] = job.get("no_agent") or None
    if is_shared and isinstance(routine["deliver"], str):
        routine["deliver"] = ",".join(target.partition(":")[0] for target in routine["deliver"].split(","))
    return remove_empty_values(routine)
