"""Reports the untracked files of each harness profile, and the content that its harness would not load."""

from collections.abc import Iterator

from ...brain.models.agent import PERSONA_FILE
from ...brain.models.facts import SEPARATOR, split_entries
from ...core.errors import FileReadError
from ...core.filesystem.tree import get_basename, is_within, join_path
from ...exporters.profiles import AgentProfile, list_existing_profiles
from ...harnesses.profiles import (
    Profile,
    ProfileMemoryFile,
    SkillOrigin,
    find_skills,
    is_credential_file,
    list_importable_skill_files,
)
from ...harnesses.registry import get_spec
from ...harnesses.repository import Repository
from ...harnesses.routines import render_routines
from ..findings import Finding, FindingKind, Fix, Severity
from .delivery import get_truncation_key
from .lines import find_line
from .untracked import UNTRACKED_FILE_KEY, create_unreadable_finding, create_untracked_finding


def check_profiles(repository: Repository) -> Iterator[Finding]:
    for agent_profile in list_existing_profiles(repository):
        if repository.tree.exists(agent_profile.agent_directory):
            yield from _ProfileCheck(repository, agent_profile).run()
        else:
            yield _create_untracked_profile_finding(repository, agent_profile)


def _create_untracked_profile_finding(repository: Repository, agent_profile: AgentProfile) -> Finding:
    directory = agent_profile.profile.directory
    records = repository.lock.list_records()
    adapter_ids = [record.id for record in records if _find_profile_directory(repository, record.path) == directory]
    return Finding(
        FindingKind.UNTRACKED,
        directory,
        "is a profile that the brain lacks",
        harness=agent_profile.layout.harness,
        fixes=(Fix.IMPORT,),
        adapter_ids=(directory, *adapter_ids),
        is_global=True,
        baseline_key=UNTRACKED_FILE_KEY,
    )


def _find_profile_directory(repository: Repository, path: str) -> str | None:
    """Return the innermost profile directory that contains `path`. The default profile contains all the others."""
    directories = (agent_profile.profile.directory for agent_profile in list_existing_profiles(repository))
    ancestors = [directory for directory in directories if is_within(path, directory)]
    return max(ancestors, key=len, default=None)


class _ProfileCheck:
    """Checks one profile whose agent exists in the brain."""

    def __init__(self, repository: Repository, agent_profile: AgentProfile) -> None:
        self.repository = repository
        self.tree = repository.tree
        self.layout = agent_profile.layout
        self.profile = agent_profile.profile
        self.agent_directory = agent_profile.agent_directory
        self.harness = get_spec(self.layout.harness)

    def run(self) -> Iterator[Finding]:
        yield from self._check_persona()
        for memory_file in self.layout.memory_files:
            yield from self._check_memory_file(memory_file)
        yield from self._check_memory_provider()
        yield from self._check_routines()
        yield from self._check_skills()
        yield from self._check_scripts()

    def _check_untracked_file(self, path: str, severity: Severity = Severity.ERROR) -> Iterator[Finding]:
        is_reference = is_within(self.tree.resolve_path(path), self.repository.workspace.brain)
        if path not in self.repository.lock.adapters and not is_reference:
            yield create_untracked_finding(
                self.repository, self.harness.name, path, "is not in the brain", line=1, severity=severity
            )

    def _check_persona(self) -> Iterator[Finding]:
        path = self.profile.get_path(self.tree, self.layout.persona_file)
        brain_path = join_path(self.agent_directory, PERSONA_FILE)
        text = self.tree.read_text_or_empty(path)
        if not self.layout.is_stock_persona(text):
            yield from self._check_untracked_file(path)
            yield from self._scan_persona(path, text)
        elif text and self.tree.resolve_path(path) == brain_path:
            yield self._create_stock_persona_finding(path, brain_path)

    def _scan_persona(self, path: str, text: str) -> Iterator[Finding]:
        if not self.harness.content_filter:
            return
        if match := self.harness.content_filter.scan(text):
            yield Finding(
                FindingKind.UNLOADED,
                self.tree.resolve_path(path),
                f"is blocked whole by {self.harness.title}'s scanner (rule {match.rule})",
                harness=self.harness.name,
                line=match.first_line,
                advice="Reword that line",
                baseline_key=get_truncation_key(self.harness),
            )

    def _create_stock_persona_finding(self, path: str, brain_path: str) -> Finding:
        from ...importers.profiles import read_committed_persona

        if read_committed_persona(self.repository.workspace, self.layout, brain_path):
            fixes = (Fix.UPDATE,)
            advice = "The last committed persona can be restored"
        else:
            fixes = ()
            advice = "Write the agent's own persona there"
        return Finding(
            FindingKind.EDITED,
            brain_path,
            f"holds {self.harness.title}'s stock persona, which it writes when the file is missing",
            harness=self.harness.name,
            line=1,
            fixes=fixes,
            advice=advice,
            adapter_ids=(path,),
        )

    def _check_memory_file(self, memory_file: ProfileMemoryFile) -> Iterator[Finding]:
        path = self.profile.get_path(self.tree, memory_file.path)
        entries = split_entries(self.tree.read_text_or_empty(path))
        if entries and self.layout.writes_memory_directly(self.tree, self.agent_directory):
            yield from self._check_untracked_file(path, Severity.WARNING)
        yield from self._check_memory_size(memory_file, path, entries)
        yield from self._scan_memory_entries(path, entries)

    def _check_memory_size(self, memory_file: ProfileMemoryFile, path: str, entries: list[str]) -> Iterator[Finding]:
        limit = self.layout.get_memory_limit(self.tree, self.profile, memory_file)
        size = len(SEPARATOR.join(entries))
        if size > limit:
            yield Finding(
                FindingKind.UNLOADED,
                self.tree.resolve_path(path),
                f"has {size:,} characters, past {self.harness.title}'s limit of {limit:,}, so it saves nothing new",
                harness=self.harness.name,
                line=1,
                severity=Severity.WARNING,
                advice=f"Raise {'.'.join(memory_file.limit_setting)}",
                subject="limit",
            )

    def _scan_memory_entries(self, path: str, entries: list[str]) -> Iterator[Finding]:
        if not self.harness.content_filter:
            return
        for entry in entries:
            if match := self.harness.content_filter.scan_memory(entry):
                entry_line = find_line(self.tree, path, entry.splitlines()[0])
                yield Finding(
                    FindingKind.UNLOADED,
                    self.tree.resolve_path(path),
                    f"has an entry that {self.harness.title}'s scanner blocks (rule {match.rule})",
                    harness=self.harness.name,
                    line=entry_line + match.first_line - 1,
                    severity=Severity.WARNING,
                    advice="Reword it",
                    subject=entry,
                )

    def _check_memory_provider(self) -> Iterator[Finding]:
        if provider := self.layout.get_memory_provider(self.tree, self.profile):
            yield Finding(
                FindingKind.UNTRACKED,
                self.profile.get_path(self.tree, self.layout.config_file),
                f"names the memory provider {provider!r}, whose store the brain cannot read",
                harness=self.harness.name,
                severity=Severity.WARNING,
                subject="memory provider",
            )

    def _check_routines(self) -> Iterator[Finding]:
        path = self.profile.get_path(self.tree, self.layout.routines_file)
        record = self.repository.lock.adapters.get(path)
        if record and all(map(self.tree.is_file, record.sources)):
            return
        try:
            if render_routines(self.tree, self.profile):
                description = "has routines that the brain lacks"
                yield create_untracked_finding(self.repository, self.harness.name, path, description)
        except FileReadError as error:
            yield create_unreadable_finding(self.repository, self.harness.name, error.path, error)

    def _check_skills(self) -> Iterator[Finding]:
        brain_skill_names = self._find_brain_skill_names()
        for skill in self.layout.list_skills(self.tree, self.profile):
            paths = list_importable_skill_files(self.tree, skill.directory)
            is_importable = skill.origin in (SkillOrigin.OWN, SkillOrigin.EDITED)
            has_untracked_file = any(path not in self.repository.lock.adapters for path in paths)
            if get_basename(skill.directory) in brain_skill_names:
                yield self._create_duplicate_skill_finding(skill.directory, is_importable)
            elif is_importable and has_untracked_file:
                yield create_untracked_finding(
                    self.repository,
                    self.harness.name,
                    skill.directory,
                    "is a skill that the brain lacks",
                    adapter_ids=(skill.directory, *paths),
                )

    def _find_brain_skill_names(self) -> set[str]:
        """Return the names of the agent's skills in the brain, if the profile is configured to load them."""
        environment = self.repository.workspace.environment
        external_directories = self.layout.read_external_skill_directories(self.tree, self.profile, environment)
        if join_path(self.agent_directory, "skills") not in external_directories.values():
            return set()
        brain_skills = find_skills(self.tree, Profile(self.profile.name, self.agent_directory))
        return {get_basename(skill.directory) for skill in brain_skills}

    def _create_duplicate_skill_finding(self, directory: str, is_importable: bool) -> Finding:
        return Finding(
            FindingKind.DUPLICATE,
            directory,
            f"is in the brain too, and {self.harness.title} cannot open a skill that it has twice",
            harness=self.harness.name,
            fixes=(Fix.IMPORT,) if is_importable else (),
            advice=None if is_importable else "Rename or delete one of the two",
            adapter_ids=(directory,),
            baseline_key=UNTRACKED_FILE_KEY,
        )

    def _check_scripts(self) -> Iterator[Finding]:
        script_directory = join_path(self.profile.directory, self.layout.script_directory)
        for path in self.tree.walk_files(script_directory):
            if not is_credential_file(path) and "__pycache__/" not in path:
                yield from self._check_untracked_file(path)
