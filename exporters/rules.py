"""Chooses the adapters for rules in the harnesses that read a directory of plain Markdown rules."""

from ..brain.adapter_record import AdapterRecord
from ..brain.models.asset_kind import AssetKind
from ..core.filesystem.tree import get_parent, is_within, join_path
from ..core.markdown.references import find_imported_files
from ..harnesses.registry import get_rule_directory
from ..harnesses.spec import HarnessSpec, LayoutContext, list_markdown_files


def choose_rule_adapters(
    context: LayoutContext, harnesses: list[HarnessSpec], recorded: list[AdapterRecord]
) -> list[AdapterRecord]:
    """A rule keeps its `recorded` locations. One that has none goes to the first harness with a rule directory."""
    readers = [harness for harness in harnesses if harness.rule_directory]
    if not readers:
        return []
    reader_names = {harness.name for harness in readers}
    rule_records = [record for record in recorded if record.kind == AssetKind.RULE and record.harness in reader_names]
    records = []
    for brain_directory in context.scope.list_brain_directories(context.tree, context.workspace):
        rule_directory = join_path(brain_directory, "rules")
        for rule_path in list_markdown_files(context.tree, rule_directory):
            locations = [(record.path, record.harness) for record in rule_records if record.sources == (rule_path,)]
            if not locations and readers[0].supports_rule(context.tree.read_text_or_empty(rule_path)):
                directory = get_rule_directory(
                    readers[0], context.workspace, context.harness_directories, context.scope.directory
                )
                locations = [(directory + rule_path.removeprefix(rule_directory), readers[0].name)]
            records += [_create_rule_adapter(context, path, harness, rule_path) for path, harness in locations]
    return records


def _has_imports(context: LayoutContext, adapter_path: str, rule_path: str) -> bool:
    text = context.tree.read_text_or_empty(rule_path)
    return bool(find_imported_files(context.tree, text, get_parent(adapter_path)))


def _create_rule_adapter(context: LayoutContext, path: str, harness: str, rule_path: str) -> AdapterRecord:
    if context.workspace.is_home and not _has_imports(context, path, rule_path):
        record = context.create_reference(path, harness, (rule_path,), "a linked user-level rule loads everywhere")
    else:
        reason = "a linked rule is dropped when the tool starts in a subdirectory"
        record = context.create_adapter(path, harness, reason, copies=(rule_path,))
    return record._replace(
        kind=AssetKind.RULE, is_git_ignored=is_within(rule_path, context.workspace.private_directory)
    )
