"""Reading Open Agent Profile documents, validating them with the reference package, and resolving `extends`."""

import json
import re
from typing import Any

from ..brain.models.agent import PERSONA_FILE, find_agent_directories, read_agent
from ..brain.models.permission_merge import intersect_permissions
from ..core.errors import FileReadError
from ..core.filesystem.tree import Tree, get_parent, join_path
from ..core.formats.front_matter import find_front_matter
from ..core.formats.mappings import deep_merge, filter_mappings, get_mapping, get_nested, set_nested
from ..core.formats.parsing import parse_json, parse_yaml
from ..core.secrets import redact_secrets
from ..core.text import normalize_text
from .repository import Repository

SUFFIX = re.compile(r"\.(?:agent|delta)\.(?:ya?ml|json|md)$", re.IGNORECASE)
INSTRUCTIONS_KEY = ("spec", "role", "instructions")
PROFILE_KIND = "AgentProfile"
_VERSION_KEY = re.compile(r"""(?m)(?:^\ufeff?|[{,]\s*)\s*["']?oap["']?\s*:""")
_UNINHERITED_METADATA = ("name", "id", "revision", "display_name")
_MAX_INHERITANCE_DEPTH = 8
_MAX_REPORTED_ERRORS = 3
_MAX_ERROR_LENGTH = 240
_ERROR_EXCERPT_LENGTH = 100  # the characters kept at each end of a truncated error

Document = dict[str, Any]


def is_profile(tree: Tree, path: str) -> bool:
    """Return whether `path` has the key `oap`. Copilot, Buzz and Goose use the same file suffixes."""
    return _VERSION_KEY.search(tree.read_text_or_empty(path)) is not None


def read_document(tree: Tree, path: str) -> Document:
    """Read a YAML, JSON or Markdown document. A Markdown body becomes `spec.role.instructions`."""
    text = normalize_text(tree.read_text(path))
    if not path.lower().endswith(".md"):
        return _parse_mapping(text, path)
    front_matter = find_front_matter(text)
    if front_matter is None:
        raise FileReadError(path, "has no front matter, which a Markdown profile needs")
    document = _parse_mapping(front_matter.header, path)
    if get_nested(document, *INSTRUCTIONS_KEY) is not None:
        message = "spec.role.instructions: is both in the front matter and the body; keep only the body"
        raise FileReadError(path, message)
    body = text[front_matter.body_offset :].lstrip("\n").rstrip()
    return set_nested(document, INSTRUCTIONS_KEY, body + "\n" if body else None)


def find_validation_errors(document: Document) -> list[str]:
    """Return the reference package's errors for `document`, with secrets in quoted values redacted."""
    import tempfile
    from pathlib import Path

    from oap.validate import load_schema, validate_file

    # The package validates only files.
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "document.json")
        profile_schema = load_schema("agent-profile.schema.json")
        delta_schema = load_schema("agent-state-delta.schema.json")
        try:
            path.write_text(json.dumps(document, allow_nan=False), encoding="utf-8")
            errors = validate_file(path, profile_schema, delta_schema).errors
        except (AttributeError, TypeError, ValueError):
            return ["spec: a field has the wrong type, such as a list or null where keys and values belong"]
    # The package has no error codes. Its errors about literal secrets omit the value, which the others would quote.
    if literal_errors := [error for error in errors if "literal" in error]:
        return literal_errors
    return [_shorten_error(redact_secrets(error)) for error in errors]


def validate_document(document: Document, path: str, kind: str) -> None:
    """Raise `FileReadError` unless `document` is a valid OAP document of `kind`."""
    errors = find_validation_errors(document)
    if not errors and document.get("kind") != kind:
        errors = [f"kind: should be {kind}"]
    if errors:
        raise FileReadError(path, "is not a valid OAP document: " + "; ".join(errors[:_MAX_REPORTED_ERRORS]))


def resolve_extends(
    repository: Repository, path: str, document: Document, descendants: tuple[str, ...] = ()
) -> Document:
    """Merge the bases into `document`, which the profiles named in `descendants` extend.

    The standard does not say whether a profile may widen the permissions of its base. Here it cannot.
    """
    references = filter_mappings(document.get("extends"))
    if not references:
        return document
    descendants = (*descendants, str(get_nested(document, "metadata", "name")))
    spec = get_mapping(document, "spec")
    metadata = get_mapping(document, "metadata")
    for reference in reversed(references):
        base = _load_base(repository, path, reference, descendants)
        base_spec = get_mapping(base, "spec")
        spec = intersect_permissions(deep_merge(base_spec, spec), base_spec)
        inherited_metadata = {
            key: value for key, value in get_mapping(base, "metadata").items() if key not in _UNINHERITED_METADATA
        }
        metadata = deep_merge(inherited_metadata, metadata)
    return {key: value for key, value in document.items() if key != "extends"} | {"metadata": metadata, "spec": spec}


def _parse_mapping(text: str, path: str) -> Document:
    document = parse_json(text, path) if path.lower().endswith(".json") else _parse_yaml_1_2(text, path)
    if not isinstance(document, dict):
        raise FileReadError(path, "should hold keys and values; correct it")
    return document


def _parse_yaml_1_2(text: str, path: str) -> Any:
    """Parse YAML 1.2, in which `off` is a string."""
    from oap.validate import yaml_load

    parse_yaml(text, path)  # enforces the size limits, and reports syntax errors
    _reject_duplicate_keys(text, path)
    return yaml_load(text)


def _reject_duplicate_keys(text: str, path: str) -> None:
    """A duplicate key could override a denial."""
    import yaml

    pending_nodes = [yaml.compose(text)]
    while pending_nodes:
        node = pending_nodes.pop()
        if isinstance(node, yaml.SequenceNode):
            pending_nodes += node.value
        elif isinstance(node, yaml.MappingNode):
            keys = set()
            for key_node, value_node in node.value:
                key = str(key_node.value)
                if key in keys:
                    raise FileReadError(path, f"has the key {key} twice; remove one", key_node.start_mark.line + 1)
                keys.add(key)
                pending_nodes.append(value_node)


def _shorten_error(error: str) -> str:
    if len(error) < _MAX_ERROR_LENGTH:
        return error
    return f"{error[:_ERROR_EXCERPT_LENGTH]} … {error[-_ERROR_EXCERPT_LENGTH:]}"


def _load_base(repository: Repository, path: str, reference: dict[str, Any], descendants: tuple[str, ...]) -> Document:
    """Load the base that `reference` names from the directory of `path`, or from the brain. A `uri` is ignored."""
    name = str(reference.get("name"))
    if name in descendants or len(descendants) > _MAX_INHERITANCE_DEPTH:
        chain = " > ".join([*descendants, name])
        raise FileReadError(path, f"extends: {chain} is a cycle, or deeper than {_MAX_INHERITANCE_DEPTH}")
    if base_path := _find_sibling_profile(repository.tree, path, name):
        base = read_document(repository.tree, base_path)
        validate_document(base, base_path, PROFILE_KIND)
        if reference.get("digest") and not _has_digest(base, reference["digest"]):
            raise FileReadError(path, f"extends: {name} does not have the pinned digest")
        base = resolve_extends(repository, base_path, base, descendants)
    else:
        base = _read_brain_profile(repository, name)
    if base is None:
        raise FileReadError(path, f"extends: the base {name} is neither beside this file nor in the brain")
    revision = get_mapping(base, "metadata").get("revision", 1)
    expected_revision = reference.get("revision")
    if expected_revision not in (None, revision):
        raise FileReadError(path, f"extends: asks for revision {expected_revision} of {name}, which is at {revision}")
    return base


def _find_sibling_profile(tree: Tree, path: str, name: str) -> str | None:
    """Return the profile `name` in the directory of `path`. A symlink to another directory is skipped."""
    directory = get_parent(path)
    for file_name in tree.list_directory(directory):
        if file_name == name or SUFFIX.sub("", file_name) != name:
            continue
        sibling_path = join_path(directory, file_name)
        if get_parent(tree.resolve_path(sibling_path)) == tree.resolve_path(directory):
            return sibling_path
    return None


def _read_brain_profile(repository: Repository, name: str) -> Document | None:
    tree = repository.tree
    directory = find_agent_directories(tree, repository.workspace).get(name)
    if directory is None:
        return None
    config = read_agent(tree, repository.workspace, directory).config
    return set_nested(config, INSTRUCTIONS_KEY, tree.read_text_or_empty(join_path(directory, PERSONA_FILE)))


def _has_digest(document: Document, digest: object) -> bool:
    from oap.validate import profile_digest, spec_digest

    return digest in (profile_digest(document), spec_digest(document))
