"""Findings as text, JSON, GitHub annotations and SARIF."""

import os
from typing import Any

from ...brain.workspace import Workspace
from ...drift.findings import KIND_DESCRIPTIONS, Finding, Fix, Severity, format_message
from .text import colorize_text, escape_text, format_count, format_location, print_json


def serialize_finding(workspace: Workspace, finding: Finding) -> dict[str, Any]:
    """Return the JSON object for `finding`."""
    return {
        "id": finding.id,
        "kind": finding.kind,
        "severity": finding.severity,
        "harness": finding.harness or None,
        "path": workspace.format_path(finding.path),
        "line": finding.line,
        "message": format_message(workspace, finding),
        "fixes": list(finding.fixes),
    }


def format_message_with_id(workspace: Workspace, finding: Finding) -> str:
    """Return the message of `finding`, and append the id unless a suggested command already shows it."""
    message = format_message(workspace, finding)
    if any(fix != Fix.ACCEPT for fix in finding.fixes):
        return f"{message}."
    return f"{message}. [{finding.id}]"


def _format_kind(finding: Finding) -> str:
    return f"{finding.kind} ({finding.harness})" if finding.harness else finding.kind


def format_finding(workspace: Workspace, finding: Finding) -> str:
    """Format `finding` as one line of text output."""
    location = colorize_text(format_location(workspace, finding.path, finding.line), "bold")
    severity = colorize_text(finding.severity, finding.severity)
    message = escape_text(format_message_with_id(workspace, finding))
    return f"{location}: {severity} {_format_kind(finding)}: {message}"


def format_finding_counts(findings: list[Finding]) -> str:
    """Return a sentence with the number of errors and warnings in `findings`."""
    if not findings:
        return "No drift."
    error_count = sum(finding.severity == Severity.ERROR for finding in findings)
    warnings = format_count(len(findings) - error_count, "warning")
    if error_count == 0:
        return f"No drift; {warnings}."
    return f"{format_count(error_count, 'error')}, {warnings}."


def _percent_encode(text: str, reserved: str) -> str:
    return "".join(f"%{ord(character):02X}" if character in reserved else character for character in escape_text(text))


def _format_github_annotation(workspace: Workspace, finding: Finding) -> str:
    path = _percent_encode(workspace.format_path(finding.path), "%\r\n:,")
    message = _percent_encode(format_message_with_id(workspace, finding), "%\r\n")
    properties = f"file={path},line={finding.line or 1},title=samebrain {_format_kind(finding)}"
    return f"::{finding.severity} {properties}::{message}"


def _serialize_sarif_result(workspace: Workspace, finding: Finding) -> dict[str, Any]:
    from urllib.parse import quote

    location = {
        "artifactLocation": {"uri": quote(os.fsencode(finding.path)), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": finding.line or 1},
    }
    return {
        "ruleId": finding.kind,
        "level": finding.severity,
        "message": {"text": format_message(workspace, finding)},
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"samebrainFindingId/v1": finding.id},
    }


def _serialize_sarif_log(workspace: Workspace, findings: list[Finding]) -> dict[str, Any]:
    rules = [{"id": kind, "shortDescription": {"text": text}} for kind, text in KIND_DESCRIPTIONS.items()]
    results = [_serialize_sarif_result(workspace, finding) for finding in findings]
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": {"name": "samebrain", "rules": rules}}, "results": results}],
    }


def print_findings(workspace: Workspace, findings: list[Finding], output_format: str) -> None:
    """Print `findings` in `output_format`: text, json, github or sarif."""
    if output_format == "json":
        print_json({"findings": [serialize_finding(workspace, finding) for finding in findings]})
    elif output_format == "sarif":
        print_json(_serialize_sarif_log(workspace, findings))
    else:
        format_line = _format_github_annotation if output_format == "github" else format_finding
        lines = [format_line(workspace, finding) for finding in findings]
        print("\n".join([*lines, format_finding_counts(findings)]))
