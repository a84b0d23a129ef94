"""Projections as styled lines."""

from collections.abc import Iterable, Iterator

from rich.text import Text

from ...exporters.projection import FieldStatus, ProjectedField, Projection, ProjectionLevel
from ...harnesses.registry import get_title
from .text import escape_text

_LEVEL_STYLES = {
    ProjectionLevel.NATIVE: "green",
    ProjectionLevel.PROJECTED: "cyan",
    ProjectionLevel.DEGRADED: "bold yellow",
    ProjectionLevel.UNSUPPORTED: "dim",
}
_STATUS_STYLES = {
    FieldStatus.ENFORCED: "green",
    FieldStatus.DELIVERED: "cyan",
    FieldStatus.PROSE_ONLY: "yellow",
    FieldStatus.DROPPED: "red",
}


def render_fields(fields: Iterable[ProjectedField]) -> Iterator[Text]:
    """Yield one line for each field: its status, its name and the reason."""
    for field in fields:
        status = Text(f"{field.status:<11}", _STATUS_STYLES[field.status])
        yield Text.assemble("  ", status, escape_text(field.field), (escape_text(f": {field.reason}"), "dim"))


def render_projection(projection: Projection, annotation: str | None = None) -> Iterator[Text]:
    """Yield a heading with the level of `projection` and `annotation`, followed by its fields."""
    heading = Text()
    heading.append(escape_text(f"{projection.agent} in {get_title(projection.harness)}: "), "bold")
    heading.append(projection.level, _LEVEL_STYLES[projection.level])
    if annotation:
        heading.append(f" ({annotation})", "dim")
    yield heading
    yield from render_fields(projection.fields)
