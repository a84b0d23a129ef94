"""Matches findings against the `[[accept]]` rules of brain.toml."""

from ..brain.config import AcceptRule, Config
from ..harnesses.registry import HARNESSES
from .findings import Finding


def is_accepted(config: Config, finding: Finding) -> bool:
    return any(_matches_finding(rule, finding) for rule in config.accept)


def create_accept_rule(finding: Finding) -> AcceptRule:
    """Return a rule that accepts `finding` as it is now, and no other finding."""
    return AcceptRule(finding.kind.value, finding.path, finding_id=finding.id, content_digest=finding.content_digest)


def _matches_finding(rule: AcceptRule, finding: Finding) -> bool:
    if rule.finding_id is not None:
        return rule.finding_id == finding.id and rule.content_digest in (None, finding.content_digest)
    return (
        rule.kind == finding.kind
        and rule.matches_path(finding.path)
        and rule.line in (None, finding.line)
        and _matches_harness(rule.harness, finding.harness)
    )


def _matches_harness(rule_harness: str | None, finding_harness: str | None) -> bool:
    """A rule for a harness also covers the files of another that it reads, such as AGENTS.md."""
    if rule_harness is None or rule_harness == finding_harness:
        return True
    return rule_harness in HARNESSES and finding_harness in HARNESSES[rule_harness].reads_files_of
