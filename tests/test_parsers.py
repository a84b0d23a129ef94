"""Seeded property tests of the parsers and the settings editors."""

import random

import pytest
import yaml
from samebrain.brain.models.facts import find_statements
from samebrain.core.errors import FileReadError
from samebrain.core.formats.editing import edit_settings_text
from samebrain.core.formats.front_matter import parse_front_matter, set_front_matter
from samebrain.core.formats.mappings import flatten_mapping, set_nested
from samebrain.core.formats.parsing import parse_settings
from samebrain.core.markdown.blocks import join_blocks, split_blocks
from samebrain.core.markdown.references import find_references
from samebrain.core.secret_extraction import SecretExtractor
from samebrain.core.secrets import redact_secrets
from samebrain.harnesses.rule_headers import get_activation, parse_rule_header

MARKDOWN_LINES = (
    "# T", "## A", "### B", "Setext\n---", "text", "two\nlines", "- a", "  - b", "    - c", "* d", "1. e", "2) f", "-",
    "```", "~~~py", "    code", "> quote", "| a | b |\n|---|---|", "---", "<!-- c -->", "<!-- x:start -->",
    "<!-- x:end -->", "<div>", "[l]: http://x", "\t- tab", "\u2028", "\x0c", "漢字", "", "", "", " ",
)  # fmt: skip
LINE_ENDINGS = ("\n", "\n", "\r\n", "\n\n", "\r")
SYNTAX_TOKENS = (
    *"{}[]:,\"'\\#@`*&!|>-=\t\n\n  ", "---\n", "a", "key: ", "k = ", '"k": ', "//", "/*", "*/", "\r\n", "\ufeff", "1",
    "null", "<<", "? ", "!!x ", "globs: ", "\x00", "é",
)  # fmt: skip
SETTINGS_KEYS = ("alpha", "brisk", "cedar", "delta", "ember", "a.b", "c d")
SETTINGS_VALUES = (0, 7, True, "a b", 'q"u', "x: #y", "line 1\nline 2", "漢", "//c", ["a", "b"], [])


def generate_markdown(rng):
    lines = [rng.choice(MARKDOWN_LINES) + rng.choice(LINE_ENDINGS) for _ in range(rng.randrange(14))]
    return rng.choice(["", "\ufeff", "---\na: b\n---\n"]) + "".join(lines) + rng.choice(["", "end"])


def generate_settings(rng, max_depth=2):
    settings = {}
    for key in rng.sample(SETTINGS_KEYS, rng.randrange(1, 5)):
        if max_depth > 0 and rng.random() < 0.4:
            settings[key] = generate_settings(rng, max_depth - 1)
        else:
            settings[key] = rng.choice(SETTINGS_VALUES)
    return settings


def generate_malformed_text(rng):
    tokens = rng.choices(SYNTAX_TOKENS, k=rng.randrange(12))
    return rng.choice(["", "---\n", "{", "a: "]) + "".join(tokens) + rng.choice(["", "\n---\nx", "}"])


def add_setting(text, path):
    return edit_settings_text(text, path, parse_settings(text, path) | {"k": [1]})


PARSERS = {
    "blocks": split_blocks,
    "references": find_references,
    "facts": find_statements,
    "redaction": redact_secrets,
    "rule header": lambda text: get_activation(parse_rule_header(text)[0]),
    "front matter": lambda text: set_front_matter(text, "a.md", *parse_front_matter(text, "a.md")),
    "secrets": lambda text: SecretExtractor().extract_secrets({"env": {"A": text}, "args": [text], "url": text}),
    "JSON": lambda text: add_setting(text, "s.json"),
    "JSON5": lambda text: add_setting(text, "s.json5"),
    "TOML": lambda text: add_setting(text, "s.toml"),
    "YAML": lambda text: add_setting(text, "s.yaml"),
}


@pytest.mark.parametrize("seed", range(10))
def test_joining_split_blocks_restores_text(seed):
    rng = random.Random(seed)
    for _ in range(150):
        text = generate_markdown(rng)
        document = split_blocks(text)
        assert join_blocks(document.blocks, document) == text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment",
        "model: x  # mine\n",
        "skills:\nmodel: x\n",
        "skills: {}\n",
        "skills: {disabled: [a]}\n",
        "\ufeffskills:\r\n    disabled:\r\n    - a  # why\r\n\r\n# next\r\nmodel: x\r\n",
        "skills:\n  external_dirs:\n    - /old\n  disabled: []\nprompt: |\n  text\n",
        "prompt: |\n  text\n",
        "{model: x}",
    ],
)
def test_yaml_edit_sets_nested_key_and_keeps_comments(text):
    old_settings = yaml.safe_load(text) or {}
    skills = old_settings.get("skills") or {}
    new_settings = old_settings | {"skills": skills | {"external_dirs": ["../a b"]}}
    edited_text = edit_settings_text(text, "config.yaml", new_settings)
    assert yaml.safe_load(edited_text) == new_settings
    assert [line for line in text.splitlines() if "#" in line and line not in edited_text] == []


@pytest.mark.parametrize(
    ("path", "comment"),
    [
        ("s.json", "// it's mine"),
        ("openclaw.json", "// it's mine"),
        ("s.toml", "# it's mine"),
        ("s.yaml", "# it's mine"),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_settings_edit_changes_only_its_key(path, comment, seed):
    rng = random.Random(seed)
    for _ in range(60):
        old_settings = generate_settings(rng)
        text = f"{comment}\n{edit_settings_text('', path, old_settings)}"
        # CRLF would change the value of a multi-line string.
        if "line 1" not in text:
            text = text.replace("\n", rng.choice(["\n", "\r\n"]))
        key_path = rng.choice([*flatten_mapping(old_settings), ("new", "key")])
        new_settings = set_nested(old_settings, key_path, rng.choice([None, 7, ["a"], {"k": "v"}]))

        edited_text = edit_settings_text(text, path, new_settings)
        assert parse_settings(edited_text, path) == new_settings
        assert comment in edited_text
        for key in old_settings.keys() - {key_path[0]}:
            original_lines = edit_settings_text("", path, {key: old_settings[key]}).strip("{}\n").splitlines()
            assert [line for line in original_lines if line.rstrip(",") not in edited_text] == []


@pytest.mark.parametrize("parse", PARSERS.values(), ids=PARSERS)
def test_malformed_text_is_parsed_or_raises_file_read_error(parse):
    rng = random.Random(0)
    for _ in range(2400):
        try:
            parse(generate_malformed_text(rng))
        except FileReadError as error:
            assert error.cause
