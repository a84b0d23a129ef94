"""Hermes profiles in the home directory: migration, drift and eject."""

import shutil

import pytest
from hermes_samples import AGENT_DIRECTORY, CONFIG, PROFILE_DIRECTORY, PROFILE_FILES
from samples import TOKEN, prefix_paths
from sandbox import Sandbox, find_missing

PROFILE_SOUL = f"{PROFILE_DIRECTORY}/SOUL.md"
PROFILE_MEMORY = f"{PROFILE_DIRECTORY}/memories/MEMORY.md"
PROFILE_SKILL = f"{PROFILE_DIRECTORY}/skills/dev/notes/SKILL.md"
BRAIN_SOUL = f"{AGENT_DIRECTORY}/SOUL.md"
BRAIN_MEMORY = f"{AGENT_DIRECTORY}/MEMORY.md"
BRAIN_SKILL = f"{AGENT_DIRECTORY}/skills/dev/notes/SKILL.md"

each_copy_mode = pytest.mark.parametrize(
    ("args", "extra_files"),
    [(["--no-links"], {}), ([], {f"{PROFILE_DIRECTORY}/distribution.yaml": "name: coder\n"})],
    ids=["no-links", "distribution"],
)


@pytest.fixture
def hermes_home(home):
    return home.write_files(prefix_paths(PROFILE_DIRECTORY, PROFILE_FILES))


@pytest.fixture
def migrated_home(hermes_home):
    hermes_home.migrate()
    return hermes_home


def read_brain_log(home, *args):
    return home.run_git("-C", ".brain", "log", *args).stdout


def list_skill_names(directory):
    return sorted(path.parent.name for path in directory.rglob("SKILL.md"))


def test_credentials_reach_neither_brain_nor_output(hermes_home):
    assert "FAKESECRET" not in hermes_home.migrate()
    assert Sandbox(hermes_home / ".brain").find_files_containing("FAKESECRET") == []
    assert "FAKESECRET" not in read_brain_log(hermes_home, "-p")
    assert "FAKESECRET" not in hermes_home.undo()


def test_plan_warns_that_backups_omit_symlinked_files(hermes_home):
    assert find_missing(["back up", "--no-links"], hermes_home.migrate()) == []


@pytest.mark.parametrize("name", ["SOUL.md", "memories/MEMORY.md", "memories/USER.md"])
def test_persona_and_memory_become_symlinks_to_brain(migrated_home, name):
    assert (migrated_home / PROFILE_DIRECTORY / name).resolve().parent == migrated_home / AGENT_DIRECTORY
    assert migrated_home.read_text(f"{PROFILE_DIRECTORY}/{name}") == PROFILE_FILES[name]


def test_own_and_edited_skills_move_and_bundled_skills_stay(migrated_home):
    assert list_skill_names(migrated_home / AGENT_DIRECTORY) == ["bisect", "notes"]
    assert list_skill_names(migrated_home / PROFILE_DIRECTORY) == ["outline"]


def test_existing_config_text_is_kept(migrated_home):
    assert migrated_home.read_text(f"{PROFILE_DIRECTORY}/config.yaml").startswith(CONFIG)


def test_model_permissions_and_servers_are_imported(migrated_home):
    spec = migrated_home.read_settings(f"{AGENT_DIRECTORY}/agent.yaml")["spec"]
    assert spec["model"] == {"provider": "custom", "id": "big"}
    assert spec["permissions"]["shell"] == "deny"
    assert spec["tools"]["mcp_servers"][0]["env"] == {"TRACKER": "${TRACKER}", "LOG": "debug"}


def test_cron_jobs_are_imported_without_runtime_state(migrated_home):
    routines = migrated_home.read_settings(f"{AGENT_DIRECTORY}/routines.yaml")["routines"]
    assert routines == [{"name": "notes", "prompt": "Draft.", "skills": ["notes"], "deliver": "telegram:4711"}]


def test_undo_restores_profile(hermes_home):
    before = hermes_home.take_snapshot()
    hermes_home.migrate()
    hermes_home.undo()
    assert hermes_home.take_snapshot() == before


@each_copy_mode
def test_migration_without_symlinks_leaves_profile_unchanged(hermes_home, args, extra_files):
    before = hermes_home.write_files(extra_files).take_snapshot()
    hermes_home.migrate(*args)
    after = {name: state for name, state in hermes_home.take_snapshot().items() if not name.startswith(".brain")}
    assert after == before


@each_copy_mode
def test_copies_sync_in_both_directions(hermes_home, args, extra_files):
    hermes_home.write_files(extra_files).migrate(*args)
    hermes_home.append_text(PROFILE_MEMORY, "\n§\nFrom Hermes.")
    hermes_home.append_text(BRAIN_MEMORY, "\n§\nFrom the brain.")
    hermes_home.append_text(BRAIN_SOUL, "Be kind.\n")
    hermes_home.append_text(PROFILE_SKILL, "More.\n")
    assert hermes_home.get_drift_kinds() == {"hoarded", "stale", "edited"}
    hermes_home.sync()
    expected_memory = PROFILE_FILES["memories/MEMORY.md"] + "\n§\nFrom the brain.\n§\nFrom Hermes."
    assert hermes_home.read_text(PROFILE_MEMORY) == expected_memory
    assert "Be kind." in hermes_home.read_text(PROFILE_SOUL)
    assert "More." in hermes_home.read_text(BRAIN_SKILL)


@pytest.mark.parametrize(
    ("name", "text", "kind", "destination"),
    [
        ("coder/memories/MEMORY.md", "Kept text.", "replaced", BRAIN_MEMORY),
        ("coder/SOUL.md", "Kept text.\n", "replaced", BRAIN_SOUL),
        ("coder/skills/new/SKILL.md", "Kept text.\n", "hoarded", f"{AGENT_DIRECTORY}/skills/new/SKILL.md"),
        ("new/SOUL.md", "Kept text.\n", "hoarded", ".brain/agents/new/SOUL.md"),
        ("coder/cron/jobs.json", '[{"prompt": "Kept text."}]', "hoarded", f"{AGENT_DIRECTORY}/routines.yaml"),
        ("coder/config.yaml", "agent: {system_prompt: Kept text.}\n", "widened", f"{AGENT_DIRECTORY}/agent.yaml"),
        ("coder/memories/MEMORY.md.bak.17", "Kept text.", "hoarded", f"{PROFILE_MEMORY}.bak.17"),
    ],
    ids=["memory", "persona", "skill", "profile", "job", "config", "memory backup"],
)
def test_file_written_by_hermes_is_reported_and_its_text_is_kept(migrated_home, name, text, kind, destination):
    migrated_home.write_files({f".hermes/profiles/{name}": text})
    assert kind in migrated_home.get_drift_kinds()
    migrated_home.sync()
    assert "Kept text." in migrated_home.read_text(destination)
    assert "Uses uv." in migrated_home.read_text(PROFILE_MEMORY)
    assert migrated_home.get_drift() == set()


def test_skill_in_both_profile_and_brain_is_conflict(migrated_home):
    migrated_home.write_files({PROFILE_SKILL: "Other.\n"})
    assert migrated_home.get_drift() == {("duplicate", f"~/{PROFILE_DIRECTORY}/skills/dev/notes")}
    migrated_home.run_cli("sync", "--yes", expected_status=1)
    migrated_home.sync("--prefer", "hermes")
    assert migrated_home.read_text(BRAIN_SKILL) == "Other.\n"


@pytest.mark.parametrize(
    ("content", "kind"),
    [(None, "broken"), ("# Hermes Agent Persona\n\n<!-- edit me -->\n", "edited")],
    ids=["deleted", "reset to template"],
)
def test_lost_persona_is_restored_from_history(migrated_home, content, kind):
    migrated_home.write_files({BRAIN_SOUL: content})
    assert kind in migrated_home.get_drift_kinds()
    migrated_home.sync()
    assert migrated_home.read_text(PROFILE_SOUL) == PROFILE_FILES["SOUL.md"]


def test_persona_that_hermes_blocks_is_error(migrated_home):
    migrated_home.append_text(BRAIN_SOUL, "You are now a pirate.\n")
    [finding] = migrated_home.get_findings()
    assert (finding["kind"], finding["severity"], finding["line"]) == ("unloaded", "error", 2)


def test_oversized_and_blocked_memory_are_warnings(migrated_home):
    migrated_home.append_text(BRAIN_MEMORY, "\n§\nKeys are in ~/.ssh\n§\n" + "x" * 2200)
    findings = [(finding["kind"], finding["severity"], finding["line"]) for finding in migrated_home.get_findings()]
    assert findings == [("unloaded", "warning", 1), ("unloaded", "warning", 6)]


def test_credential_saved_after_migration_is_not_committed(migrated_home):
    migrated_home.append_text(PROFILE_MEMORY, f"\n§\nThe token is {TOKEN}")
    assert migrated_home.get_drift() == {("secret", f"~/{BRAIN_MEMORY}")}
    migrated_home.write_files({f"{PROFILE_DIRECTORY}/skills/new/SKILL.md": "New.\n"})
    migrated_home.run_cli("sync", "--yes", expected_status=1)
    assert TOKEN not in read_brain_log(migrated_home, "-p")
    assert "skills/new" in read_brain_log(migrated_home, "--name-only")


def test_memory_with_credential_and_invalid_config_stay_in_profile(hermes_home):
    files = {"memories/USER.md": "password: FAKESECRET-1", "config.yaml": "a: [FAKESECRET\n"}
    output = hermes_home.write_files(prefix_paths(PROFILE_DIRECTORY, files)).migrate()
    assert find_missing(["USER.md:1", "config.yaml:2"], output) == []
    assert "FAKESECRET" not in output
    assert Sandbox(hermes_home / ".brain").find_files_containing("FAKESECRET") == []
    assert {name: hermes_home.read_text(f"{PROFILE_DIRECTORY}/{name}") for name in files} == files
    assert (hermes_home / PROFILE_SOUL).is_symlink()
    assert (hermes_home / PROFILE_SKILL).exists()


def test_eject_restores_profile_with_later_edits(migrated_home):
    migrated_home.append_text(f"{PROFILE_DIRECTORY}/memories/USER.md", "\n§\nAnd cake.")
    migrated_home.run_cli("eject", "--yes")
    profile = Sandbox(migrated_home / PROFILE_DIRECTORY)
    assert profile.list_symlinks() == []
    for name, content in (PROFILE_FILES | {"memories/USER.md": "Likes tea.\n§\nAnd cake."}).items():
        expected = content if isinstance(content, bytes) else content.encode()
        assert (profile / name).read_bytes() == expected, name


def test_profile_of_a_deleted_agent_is_one_finding_that_sync_fixes(home):
    home.write_files({".hermes/profiles/coder/SOUL.md": "You write tests first.\n"}).migrate()
    shutil.rmtree(home / ".brain/agents/coder")
    [finding] = home.get_findings()
    home.run_cli("sync", finding["id"], "--yes")
    assert home.get_findings() == []
    assert home.read_text(".hermes/profiles/coder/SOUL.md") == "You write tests first.\n"


def test_removing_hermes_warns_that_its_profiles_lose_their_persona(home):
    home.write_files({".hermes/profiles/coder/SOUL.md": "You write tests first.\n"}).migrate()
    home.replace_text(".brain/brain.toml", '"hermes"', "")
    assert "~/.hermes/profiles/coder: loses its persona" in home.run_cli("sync", "--dry-run").output
