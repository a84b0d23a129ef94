"""The asset codecs of each harness."""

from functools import cache

from ..registry import ALL_HARNESSES
from .descriptor import parse_assets
from .harness_codecs import HarnessCodecs


@cache
def get_codecs(name: str) -> HarnessCodecs:
    """Return the asset codecs of the harness `name`, which may be `SHARED_HARNESS`."""
    return parse_assets(name, ALL_HARNESSES[name].assets)
