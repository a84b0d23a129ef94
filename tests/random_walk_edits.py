"""The random walk's actions that do not run samebrain: file edits and git commands."""

import json
import os
import re
import shutil

from random_walk_state import MARKER_PATTERN, OPTIONAL_HARNESSES, find_markers, has_brain_path, is_within

ASSET_NAMES = ("alpha", "beta", "local-one")
ASSET_KINDS = ("instructions", "instructions", "skill", "agent", "rule", "command", "server", "permission")
IGNORE_PATTERNS = (".claude/", ".gemini/", ".mcp.json", "GEMINI.md", "CLAUDE.md", "pkg/CLAUDE.md", ".codex/")
INSTRUCTION_PATHS = (
    "CLAUDE.md",
    "AGENTS.md",
    "GEMINI.md",
    ".claude/CLAUDE.md",
    "CLAUDE.local.md",
    "pkg/CLAUDE.md",
    "pkg/AGENTS.md",
    ".github/copilot-instructions.md",
)
GENERATED_NAMES = ("adapters.lock", "assemble.py", "brain.toml", ".gitignore", "brief.generated.md")
BRAIN_ASSET_PATTERNS = ("skills/*", "agents/*", "rules/*", "commands/*", "only/*", "mcp.yaml", "permissions.yaml")


def create_project(state):
    state.sandbox.run_git("init", "-q", "-b", "main", "--template=")
    # Automatic maintenance would add a process to every commit.
    state.sandbox.append_text(".git/config", "[maintenance]\n\tauto = false\n")
    patterns = ["*local*", *state.rng.sample(IGNORE_PATTERNS, state.rng.choice((0, 0, 1, 2)))]
    state.write_file(".gitignore", "\n".join(patterns) + "\n")
    state.write_file("AGENTS.md", "# App\n\n" + state.create_markdown("AGENTS.md"))


def read_markers(path):
    """Return the markers in the file `path`, or in every file under the directory `path`."""
    return find_markers("\n".join(file.read_text() for file in (path, *path.rglob("*")) if file.is_file()))


def read_json_for_edit(state, name):
    if not (state.sandbox / name).is_file():
        return {}
    text = state.sandbox.read_text(name)
    state.modified_markers |= find_markers(text)
    return json.loads(text)


def add_server(state):
    name = state.rng.choice((".mcp.json", ".gemini/settings.json", ".cursor/mcp.json"))
    marker = state.create_marker(state.is_ignored(name))
    settings = read_json_for_edit(state, name)
    settings.setdefault("mcpServers", {})[marker] = {"command": marker}
    state.write_file(name, json.dumps(settings, indent=2) + "\n")


def add_permission_rule(state):
    name = state.rng.choice((".claude/settings.json", ".claude/settings.local.json"))
    marker = state.create_marker(state.is_ignored(name))
    decision = state.rng.choice(("deny", "ask", "allow"))
    settings = read_json_for_edit(state, name)
    settings.setdefault("permissions", {}).setdefault(decision, []).append(f"Bash({marker} *)")
    state.write_file(name, json.dumps(settings, indent=2) + "\n")


def choose_markdown_asset(rng, kind):
    """Return the path and the front matter of a new asset of `kind`."""
    asset_name = rng.choice(ASSET_NAMES)
    front_matter = f"---\nname: {asset_name}\ndescription: About {asset_name}.\n---\n"
    if kind == "skill":
        return f"{rng.choice(('.claude', '.agents', '.gemini'))}/skills/{asset_name}/SKILL.md", front_matter
    if kind == "agent":
        return f"{rng.choice(('.claude', '.gemini'))}/agents/{asset_name}.md", front_matter
    if kind == "rule":
        return f".claude/rules/{asset_name}.md", rng.choice(("", "---\npaths: ['src/**']\n---\n"))
    if kind == "command":
        return f"{rng.choice(('.claude', '.opencode'))}/commands/{asset_name}.md", ""
    return rng.choice(INSTRUCTION_PATHS), ""


def add_asset(state):
    kind = state.rng.choice(ASSET_KINDS)
    if kind == "server":
        add_server(state)
    elif kind == "permission":
        add_permission_rule(state)
    else:
        name, front_matter = choose_markdown_asset(state.rng, kind)
        path = state.sandbox / name
        if not os.path.lexists(path) and not path.parent.is_symlink():
            state.write_file(name, front_matter + state.create_markdown(name))


def list_editable_files(state, in_brain):
    names = [name for name in state.take_snapshot() if os.path.basename(name) not in GENERATED_NAMES]
    return sorted(name for name in names if is_within(name, ".brain") == in_brain)


def edit_statement(rng, text, new_line):
    """Append, insert, reword or delete one statement. Return the operation, the new text and the removed markers."""
    lines = text.splitlines(keepends=True)
    indexes = [index for index, line in enumerate(lines) if MARKER_PATTERN.search(line)]
    operation = rng.choice(("append", "insert", "reword", "delete"))
    if operation == "append" or not indexes:
        return "append", f"{text}\n{new_line}", set()
    index = rng.choice(indexes)
    old_line = lines[index]
    lines[index] = {"insert": old_line + new_line, "reword": new_line, "delete": ""}[operation]
    return operation, "".join(lines), find_markers(old_line) - find_markers(lines[index])


def edit_markdown_file(state, in_brain, is_atomic):
    """Edit a random Markdown file. An atomic save replaces a symlink with a regular file."""
    names = [name for name in list_editable_files(state, in_brain) if name.endswith((".md", ".mdc"))]
    names = [name for name in names if (state.sandbox / name).is_file()]
    if not names:
        return
    name = state.rng.choice(names)
    path = state.sandbox / name
    old_text = path.read_text()
    if is_atomic:
        path.unlink()
    new_line = f"- {state.create_sentence(state.is_ignored(name))}\n"
    operation, new_text, removed_markers = edit_statement(state.rng, old_text, new_line)
    path.write_text(new_text)
    state.log(f"{'replace' if is_atomic else 'edit'} {name}: {operation} {sorted(removed_markers)} {new_text[:300]!r}")
    state.deleted_markers |= removed_markers
    if in_brain or ".brain" in path.resolve().parts:
        state.retract_markers(removed_markers)
    else:
        state.modified_markers |= find_markers(old_text)


def edit_brain(state):
    edit_markdown_file(state, in_brain=True, is_atomic=False)


def edit_adapter(state):
    edit_markdown_file(state, in_brain=False, is_atomic=False)


def replace_adapter(state):
    edit_markdown_file(state, in_brain=False, is_atomic=True)


def replace_skill_symlink(state):
    """Replace a skill's symlink with a copy that has one more file, as a skill installer's update does."""
    paths = sorted(path for path in state.sandbox.root.glob(".*/skills/*") if path.is_symlink() and path.is_dir())
    if not paths:
        return
    path = state.rng.choice(paths)
    target = path.resolve()
    path.unlink()
    shutil.copytree(target, path)
    state.modified_markers |= read_markers(path)
    name = f"{path.relative_to(state.sandbox.root)}/notes-{state.step_index}.md"
    state.write_file(name, state.create_markdown(name))


def delete_adapter(state):
    names = list_editable_files(state, in_brain=False)
    if not names:
        return
    name = state.rng.choice(names)
    path = state.sandbox / name
    if not path.is_symlink():
        state.deleted_markers |= read_markers(path)
    state.log(f"delete {name}")
    path.unlink()


def delete_brain_asset(state):
    paths = []
    for directory in (".brain", ".brain/private"):
        for pattern in BRAIN_ASSET_PATTERNS:
            paths += (state.sandbox / directory).glob(pattern)
    if not paths:
        return
    path = state.rng.choice(sorted(paths))
    markers = read_markers(path)
    state.log(f"delete {path.relative_to(state.sandbox.root)} {sorted(markers)}")
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
    state.deleted_markers |= markers
    state.retract_markers(markers)


def change_config(state):
    if not state.has_brain():
        return
    values = {
        "harnesses": ["claude", *state.rng.sample(OPTIONAL_HARNESSES, state.rng.randint(1, 3))],
        "links": state.rng.random() < 0.4,
        "instructions": state.rng.choice(("AGENTS.md", ".brain/instructions.md", "docs/agents-text.md")),
    }
    key = state.rng.choice(list(values))
    line = f"{key} = {json.dumps(values[key])}"
    state.log(f"set {line}")
    path = state.sandbox / ".brain/brain.toml"
    path.write_text(re.sub(rf"(?m)^{key} = .*$", line, path.read_text()))


def try_git(state, *args):
    """Run git and return whether it succeeded."""
    status = state.sandbox.run_git(*args, check=False).returncode
    state.log(f"git {' '.join(args)} -> {status}")
    return status == 0


def commit_changes(state):
    state.log("git add -A; git commit")
    state.sandbox.commit_all()


def run_work_tree_operation(state, operation):
    other_branch = "topic" if state.sandbox.read_text(".git/HEAD").endswith("/main\n") else "main"
    if operation == "stash":
        if try_git(state, "stash", "-u"):
            try_git(state, "stash", "pop")
        return
    state.retracted_markers.clear()
    if operation == "reset":
        try_git(state, "reset", "--hard")
        try_git(state, "clean", "-fd")
        return
    commit_changes(state)
    if operation == "clean":
        try_git(state, "clean", "-fdx")
    elif operation == "switch" and not try_git(state, "checkout", other_branch):
        try_git(state, "checkout", "-b", other_branch)
    elif operation == "merge" and not try_git(state, "merge", "--no-edit", other_branch):
        try_git(state, "merge", "--abort")


def change_work_tree(state):
    before = state.locate_markers()
    run_work_tree_operation(state, state.rng.choice(("switch", "switch", "merge", "stash", "clean", "reset")))
    after = state.locate_markers()
    state.modified_markers |= state.synced_markers
    # Ignored adapters outlive a checkout, with text that git has just removed from the brain.
    for marker, names in before.items():
        if has_brain_path(names) and not has_brain_path(after.get(marker, ())):
            state.deleted_markers.add(marker)
