"""Stage 2: the harness sends every expected block to the model, once and in order."""

from collections.abc import Iterator

from ...brain import assemble
from ...brain.models.agent import Agent
from ...core.filesystem.tree import join_path, list_ancestors
from ...core.markdown.block_kind import BlockKind
from ...core.markdown.blocks import Block, filter_content_blocks, normalize_whitespace, split_blocks
from ...core.secrets import redact_secrets
from ...exporters.memory import list_memory_files
from ...harnesses.proof_recipe import ProofRecipe
from ...harnesses.registry import get_title
from ...harnesses.repository import Repository
from ...harnesses.spec import HarnessSpec, LoadedFile
from ..harness_runner import HarnessRunner
from ..results import ProofFailedError
from ..worker import RunResult

# Created in the copy if the repository has no package.
_FALLBACK_SUBDIRECTORY = "samebrain-proof"
_OUTPUT_TAIL_LENGTH = 300
_MAX_QUOTE_LENGTH = 60


def list_start_directories(repository: Repository) -> list[str]:
    """Return the root and one subdirectory, which is the first package if there is one."""
    packages = [directory for directory in repository.scopes if directory]
    return ["", packages[0] if packages else _FALLBACK_SUBDIRECTORY]


def iter_searchable_blocks(text: str, harness: HarnessSpec) -> Iterator[Block]:
    """Yield the blocks of `text` that `harness` sends unchanged."""
    for block in filter_content_blocks(split_blocks(harness.remove_hidden_text(text)).blocks):
        if block.kind == BlockKind.REGION:
            _start_marker, _, region_content = block.text.partition("\n")
            yield from iter_searchable_blocks(region_content, harness)
        elif block.kind != BlockKind.COMMENT and not harness.is_text_rewritten(block.text):
            yield block


def format_output_tail(result: RunResult, length: int) -> str:
    """Return the last `length` characters of the program's output, on one line and with secrets redacted."""
    return redact_secrets(normalize_whitespace(result.output))[-length:]


def require_request(result: RunResult, harness: str) -> None:
    """Raise `ProofFailedError` if the mock model received no request from `harness`."""
    if result.requests:
        return
    outcome = "exceeded the time limit" if result.exit_status is None else f"exited with {result.exit_status}"
    message = f"{get_title(harness)} {outcome} and sent no request. {format_output_tail(result, _OUTPUT_TAIL_LENGTH)}"
    raise ProofFailedError(message.strip())


def check_load(runner: HarnessRunner, agent: Agent | None) -> Iterator[str]:
    """Start the harness in the root and in a subdirectory, and compare its first request with the brain."""
    repository = runner.copy.source
    recipe = runner.recipe
    title = get_title(runner.harness)
    for start_directory in list_start_directories(repository):
        is_project_subdirectory = bool(start_directory) and not repository.workspace.is_home
        ignore_agent_adapter = is_project_subdirectory and not recipe.finds_agents_from_subdirectory
        if agent and ignore_agent_adapter:
            yield (
                f"{title} finds a project's agents only in the root, "
                "so in a subdirectory it was started with the command line of `samebrain run`"
            )
        if is_project_subdirectory and not recipe.reads_parent_directories:
            yield f"{title} reads only the directory that it starts in"
        result = runner.run(agent, start_directory, ignore_agent_adapter=ignore_agent_adapter)
        require_request(result, runner.harness)
        yield from _check_request(runner, agent, start_directory, normalize_whitespace(result.requests[0]))


def _check_request(runner: HarnessRunner, agent: Agent | None, start_directory: str, request: str) -> Iterator[str]:
    repository = runner.copy.source
    paths = _list_shared_paths(runner, start_directory) + _list_agent_paths(runner, agent)
    loaded_files = repository.load_instructions(runner.spec, start_directory)
    if runner.recipe.loads_copy_and_source:
        yield from _describe_loaded_copies(runner, loaded_files)
    source_text = _join_source_texts(runner, agent, paths, loaded_files)
    for path in paths:
        blocks = list(iter_searchable_blocks(repository.tree.read_text_or_empty(path), runner.spec))
        problem = _find_missing_blocks(request, blocks, runner.recipe)
        if problem is None:
            problem = _find_misplaced_block(request, blocks, source_text)
        if problem is not None:
            location = "a subdirectory" if start_directory else "the root"
            raise ProofFailedError(f"started in {location}, {repository.format_path(path)} {problem}")


def _list_shared_paths(runner: HarnessRunner, start_directory: str) -> list[str]:
    """Return the instruction and memory files that the harness must send when it starts in `start_directory`."""
    repository = runner.copy.source
    directories = list_ancestors(start_directory) if runner.recipe.reads_parent_directories else [start_directory]
    paths = []
    if runner.spec.user_files or not repository.workspace.is_home:
        for directory in directories:
            scope = repository.scopes.get(directory)
            if scope is not None:
                paths.append(scope.instructions_path)
                paths += scope.list_only_files(repository.tree, repository.workspace, runner.harness)
    has_memory_adapter = any(
        record.harness == runner.harness and record.is_memory for record in repository.lock.assets.values()
    )
    if has_memory_adapter and runner.recipe.sends_shared_memory and not start_directory:
        paths += list_memory_files(repository)
    return paths


def _list_agent_paths(runner: HarnessRunner, agent: Agent | None) -> list[str]:
    if agent is None:
        return []
    repository = runner.copy.source
    paths = list(agent.list_persona_files(repository.tree, repository.workspace))
    if not runner.uses_native_profile(agent):
        paths.append(join_path(agent.directory, assemble.BRIEF_FILE))
    return paths


def _describe_loaded_copies(runner: HarnessRunner, loaded_files: list[LoadedFile]) -> Iterator[str]:
    lock = runner.copy.source.lock
    for loaded_file in loaded_files:
        adapter = lock.adapters.get(loaded_file.path)
        if adapter is not None and lock.instructions_path in adapter.copies:
            yield f"{get_title(runner.harness)} also reads the copy in {adapter.path}, so it gets the text twice"


def _join_source_texts(
    runner: HarnessRunner, agent: Agent | None, expected_paths: list[str], loaded_files: list[LoadedFile]
) -> str:
    """Return a text that contains each block as often as a request may.

    A block that one of the user's other files repeats may be sent again.
    """
    repository = runner.copy.source
    expected_texts = [repository.tree.read_text_or_empty(path) for path in expected_paths]
    if runner.recipe.loads_copy_and_source:
        loaded_texts = [loaded_file.text for loaded_file in loaded_files]
        texts = expected_texts + loaded_texts if agent else loaded_texts
    else:
        managed_paths = {*repository.lock.adapters, *expected_paths}
        texts = expected_texts + [
            loaded_file.text
            for loaded_file in loaded_files
            if loaded_file.path not in managed_paths and loaded_file.real_path not in managed_paths
        ]
    return normalize_whitespace(" ".join(texts))


def _find_missing_blocks(request: str, blocks: list[Block], recipe: ProofRecipe) -> str | None:
    """Describe the `blocks` that `request` lacks, or return None if it has them all."""
    missing = [block for block in blocks if normalize_whitespace(block.text) not in request]
    if not missing:
        return None
    if recipe.rejection_marker and recipe.rejection_marker in request:
        cause = "is blocked by the scanner"
    elif recipe.truncation_marker and recipe.truncation_marker in request:
        cause = "is truncated"
    elif missing == blocks:
        cause = "is missing"
    elif missing == blocks[-len(missing) :]:
        cause = "is truncated"
    else:
        cause = "is incomplete"
    return f"{cause}: {len(missing)} of {len(blocks)} blocks were not sent, starting with {_quote_block(missing[0])}"


def _find_misplaced_block(request: str, blocks: list[Block], source_text: str) -> str | None:
    """Describe the first of `blocks` that `request` has too often or out of order, or return None."""
    offset = 0
    for block in blocks:
        # A short block can occur in the request by coincidence.
        if not block.is_long:
            continue
        block_text = normalize_whitespace(block.text)
        sent_count = request.count(block_text)
        if sent_count > max(source_text.count(block_text), 1):
            return f"is duplicated: {_quote_block(block)} was sent {sent_count} times"
        offset = request.find(block_text, offset)
        if offset < 0:
            return f"is out of order at {_quote_block(block)}"
    return None


def _quote_block(block: Block) -> str:
    return f'"{redact_secrets(normalize_whitespace(block.text))[:_MAX_QUOTE_LENGTH]}"'
