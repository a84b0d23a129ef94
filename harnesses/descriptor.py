"""Parses a TOML descriptor into a `HarnessSpec`. docs/harnesses.md documents the keys."""

from collections.abc import Callable
from typing import Any

from ..brain.adapter_record import AdapterRecord
from .adapter_strategies import AdapterLayout, AdapterStrategy, choose_no_adapters
from .capabilities import (
    ContentFilter,
    DirectoryVariable,
    ImportScanner,
    MemoryLimit,
    MemoryLocations,
    MemorySection,
    MemorySpec,
    RuleActivation,
    SizeLimit,
    SizeUnit,
)
from .descriptor_table import DescriptorTable
from .loader import DeduplicationKey, Loader, LoadStep, SearchOrder, SymlinkPolicy
from .spec import HarnessSpec, LayoutContext

DEFAULT_ORDER = 1000


def parse_descriptor(name: str, values: dict[str, Any]) -> HarnessSpec:
    """Return the spec of the harness `name` from its parsed TOML. Raises `DescriptorError` if `values` is invalid."""
    root = DescriptorTable(values, f"{name}.toml")
    spec = _build_spec(name, root)
    root.reject_unknown_keys()
    return spec


def _build_spec(name: str, root: DescriptorTable) -> HarnessSpec:
    title = root.get_required("title", str)
    project = root.get_table("project")
    user = root.get_table("user")
    text = root.get_table("text")
    memory = root.get_table("memory")
    size_limit = _parse_size_limit(root.get_table("size_limit"))
    project_loader = _parse_loader(name, project, size_limit)
    user_loader = _parse_loader(name, user, size_limit)
    user_strategy = _parse_adapter_strategy(name, title, user)
    memory_heading = memory.get_optional("section_heading", str)
    return HarnessSpec(
        name=name,
        title=title,
        order=root.get_value("order", DEFAULT_ORDER),
        version=root.get_optional("version", str),
        detection_paths=root.get_strings("detection_paths"),
        heading_words=root.get_strings("heading_words"),
        reads_instructions=bool(project),
        reads_files_of=root.get_strings("reads_files_of"),
        files=project.get_strings("files"),
        main_file=project.get_optional("main_file", str),
        ambiguous_files=project.get_strings("ambiguous_files"),
        alias_files=project.get_strings("alias_files"),
        override_file=project.get_optional("override_file", str),
        private_file=project.get_optional("private_file", str),
        local_file=project.get_optional("local_file", str),
        rule_directory=project.get_optional("rule_directory", str),
        rule_activations=project.get_enums("rule_activations", RuleActivation) or frozenset([RuleActivation.ALWAYS]),
        loads_single_file=_loads_single_file(project_loader),
        requires_root_imports=project.get_value("requires_root_imports", False),
        load_project_files=project.get_function("load_files") or project_loader.load_project_files,
        choose_adapters=_parse_adapter_strategy(name, title, project) or choose_no_adapters,
        render_support_files=project.get_function("render_support_files"),
        user_directory=user.get_value("directory", f".{name}"),
        directory_variable=_parse_directory_variable(user.get_table("variable")),
        user_files=user.get_strings("files"),
        user_rule_directory=user.get_value("rule_directory", "rules"),
        has_user_adapter=user_strategy is not None,
        load_user_files=user.get_function("load_files") or user_loader.load_user_files,
        choose_user_adapters=user_strategy or choose_no_adapters,
        size_limit=size_limit,
        content_filter=_parse_content_filter(root.get_table("content_filter")),
        import_scanner=_parse_import_scanner(root.get_table("import_scanner")),
        remove_hidden_text=text.get_function("remove_hidden_text") or _keep_text,
        remove_support_text=text.get_function("remove_support_text") or _keep_text,
        is_text_rewritten=text.get_function("is_rewritten") or _is_never_rewritten,
        memory=_parse_memory(memory),
        memory_limit=_parse_memory_limit(memory.get_table("limit")),
        memory_section=MemorySection(memory_heading) if memory_heading else None,
        profiles_reference=root.get_optional("profiles", str),
        assets=root.get_value("assets", {}),
    )


def _keep_text(text: str) -> str:
    return text


def _is_never_rewritten(text: str) -> bool:
    return False


def _parse_loader(name: str, table: DescriptorTable, size_limit: SizeLimit | None) -> Loader:
    return Loader(
        harness=name,
        steps=tuple(_parse_load_step(step) for step in table.get_tables("load")),
        ancestors_need_git=table.get_value("ancestors_need_git", False),
        skips_git_ignored=table.get_value("skips_git_ignored", False),
        symlinks=table.get_enum("symlinks", SymlinkPolicy) or SymlinkPolicy.FOLLOW,
        deduplicate=table.get_enum("deduplicate", DeduplicationKey),
        transform_file=table.get_function("transform_file"),
        size_limit=size_limit,
    )


def _parse_load_step(table: DescriptorTable) -> LoadStep:
    step = LoadStep(
        files=table.get_string_groups("files"),
        search=table.get_enum("search", SearchOrder) or SearchOrder.ROOT,
        first_match=table.get_value("first_match", False),
        is_fallback=table.get_value("is_fallback", False),
        names_setting=table.get_strings("names_setting"),
        rule_directories=table.get_strings("rule_directories"),
        rule_pattern=table.get_value("rule_pattern", "*.md"),
        is_recursive=table.get_value("is_recursive", False),
        required_text=table.get_optional("required_text", str),
        start_activations=table.get_enums("start_activations", RuleActivation) or None,
        list_files=table.get_function("list_files"),
    )
    if step.names_setting and not step.files:
        raise table.create_error("names_setting", "requires `files`")
    return step


def _loads_single_file(loader: Loader) -> bool:
    if not loader.steps:
        return False
    return all(step.first_match for step in loader.steps) and all(step.is_fallback for step in loader.steps[1:])


def _parse_adapter_strategy(
    name: str, title: str, parent: DescriptorTable
) -> Callable[[LayoutContext], list[AdapterRecord]] | None:
    function = parent.get_function("choose_adapters")
    table = parent.get_table("adapter")
    if not table:
        return function
    if function:
        raise parent.create_error("adapter", "cannot be combined with `choose_adapters`")
    strategy = table.get_enum("strategy", AdapterStrategy) or AdapterStrategy.REFERENCE
    default_reasons = {
        AdapterStrategy.ONLY_FILES: "it carries the text for this tool alone",
        AdapterStrategy.REFERENCE: f"{title} follows links",
        AdapterStrategy.COPY: f"{title} does not follow links",
    }
    layout = AdapterLayout(
        harness=table.get_value("harness", name),
        strategy=strategy,
        path=table.get_required("path", str),
        preferred_path=table.get_optional("preferred_path", str),
        reason=table.get_value("reason", default_reasons[strategy]),
    )
    return layout.choose_adapters


def _parse_directory_variable(table: DescriptorTable) -> DirectoryVariable | None:
    if not table:
        return None
    return DirectoryVariable(table.get_required("name", str), table.get_optional("subdirectory", str))


def _parse_size_limit(table: DescriptorTable) -> SizeLimit | None:
    if not table:
        return None
    return SizeLimit(
        default=table.get_required("default", int),
        unit=table.get_enum("unit", SizeUnit) or SizeUnit.BYTES,
        is_cumulative=table.get_value("is_cumulative", False),
        description=table.get_required("description", str),
        config_path=table.get_optional("config_path", str),
        config_key=table.get_optional("config_key", str),
        head_fraction=table.get_value("head_fraction", 1.0),
        tail_fraction=table.get_value("tail_fraction", 0.0),
    )


def _parse_content_filter(table: DescriptorTable) -> ContentFilter | None:
    if not table:
        return None
    return ContentFilter(
        scan=table.get_required_function("scan"),
        scan_memory=table.get_required_function("scan_memory"),
        filter_text=table.get_required_function("filter_text"),
    )


def _parse_import_scanner(table: DescriptorTable) -> ImportScanner | None:
    if not table:
        return None
    return ImportScanner(table.get_required_function("find_imports"), table.get_required_function("find_code_spans"))


def _parse_memory(table: DescriptorTable) -> MemorySpec:
    return MemorySpec(
        project=_parse_memory_locations(table.get_table("project")),
        user=_parse_memory_locations(table.get_table("user")),
        suffix=table.get_value("suffix", ".md"),
        is_editable=table.get_value("is_editable", False),
        follows_symlinks=table.get_value("follows_symlinks", False),
        skips_block_quotes=table.get_value("skips_block_quotes", False),
        read_facts=table.get_function("read_facts"),
    )


def _parse_memory_locations(table: DescriptorTable) -> MemoryLocations:
    return MemoryLocations(
        files=table.get_strings("files"),
        directories=table.get_strings("directories"),
        agent_directories=table.get_strings("agent_directories"),
        find_sources=table.get_function("find_sources"),
    )


def _parse_memory_limit(table: DescriptorTable) -> MemoryLimit | None:
    if not table:
        return None
    return MemoryLimit(table.get_required("line_count", int), table.get_required("character_count", int))
