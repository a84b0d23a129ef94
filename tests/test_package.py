"""The package as users install it, and the rules that its modules follow."""

import ast
import graphlib
import os
import subprocess
import sys
import zipfile
from functools import cache
from importlib.util import resolve_name

import pytest
from samebrain.harnesses.registry import HARNESSES
from samples import INSTRUCTIONS
from sandbox import SOURCE_ROOT

# A package may import only from the layers after its own.
LAYERS = (
    {"app"},
    {"proof"},
    {"planner"},
    {"reports"},
    {"drift"},
    {"importers", "exporters"},
    {"harnesses"},
    {"brain"},
    {"core"},
)
LAYER_INDEXES = {package: index for index, layer in enumerate(LAYERS) for package in layer}
# assemble.py is copied into each brain and runs without samebrain; worker.py is the entry point of a subprocess.
MODULES_THAT_MAY_READ_ENVIRON = ("samebrain.brain.assemble", "samebrain.proof.worker")

needs_package_index = pytest.mark.skipif(
    not os.environ.get("SAMEBRAIN_INSTALL_TESTS"), reason="needs a package index; set SAMEBRAIN_INSTALL_TESTS"
)


@cache
def parse_modules():
    """Map each module's name to its syntax tree. A package's own module is named `PACKAGE.__init__`."""
    modules = {}
    for package in LAYER_INDEXES:
        for path in sorted((SOURCE_ROOT / package).rglob("*.py")):
            name = ".".join(["samebrain", *path.relative_to(SOURCE_ROOT).with_suffix("").parts])
            modules[name] = ast.parse(path.read_text(encoding="utf-8"))
    return modules


def get_package(module_name):
    return module_name.split(".")[1]


def walk_nodes(node, includes_type_imports):
    yield node
    is_type_block = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    if includes_type_imports or not is_type_block:
        for child in ast.iter_child_nodes(node):
            yield from walk_nodes(child, includes_type_imports)


def list_imports(module_name, includes_type_imports=True):
    """Return the samebrain modules that a module imports anywhere, also in functions."""
    modules = parse_modules()
    candidates = []
    for node in walk_nodes(modules[module_name], includes_type_imports):
        if isinstance(node, ast.Import):
            candidates += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base_name = resolve_name("." * node.level + (node.module or ""), module_name.rpartition(".")[0])
            candidates += [base_name, *(f"{base_name}.{alias.name}" for alias in node.names)]
    candidates += [f"{name}.__init__" for name in candidates]
    return sorted(set(candidates) & modules.keys() - {module_name})


def find_nodes(predicate, exempt_package):
    """Return `MODULE:LINE` for each syntax node outside `exempt_package` for which `predicate` is true."""
    locations = []
    for module_name, tree in parse_modules().items():
        if get_package(module_name) != exempt_package:
            locations += [f"{module_name}:{node.lineno}" for node in ast.walk(tree) if predicate(node)]
    return locations


def is_environ_access(node):
    names = {"environ", "environb", "getenv", "putenv", "unsetenv"}
    if isinstance(node, ast.ImportFrom):
        return node.module == "os" and any(alias.name in names for alias in node.names)
    return isinstance(node, ast.Attribute) and node.attr in names and ast.unparse(node.value) == "os"


def is_harness_name_comparison(node):
    if isinstance(node, ast.MatchValue):
        operands = [node.value]
    elif isinstance(node, ast.Compare):
        operands = [node.left, *node.comparators]
    else:
        return False
    values = []
    for operand in operands:
        values += operand.elts if isinstance(operand, ast.Tuple | ast.List | ast.Set) else [operand]
    # "agents", the name of the pseudo-harness, is also a directory name and a settings key.
    harness_names = HARNESSES.keys() - {"agents"}
    return any(isinstance(value, ast.Constant) and value.value in harness_names for value in values)


def test_imports_point_down():
    upward_imports = []
    for module_name in parse_modules():
        package = get_package(module_name)
        for imported_name in list_imports(module_name):
            imported_package = get_package(imported_name)
            if imported_package != package and LAYER_INDEXES[imported_package] <= LAYER_INDEXES[package]:
                upward_imports.append(f"{module_name} -> {imported_name}")
    assert upward_imports == []


def test_modules_have_no_import_cycle():
    imports_by_module = {name: list_imports(name, includes_type_imports=False) for name in parse_modules()}
    # `static_order` raises CycleError, which lists the modules in the cycle.
    assert set(graphlib.TopologicalSorter(imports_by_module).static_order()) == imports_by_module.keys()


def test_only_app_uses_os_environ():
    locations = find_nodes(is_environ_access, exempt_package="app")
    assert [location for location in locations if not location.startswith(MODULES_THAT_MAY_READ_ENVIRON)] == []


def test_only_harnesses_package_compares_harness_names():
    assert find_nodes(is_harness_name_comparison, exempt_package="harnesses") == []


def test_only_harnesses_package_imports_plugins():
    plugin_imports = []
    for module_name in parse_modules():
        if get_package(module_name) != "harnesses":
            plugin_names = [name for name in list_imports(module_name) if ".harnesses.plugins." in name]
            plugin_imports += [f"{module_name} -> {name}" for name in plugin_names]
    assert plugin_imports == []


@pytest.fixture
def venv_bin(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    return tmp_path / "venv/bin"


def assert_installed_copy_migrates(project, venv_bin, requirement):
    subprocess.run([venv_bin / "pip", "install", "-q", requirement], check=True)
    project.commit_files({"CLAUDE.md": INSTRUCTIONS})
    subprocess.run([venv_bin / "samebrain", "migrate", "--yes"], cwd=project.root, check=True)
    subprocess.run([venv_bin / "samebrain", "check"], cwd=project.root, check=True)
    assert project.read_text(".brain/instructions.md") == INSTRUCTIONS


@needs_package_index
def test_installation_from_git_url_works(project, venv_bin):
    assert_installed_copy_migrates(project, venv_bin, f"git+{SOURCE_ROOT.as_uri()}")


@needs_package_index
def test_wheel_has_every_source_file_and_works(project, venv_bin, tmp_path):
    command = [venv_bin / "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, f"git+{SOURCE_ROOT.as_uri()}"]
    subprocess.run(command, check=True)
    [wheel_path] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel_path) as wheel:
        packaged_names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    list_command = ["git", "ls-tree", "-r", "--name-only", "HEAD", *LAYER_INDEXES]
    source_names = subprocess.check_output(list_command, cwd=SOURCE_ROOT, text=True).splitlines()
    assert packaged_names == {f"samebrain/{name}" for name in source_names}
    assert_installed_copy_migrates(project, venv_bin, wheel_path)


@pytest.mark.parametrize(("typed_args", "expected"), [(["mig"], "migrate"), (["check", "--sta"], "--staged")])
def test_bash_completes_commands_and_options(typed_args, expected):
    script = """
        eval "$("$0" -m samebrain.app.main completion bash)"
        COMP_WORDS=(samebrain "$@")
        COMP_CWORD=$#
        _shtab_samebrain
        echo "${COMPREPLY[@]}"
    """
    completions = subprocess.check_output(["bash", "-c", script, sys.executable, *typed_args], text=True)
    assert completions.split() == [expected]
