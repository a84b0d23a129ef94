"""The codecs of one harness. Each is created, and its plugin imported, on first use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from ...brain.models.asset_kind import AssetKind
from ...core.formats.mappings import KeyPath
from ..plugin_loader import load_plugin_object
from ..repository import Repository, SearchPaths
from .agents import AgentCodec
from .base import Codec
from .commands import CommandCodec
from .generated import GeneratedFileCodec, ListItemCodec, SettingCodec
from .instruction_rules import InstructionRuleCodec
from .launch import LaunchCommand, LaunchRequest
from .permissions import PermissionCodec
from .servers import ServerCodec
from .skills import SkillCodec
from .tool_names import ToolNames

CodecT = TypeVar("CodecT", bound=Codec)

# The kinds that `Codec.list_locations` discovers, in import order.
_DISCOVERED_KINDS = (AssetKind.SKILL, AssetKind.COMMAND, AssetKind.AGENT, AssetKind.SERVER, AssetKind.RULE)


class CodecSpec(NamedTuple):
    """A codec's class or a plugin reference to it, and the values of its attributes."""

    codec_class: type[Codec] | str
    options: Mapping[str, Any]


class Setting(NamedTuple):
    """The key of a setting, the files that can hold it, and the value to write if that is a constant."""

    files: SearchPaths
    key: KeyPath
    value: Any = None


@dataclass(frozen=True)
class HarnessCodecs:
    """The `[assets]` table of a descriptor. A codec property is None if the harness lacks that kind of asset."""

    harness: str
    codec_specs: Mapping[AssetKind, CodecSpec]
    tools: ToolNames
    build_launch_command: Callable[[LaunchRequest], LaunchCommand] | None = None  # None if `run` cannot start it
    extension_paths: SearchPaths = SearchPaths()  # hooks and plugins, each as PATH or FILE#KEY
    settings_files: SearchPaths = SearchPaths()  # settings that a proof copies, besides those with permissions
    initial_settings: dict[str, Any] = field(default_factory=dict)  # the content of a new settings file
    memory_list: Setting | None = None  # a list of additional files that it loads
    memory_off: Setting | None = None  # disables its own memory
    memory_directory: Setting | None = None  # relocates its own memory
    memory_rule_directories: SearchPaths = SearchPaths()  # for a generated rule that imports the memory
    memory_joined_files: tuple[str, ...] = ()  # names for one file that joins the instructions and the memory
    _codecs: dict[AssetKind, Codec] = field(default_factory=dict, init=False, compare=False)

    @property
    def skills(self) -> SkillCodec | None:
        return self.find_codec(SkillCodec)

    @property
    def commands(self) -> CommandCodec | None:
        return self.find_codec(CommandCodec)

    @property
    def agents(self) -> AgentCodec | None:
        return self.find_codec(AgentCodec)

    @property
    def servers(self) -> ServerCodec | None:
        return self.find_codec(ServerCodec)

    @property
    def permissions(self) -> PermissionCodec | None:
        return self.find_codec(PermissionCodec)

    @property
    def instruction_rules(self) -> InstructionRuleCodec | None:
        return self.find_codec(InstructionRuleCodec)

    def get_codec(self, kind: AssetKind) -> Codec | None:
        """Return the codec for `kind`, or None if the harness has none."""
        if kind == AssetKind.SETTING:
            return SettingCodec(self.harness, self.initial_settings)
        if kind == AssetKind.LIST_ITEM:
            return ListItemCodec(self.harness, self.initial_settings)
        if kind == AssetKind.GENERATED:
            return GeneratedFileCodec(self.harness)
        if kind in self.codec_specs and kind not in self._codecs:
            self._codecs[kind] = self._create_codec(self.codec_specs[kind])
        return self._codecs.get(kind)

    def find_codec(self, codec_class: type[CodecT]) -> CodecT | None:
        """Return the codec that is an instance of `codec_class`, or None."""
        codec = self.get_codec(codec_class.kind)
        return codec if isinstance(codec, codec_class) else None

    def require_codec(self, codec_class: type[CodecT]) -> CodecT:
        """Like `find_codec`, for a plugin whose descriptor declares the codec."""
        codec = self.find_codec(codec_class)
        if codec is None:
            raise LookupError(f"the descriptor of {self.harness} declares no {codec_class.__name__}")
        return codec

    def has_assets(self, repository: Repository, kind: AssetKind | None = None) -> bool:
        """Return whether a search path for `kind`, or for any kind, exists. This imports no plugin."""
        for spec_kind, spec in self.codec_specs.items():
            if kind not in (None, spec_kind):
                continue
            for key in ("directories", "files"):
                paths = repository.resolve_search_paths(self.harness, spec.options.get(key, SearchPaths()))
                if any(map(repository.tree.exists, paths)):
                    return True
        return False

    def list_asset_codecs(self) -> list[Codec]:
        """Return the codecs for skills, commands, agents, servers and instruction rules."""
        return [codec for codec in map(self.get_codec, _DISCOVERED_KINDS) if codec]

    def list_present_codecs(self, repository: Repository) -> list[Codec]:
        """Return those of `list_asset_codecs` that have a search path in `repository`, and import only those."""
        kinds = [kind for kind in _DISCOVERED_KINDS if self.has_assets(repository, kind)]
        return [codec for codec in map(self.get_codec, kinds) if codec]

    def _create_codec(self, spec: CodecSpec) -> Codec:
        codec_class = load_plugin_object(spec.codec_class) if isinstance(spec.codec_class, str) else spec.codec_class
        codec = codec_class(self.harness)
        attributes = {"tools": self.tools, "initial_settings": self.initial_settings, **spec.options}
        for name, value in attributes.items():
            setattr(codec, name, value)
        return codec
