"""The inventory as a text table."""

from rich.cells import cell_len, set_cell_size

from ...brain.workspace import Workspace
from ...harnesses.registry import get_title
from ...reports.inventory import Inventory, InventoryItem, ItemKind
from .text import colorize_text, escape_text, format_count, format_diagnostic, format_location, format_size

_COLUMN_NAMES = ["Tool", "File", "Holds", "As", "Size", "Duplicated"]


def _format_cells(workspace: Workspace, item: InventoryItem) -> list[str]:
    location = format_location(workspace, item.path)
    if item.kind == ItemKind.SERVER:
        location += escape_text(f" ({item.name})")
    duplicate_share = f"{item.duplicate_size / item.size:.0%}" if item.duplicate_size else ""
    return [get_title(item.harness), location, item.kind, item.mechanism, format_size(item.size), duplicate_share]


def _align_columns(rows: list[list[str]]) -> list[str]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(set_cell_size, cells, widths)).rstrip() for cells in rows]


def format_inventory_totals(inventory: Inventory) -> str:
    """Return a sentence with the counts of files, harnesses and duplicated bytes."""
    if not inventory.items:
        return "No tool keeps instructions here."
    harness_count = len({item.harness for item in inventory.items})
    duplicated = format_size(inventory.duplicate_size) if inventory.duplicate_size else "nothing"
    files = format_count(len(inventory.items), "file")
    return f"{files} for {format_count(harness_count, 'tool')}; {duplicated} is duplicated."


def print_inventory(workspace: Workspace, inventory: Inventory) -> None:
    """Print the items of `inventory`, the skipped files and the totals."""
    if inventory.items:
        rows = [_format_cells(workspace, item) for item in inventory.items]
        header, *lines = _align_columns([_COLUMN_NAMES, *rows])
        print(colorize_text(header, "bold"))
        print("\n".join(lines))
    for diagnostic in inventory.skipped:
        print(colorize_text("Skipped: ", "dim") + format_diagnostic(workspace, diagnostic))
    totals = format_inventory_totals(inventory)
    if not inventory.has_brain:
        totals += f" {workspace.format_command('migrate')} creates a brain."
    print(totals)
