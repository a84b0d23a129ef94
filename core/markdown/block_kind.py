"""The kinds of Markdown block."""

from enum import StrEnum


class BlockKind(StrEnum):
    FRONT_MATTER = "front"
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    ITEM = "item"  # one list item, without its sub-items
    CODE = "code"
    TABLE = "table"
    COMMENT = "comment"
    REGION = "region"  # text between two marker comments, which another program manages
    BREAK = "break"  # a thematic break


# Blocks of these kinds organize a document and make no statement of their own.
STRUCTURAL_KINDS = frozenset({BlockKind.HEADING, BlockKind.BREAK, BlockKind.FRONT_MATTER})
