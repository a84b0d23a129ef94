"""Access to the corpus of public configurations in the directory that SAMEBRAIN_CORPUS names."""

import csv
import os
import tarfile
from pathlib import Path

import pytest

SKIP_REASON = "SAMEBRAIN_CORPUS is not set"


def list_corpus_cases(kind):
    """Return one pytest parameter, the case name, for each corpus case of `kind`."""
    corpus_directory = os.environ.get("SAMEBRAIN_CORPUS")
    if not corpus_directory:
        return [pytest.param(None, marks=pytest.mark.skip(reason=SKIP_REASON))]
    lines = Path(corpus_directory, "INDEX.tsv").read_text().splitlines()
    rows = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
    return [row["case"] for row in rows if row["kind"] == kind]


def extract_corpus_case(case_name, output_directory):
    """Extract the case's archive and return `output_directory`. Skips the test if there is no corpus."""
    corpus_directory = os.environ.get("SAMEBRAIN_CORPUS")
    if not corpus_directory:
        pytest.skip(SKIP_REASON)
    with tarfile.open(Path(corpus_directory, f"{case_name}.tar.gz")) as archive:
        archive.extractall(output_directory, filter="tar")
    return output_directory
