"""The user's selection of sources, harnesses and options before a migration."""

from enum import Enum, auto

from ..brain.workspace import Workspace
from ..harnesses.registry import HARNESSES
from ..harnesses.spec import AGENTS_FILE
from ..importers.request import SyncRequest
from ..reports.inventory import Inventory, ItemKind, ItemMechanism


class MigrationOption(Enum):
    """An on-or-off option of `migrate`."""

    NO_LINKS = auto()
    SHARED_LAYOUT = auto()
    ALLOW_DEGRADED = auto()
    SHARE_ALLOW = auto()
    TAKE_OVER = auto()


class MigrationChoices:
    """What can be selected, and what is. Initially, that is every discovered file and its harness."""

    def __init__(self, workspace: Workspace, inventory: Inventory) -> None:
        items = [item for item in inventory.items if item.kind != ItemKind.MEMORY]
        inapplicable_option = MigrationOption.SHARED_LAYOUT if workspace.is_home else MigrationOption.TAKE_OVER
        self.options = [option for option in MigrationOption if option != inapplicable_option]
        self.detected_harnesses = {item.harness for item in items}
        self.discovered_files = {
            item.path: item for item in items if item.mechanism == ItemMechanism.OWN_COPY or not inventory.has_brain
        }
        self.added_sources: list[str] = []
        self.selected_options: set[MigrationOption] = set()
        self.selected_harnesses = set(self.detected_harnesses)
        self.selected_paths = set(self.discovered_files)

    def toggle_option(self, option: MigrationOption) -> None:
        self.selected_options ^= {option}

    def toggle_path(self, path: str) -> None:
        self.selected_paths ^= {path}

    def toggle_harness(self, name: str) -> None:
        """Select or deselect the harness `name` together with its discovered files."""
        self.selected_harnesses ^= {name}
        paths = {path for path, item in self.discovered_files.items() if item.harness == name}
        if name in self.selected_harnesses:
            self.selected_paths |= paths
        else:
            self.selected_paths -= paths

    def add_source(self, absolute_path: str) -> None:
        """Add and select a file, directory or archive, as `--from` does."""
        if absolute_path not in self.added_sources:
            self.added_sources.append(absolute_path)
        self.selected_paths.add(absolute_path)

    def build_request(self) -> SyncRequest:
        """Return the request for the current selection."""
        added_harnesses = self.selected_harnesses - self.detected_harnesses
        return SyncRequest(
            sources=tuple(path for path in self.added_sources if path in self.selected_paths),
            to=tuple(name for name in HARNESSES if name in added_harnesses),
            links=False if MigrationOption.NO_LINKS in self.selected_options else None,
            instructions=AGENTS_FILE if MigrationOption.SHARED_LAYOUT in self.selected_options else None,
            take_over=MigrationOption.TAKE_OVER in self.selected_options,
            allow_degraded=MigrationOption.ALLOW_DEGRADED in self.selected_options,
            share_allow=MigrationOption.SHARE_ALLOW in self.selected_options,
            skip=tuple(path for path in self.discovered_files if path not in self.selected_paths),
        )
