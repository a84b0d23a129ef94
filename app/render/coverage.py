"""The coverage matrix as styled lines."""

from collections.abc import Iterator

from rich.cells import set_cell_size
from rich.text import Text

from ...reports.coverage import CoverageCell, CoverageMatrix, CoverageState
from .text import escape_text

_STATE_LABELS = {
    CoverageState.REFERENCE: Text("→ ref", "green"),
    CoverageState.COPY: Text("= copy", "cyan"),
    CoverageState.OWN: Text("● own", "yellow"),
}
_STATE_DESCRIPTIONS = {
    CoverageState.REFERENCE: "reads the brain",
    CoverageState.COPY: "kept in sync",
    CoverageState.OWN: "not in a brain",
}
_DRIFTED_LABEL = Text("! drift", "bold red")
_ABSENT_LABEL = Text("·", "dim")
_MIN_LABEL_WIDTH = 10
_LABEL_PADDING = 4
_PREFERRED_COLUMN_WIDTH = 8
_MAX_COLUMN_WIDTH = 12


def _get_cell_label(cell: CoverageCell | None, drifted_paths: set[str]) -> Text:
    if cell is None:
        return _ABSENT_LABEL
    return _DRIFTED_LABEL if cell.paths & drifted_paths else _STATE_LABELS[cell.state]


def render_coverage_matrix(matrix: CoverageMatrix, drifted_paths: set[str], width: int) -> Iterator[Text]:
    """Yield a header and one line for each row of `matrix`, fitted to `width` cells."""
    column_count = max(len(matrix.harnesses), 1)
    full_label_width = max(map(len, matrix.rows), default=0) + _LABEL_PADDING
    available_label_width = width - _PREFERRED_COLUMN_WIDTH * column_count
    label_width = max(min(available_label_width, full_label_width), _MIN_LABEL_WIDTH)
    column_width = min((width - label_width) // column_count, _MAX_COLUMN_WIDTH)
    header = "".join(set_cell_size(name, column_width) for name in matrix.harnesses)
    yield Text(" " * label_width + header.rstrip(), "bold")
    for row_label, cells in matrix.rows.items():
        line = Text(set_cell_size(" " + escape_text(row_label), label_width - 1) + " ")
        for harness in matrix.harnesses:
            cell_label = _get_cell_label(cells.get(harness), drifted_paths)
            line.append(set_cell_size(cell_label.plain, column_width), cell_label.style)
        line.rstrip()
        yield line


def render_coverage_legend() -> Text:
    """Return the meaning of each cell label on one line."""
    entries = [
        Text.assemble(_STATE_LABELS[state], (f" {description}", "dim"))
        for state, description in _STATE_DESCRIPTIONS.items()
    ]
    return Text("  ").join(entries)
