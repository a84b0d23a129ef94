"""Reads the corpus: a directory of projects as .tar.gz files, listed in its INDEX.tsv."""

import csv
import os
import subprocess
import sys
import tarfile
from pathlib import Path


def list_project_archives(corpus_directory: Path) -> list[Path]:
    with open(corpus_directory / "INDEX.tsv", newline="") as index_file:
        rows = list(csv.DictReader(index_file, delimiter="\t"))
    return [corpus_directory / f"{row['case']}.tar.gz" for row in rows if row["kind"] == "project"]


class CorpusProject:
    """One corpus case, extracted and committed under `base_directory`, beside an empty home directory."""

    def __init__(self, archive: Path, base_directory: Path) -> None:
        self.name = archive.name.removesuffix(".tar.gz")
        self.root = base_directory / "project"
        home_directory = base_directory / "home"
        home_directory.mkdir()
        self.variables = {"PATH": os.environ["PATH"], "HOME": str(home_directory), "LANG": "C.UTF-8"}
        with tarfile.open(archive) as archive_file:
            archive_file.extractall(self.root, filter="tar")
        self.run_process("git", "init", "-q")
        self.run_process("git", "add", "-A")
        self.run_process("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-qm", "start")

    def run_process(self, *argv: str) -> str:
        return subprocess.run(
            argv, cwd=self.root, env=self.variables, check=True, capture_output=True, text=True
        ).stdout

    def migrate(self, harnesses: list[str], *options: str) -> str:
        """Migrate for `harnesses`, keeping both sides of each conflict, and return the standard output."""
        args = ["migrate", "--yes", "--prefer", "both", "--to", ",".join(harnesses), *options]
        return self.run_process(sys.executable, "-m", "samebrain.app.main", *args)
