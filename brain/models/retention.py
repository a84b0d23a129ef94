"""Selects the facts that a retention policy evicts. Pinned facts are never evicted."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any, NamedTuple

from ...core.errors import UsageError
from .facts import Fact

_MAX_LIMIT = 10**6
_FULL_CONFIDENCE = 1


class EvictionOrder(StrEnum):
    """The values are those of `retention.eviction`."""

    OLDEST = "oldest"
    LEAST_RECENTLY_USED = "least_recently_used"
    LEAST_CONFIDENT = "least_confident"


class _RetentionPolicy(NamedTuple):
    max_facts: int | None
    ttl_days: int | None
    order: EvictionOrder


def find_evicted_facts(facts: Iterable[Fact], settings: dict[str, Any], now: datetime) -> dict[str, str]:
    """Map the id of each fact that the retention `settings` evict to the reason.

    A fact without a date was written manually: it never expires, and is evicted last.
    """
    policy = _parse_policy(settings)
    facts = list(facts)
    unpinned_facts = [fact for fact in facts if not fact.metadata.get("pinned")]
    reasons = {}
    for fact in unpinned_facts:
        age = now - _get_date(fact, "last_used_at", "learned_at", default=now)
        if _get_date(fact, "expires_at", default=now) < now:
            reasons[fact.id] = "it has expired"
        elif policy.ttl_days and age > timedelta(days=policy.ttl_days):
            reasons[fact.id] = f"it is older than {policy.ttl_days} days"
    if policy.max_facts is not None:
        excess_count = max(len(facts) - len(reasons) - policy.max_facts, 0)
        candidates = [fact for fact in unpinned_facts if fact.id not in reasons]
        candidates.sort(key=lambda fact: _get_eviction_key(fact, policy.order, now))
        for fact in candidates[:excess_count]:
            reasons[fact.id] = f"only {policy.max_facts} are kept, by {policy.order}"
    return reasons


def _parse_policy(settings: dict[str, Any]) -> _RetentionPolicy:
    max_facts = settings.get("max_facts")
    ttl_days = settings.get("fact_ttl_days")
    order = settings.get("eviction") or EvictionOrder.LEAST_RECENTLY_USED
    if order not in list(EvictionOrder) or not _is_valid_limit(max_facts) or not _is_valid_limit(ttl_days):
        raise UsageError(
            "retention: max_facts and fact_ttl_days must be non-negative integers, "
            f"and eviction must be one of {', '.join(EvictionOrder)}"
        )
    return _RetentionPolicy(max_facts, ttl_days, EvictionOrder(order))


def _is_valid_limit(value: Any) -> bool:
    return value is None or (type(value) is int and 0 <= value < _MAX_LIMIT)


def _get_date(fact: Fact, *keys: str, default: datetime) -> datetime:
    """Return the first valid date among the metadata `keys`. A date without a time zone is in UTC."""
    for key in keys:
        try:
            date = datetime.fromisoformat(str(fact.metadata[key]))
        except (KeyError, ValueError):
            continue
        return date if date.tzinfo else date.replace(tzinfo=UTC)
    return default


def _get_eviction_key(fact: Fact, order: EvictionOrder, now: datetime) -> tuple[float, datetime]:
    """Return the sort key of `fact`: its confidence, then its date. The smallest key is evicted first."""
    if order == EvictionOrder.LEAST_RECENTLY_USED:
        return _FULL_CONFIDENCE, _get_date(fact, "last_used_at", "learned_at", default=now)
    confidence = fact.metadata.get("confidence")
    if order != EvictionOrder.LEAST_CONFIDENT or not isinstance(confidence, int | float):
        confidence = _FULL_CONFIDENCE
    return confidence, _get_date(fact, "learned_at", default=now)
