"""Importing a Hermes profile from a directory or an archive into a project."""

import io
import tarfile

import pytest
from hermes_samples import AGENT_DIRECTORY, PROFILE_DIRECTORY, PROFILE_FILES
from samples import prefix_paths
from sandbox import Symlink, find_present


def create_archive(path, files):
    with tarfile.open(path, "w:gz") as archive:
        for name, content in files.items():
            data = content if isinstance(content, bytes) else content.encode()
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


@pytest.fixture(params=["directory", "archive"])
def profile_source(request, home, tmp_path):
    home.write_files(prefix_paths(PROFILE_DIRECTORY, PROFILE_FILES))
    if request.param == "archive":
        return create_archive(tmp_path / "export.tar.gz", prefix_paths("coder", PROFILE_FILES))
    return home / PROFILE_DIRECTORY


def test_persona_is_imported_and_source_is_unchanged(project, home, profile_source):
    before = home.take_snapshot()
    project.commit_all().migrate("--from", profile_source)
    assert project.read_text(f"{AGENT_DIRECTORY}/SOUL.md") == PROFILE_FILES["SOUL.md"]
    assert home.take_snapshot() == before


def test_personal_data_and_bundled_skills_are_not_committable(project, profile_source):
    project.commit_all().migrate("--from", profile_source)
    assert project.read_text(".brain/private/agents/coder/USER.md") == "Likes tea."
    assert find_present(["Likes tea", "Uses uv", "4711", "Stock."], project.read_committable_text()) == []


def test_credentials_are_not_imported(project, profile_source):
    assert "FAKESECRET" not in project.commit_all().migrate("--from", profile_source)
    assert project.find_files_containing("FAKESECRET") == []


def test_symlinks_to_other_files_are_not_followed(project, home):
    files = {
        "notes.md": "Private.",
        "skill/SKILL.md": "Private.",
        "download/.env": "Private.",
        "download/config.yaml": "",
        "download/SOUL.md": Symlink("../notes.md"),
        "download/memories/USER.md": Symlink("../.env"),
        "download/skills/a": Symlink("../../skill"),
    }
    project.migrate("--from", home.write_files(files) / "download")
    assert project.find_files_containing("Private.") == []


def test_archive_with_path_traversal_is_rejected(project, tmp_path):
    archive = create_archive(tmp_path / "bad.tgz", {"a/SOUL.md": "x", "a/skills/../../../x/SKILL.md": "x"})
    assert "leads out" in project.run_cli("migrate", "--from", archive, expected_status=2).output


def test_truncated_archive_is_rejected(project, tmp_path):
    archive = create_archive(tmp_path / "truncated.tgz", {"a/SOUL.md": "x"})
    archive.write_bytes(archive.read_bytes()[:40])
    assert "truncated.tgz" in project.run_cli("migrate", "--from", archive, expected_status=2).stderr
