"""The layout of a Hermes profile. Only the files named here are read, which excludes credentials and chat history."""

import hashlib
import re
from typing import Any, NamedTuple

from ....brain.models.agent import AGENT_CONFIG_FILE, sanitize_agent_name
from ....core.environment import Environment
from ....core.errors import FileReadError
from ....core.filesystem.tree import Tree, get_basename, join_path
from ....core.formats.mappings import to_string_list
from ....core.formats.parsing import read_setting
from ....core.text import remove_bom
from ...profiles import (
    DEFAULT_PROFILE_NAME,
    Profile,
    ProfileLayout,
    ProfileMemoryFile,
    ProfileSkill,
    SkillOrigin,
    find_skills,
    is_credential_file,
    list_skill_files,
)

_PROFILE_NAME = r"[a-z0-9][a-z0-9_-]{0,63}"
_READABLE_PATH = (
    r"(?i)SOUL\.md|config\.yaml|profile\.yaml|distribution\.yaml|cron/jobs\.json|memories/(?:MEMORY|USER)\.md"
    r"|skills/(?:\.bundled_manifest|\.hub/lock\.json)|(?:skills|scripts|skill-bundles)/[^.].*"
)
_LEGACY_SECTION = r"(?s)\n+## Messaging other agents\r?\n(?:(?!\n#{1,2} ).)*\Z"
_HUB_DIGEST_LENGTH = 16
_STOCK_PERSONA_SHA256 = "2765a846e1bb371d78d3b93b403dfb0f8d1ba1a9895edb5f608367abfe81194d"


class HermesProfileLayout(ProfileLayout):
    harness = "hermes"
    persona_file = "SOUL.md"
    config_file = "config.yaml"
    description_file = "profile.yaml"
    distribution_file = "distribution.yaml"
    routines_file = "cron/jobs.json"
    memory_files = (
        ProfileMemoryFile("MEMORY.md", "memories/MEMORY.md", ("memory", "memory_char_limit"), default_limit=2200),
        ProfileMemoryFile("USER.md", "memories/USER.md", ("memory", "user_char_limit"), default_limit=1375),
    )
    script_directory = "scripts"
    copied_directories = (script_directory, "skill-bundles")
    skills_setting = ("skills", "external_dirs")
    unimported_entries = {
        "plugins": "is code, tied to Hermes",
        "hooks": "is code, tied to Hermes",
        "workspace": "holds working files",
        "plans": "holds working files",
        "skins": "is tied to Hermes",
        "pending": "holds writes that wait for approval in Hermes",
        "AGENTS.md": "is not read by Hermes from a profile",
    }

    def list_profiles(self, tree: Tree, directory: str, root_name: str = DEFAULT_PROFILE_NAME) -> list[Profile]:
        profiles_directory = join_path(directory, "profiles")
        candidates = [Profile(root_name, directory)]
        for name in tree.list_directory(profiles_directory):
            candidates.append(Profile(name, join_path(profiles_directory, name)))
        return [profile for profile in candidates if self._is_profile(tree, profile)]

    def _is_profile(self, tree: Tree, profile: Profile) -> bool:
        if profile.name.startswith("."):
            return False
        names = (self.persona_file, self.config_file, self.description_file, self.distribution_file, "memories")
        return any(tree.exists(profile.get_path(tree, name)) for name in names)

    def get_profile_directory(self, tree: Tree, harness_directory: str, agent_name: str, slug: str) -> str:
        for profile in self.list_profiles(tree, harness_directory):
            if sanitize_agent_name(profile.name) == agent_name:
                return profile.directory
        if agent_name == DEFAULT_PROFILE_NAME:
            return harness_directory
        return f"{harness_directory}/profiles/{slug}"

    def is_valid_name(self, name: str) -> bool:
        return re.fullmatch(_PROFILE_NAME, name) is not None

    def is_readable(self, relative_path: str) -> bool:
        return re.fullmatch(_READABLE_PATH, relative_path) is not None and not is_credential_file(relative_path)

    def is_stock_persona(self, text: str) -> bool:
        # Only exact matches count, so that an edited stock persona is still imported.
        text = remove_bom(text).strip()
        if hashlib.sha256(text.encode()).hexdigest() == _STOCK_PERSONA_SHA256:
            return True
        return re.sub(r"(?s)<!--.*?-->", "", text).strip() in ("", "# Hermes Agent Persona")

    def find_legacy_section(self, persona: str) -> re.Match[str] | None:
        return re.search(_LEGACY_SECTION, persona)

    def list_skills(self, tree: Tree, profile: Profile) -> list[ProfileSkill]:
        skills_directory = join_path(profile.directory, "skills")
        bundled_digests = _read_bundled_digests(tree, skills_directory)
        hub_digests = _read_hub_digests(tree, skills_directory)
        return [
            skill._replace(origin=_classify_skill(tree, skill, bundled_digests, hub_digests))
            for skill in find_skills(tree, profile)
        ]

    def read_external_skill_directories(self, tree: Tree, profile: Profile, environment: Environment) -> dict[str, str]:
        directories = {}
        for entry in to_string_list(self._read_config_value(tree, profile, self.skills_setting)):
            raw_path = environment.expand_user(_expand_variables(entry, environment))
            path = tree.join_relative(tree.resolve_path(profile.directory), raw_path)
            directories[entry] = tree.resolve_path(path)
        return directories

    def can_link(self, tree: Tree, profile: Profile) -> bool:
        # Updating a distribution would overwrite the brain through a symlink.
        return not tree.exists(join_path(profile.directory, self.distribution_file))

    def writes_memory_directly(self, tree: Tree, agent_directory: str) -> bool:
        config_path = join_path(agent_directory, AGENT_CONFIG_FILE)
        if not tree.exists(config_path):
            return True
        # OpenClaw writes the same file as free Markdown, which Hermes would parse as one entry and overwrite.
        if "openclaw" in to_string_list(read_setting(tree, config_path, "origins")):
            return False
        return read_setting(tree, config_path, "spec", "lifecycle", "writeback") == "auto"

    def get_memory_limit(self, tree: Tree, profile: Profile, memory_file: ProfileMemoryFile) -> int:
        limit = self._read_config_value(tree, profile, memory_file.limit_setting)
        return limit if isinstance(limit, int) else memory_file.default_limit

    def get_memory_provider(self, tree: Tree, profile: Profile) -> str | None:
        provider = self._read_config_value(tree, profile, ("memory", "provider"))
        return provider if isinstance(provider, str) and provider else None

    def get_lock_path(self, adapter_path: str) -> str | None:
        # The lock file is next to the symlink, not next to its target.
        return f"{adapter_path}.lock" if "/memories/" in adapter_path else None

    def _read_config_value(self, tree: Tree, profile: Profile, key_path: tuple[str, ...]) -> Any:
        return read_setting(tree, profile.get_path(tree, self.config_file), *key_path)


PROFILE_LAYOUT = HermesProfileLayout()


def _expand_variables(text: str, environment: Environment) -> str:
    """Replace `$NAME` and `${NAME}` in `text`. A variable that `environment` lacks is left unchanged."""

    def get_replacement(match: re.Match[str]) -> str:
        value = environment.get(match[1].strip("{}"))
        return match[0] if value is None else value

    return re.sub(r"\$(\w+|\{[^}]*\})", get_replacement, text)


class _SkillDigests(NamedTuple):
    bundled: str  # in the format of .bundled_manifest
    hub: str  # in the format of .hub/lock.json


def _compute_skill_digests(tree: Tree, directory: str) -> _SkillDigests | None:
    """Return None if a file in `directory` cannot be read."""
    bundled_hash = hashlib.md5(usedforsecurity=False)
    hub_hash = hashlib.sha256()
    for path in list_skill_files(tree, directory):
        if "__pycache__" in path or is_credential_file(path):
            continue
        try:
            data = tree.read_file(path).data
        except FileReadError:
            return None
        relative_path = path.removeprefix(f"{directory}/").encode(errors="surrogateescape")
        bundled_hash.update(relative_path + data)
        hub_hash.update(relative_path + b"\0" + data)
    return _SkillDigests(bundled_hash.hexdigest(), "sha256:" + hub_hash.hexdigest()[:_HUB_DIGEST_LENGTH])


def _read_bundled_digests(tree: Tree, skills_directory: str) -> dict[str, str]:
    digests = {}
    for row in remove_bom(tree.read_text_or_empty(f"{skills_directory}/.bundled_manifest")).split():
        name, _, digest = row.partition(":")
        digests[name] = digest
    return digests


def _read_hub_digests(tree: Tree, skills_directory: str) -> dict[Any, Any]:
    installed = read_setting(tree, f"{skills_directory}/.hub/lock.json", "installed")
    if not isinstance(installed, dict):
        return {}
    records = [record for record in installed.values() if isinstance(record, dict)]
    return {record.get("install_path"): record.get("content_hash") for record in records}


def _classify_skill(
    tree: Tree, skill: ProfileSkill, bundled_digests: dict[str, str], hub_digests: dict[Any, Any]
) -> SkillOrigin:
    if skill.name in hub_digests:
        digests = _compute_skill_digests(tree, skill.directory)
        return SkillOrigin.HUB if digests and digests.hub == hub_digests[skill.name] else SkillOrigin.EDITED
    declared_name = re.search(r"(?m)^name:\s*[\"']?([\w.-]+)", tree.read_text_or_empty(f"{skill.directory}/SKILL.md"))
    name = get_basename(skill.directory)
    if declared_name and declared_name[1] in bundled_digests:
        name = declared_name[1]
    if name not in bundled_digests:
        return SkillOrigin.OWN
    # An old manifest has names without digests, so an edit is undetectable and the skill stays in Hermes.
    if not bundled_digests[name]:
        return SkillOrigin.STOCK
    digests = _compute_skill_digests(tree, skill.directory)
    return SkillOrigin.STOCK if digests and digests.bundled == bundled_digests[name] else SkillOrigin.EDITED
