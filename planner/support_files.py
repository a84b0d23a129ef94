"""Updates the parts of the brain that samebrain generates for the adapters to refer to."""

from ..brain.models.agent import ASSEMBLE_SCRIPT, find_agent_directories, read_assemble_script
from ..core.text import normalize_newlines
from ..exporters.layout import create_layout_context, list_layout_harnesses
from ..exporters.memory import MEMORY_POINTER, add_memory_pointer
from ..harnesses.spec import HarnessSpec, LayoutContext
from ..importers.builder import PlanBuilder


def update_memory_pointer(builder: PlanBuilder) -> None:
    """Keep the block in the shared instructions current, for the harnesses that can only be told where memory is."""
    path = builder.lock.instructions_path
    if not path or not builder.overlay.is_file(path):
        return
    text = builder.overlay.read_text(path)
    new_text = add_memory_pointer(builder.get_repository(), text)
    if new_text != text:
        builder.allow_removal(*MEMORY_POINTER.findall(text))
        builder.write_brain_file(path, new_text)


def update_layout_support_files(builder: PlanBuilder) -> None:
    """Write the brain files that a harness's layout needs, such as the imports that Claude Code would lose."""
    repository = builder.get_repository()
    harnesses = [harness for harness in list_layout_harnesses(repository) if harness.render_support_files]
    for scope in repository.scopes.values():
        for harness in harnesses:
            _write_support_files(builder, harness, create_layout_context(repository, scope))


def update_assemble_script(builder: PlanBuilder) -> None:
    """Write what lets a clone rebuild an agent without samebrain, and keep the agents' notes out of git."""
    workspace = builder.workspace
    script_path = workspace.get_brain_path(ASSEMBLE_SCRIPT)
    if normalize_newlines(builder.overlay.read_text_or_empty(script_path)) != read_assemble_script():
        builder.write_brain_file(script_path, read_assemble_script())
    has_daily_log = builder.config.daily_log or bool(find_agent_directories(builder.overlay, workspace))
    if has_daily_log and not workspace.is_home:
        builder.append_lines(workspace.get_brain_path(".gitignore"), ["/private/"])


def _write_support_files(builder: PlanBuilder, harness: HarnessSpec, context: LayoutContext) -> None:
    files = harness.render_support_files(context) if harness.render_support_files else {}
    for path, text in files.items():
        builder.allow_replacement(path, text)
        if text:
            builder.write_brain_file(path, text)
        else:
            builder.overlay.remove_path(path, prune_to=builder.workspace.brain)
