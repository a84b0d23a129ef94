"""Conversion of bytes to text, and handling of byte order marks and newlines."""

from .errors import FileReadError

BOM = "\ufeff"
MAX_TEXT_BYTES = 4 * 2**20


def decode_text(data: bytes, path: str) -> str:
    """Decode the content of the user file `path` as UTF-8, preserving its BOM and newlines.

    Raises `FileReadError` if `data` is too large, is not UTF-8 text, or uses CR as its only line ending.
    """
    if len(data) > MAX_TEXT_BYTES:
        raise FileReadError(path, f"is larger than the {MAX_TEXT_BYTES >> 20} MiB limit for text; split it")
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FileReadError(path, "is not valid UTF-8; save it as UTF-8", line) from None
    if "\0" in text:
        raise FileReadError(path, "contains NUL bytes, as UTF-16 does; save it as UTF-8")
    if "\n" not in text and "\r" in text.rstrip():
        # Harnesses read such a file as a single line, so its front matter would restrict nothing.
        raise FileReadError(path, "ends its lines with CR alone; save it with LF or CRLF")
    return text


def decode_lenient(data: bytes) -> str:
    """Decode `data` as UTF-8 for scanning or display. Invalid bytes become U+FFFD."""
    return data.decode(errors="replace")


def decode_or_none(data: bytes) -> str | None:
    """Decode `data` as UTF-8, or return None if it is binary."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def truncate_to_bytes(text: str, max_bytes: int) -> str:
    """Return the longest prefix of `text` whose UTF-8 encoding fits in `max_bytes`."""
    return text.encode()[:max_bytes].decode(errors="ignore")


def get_bom(text: str) -> str:
    """Return the byte order mark that `text` starts with, or an empty string."""
    return BOM if text.startswith(BOM) else ""


def remove_bom(text: str) -> str:
    return text.removeprefix(BOM)


def get_newline(text: str) -> str:
    """Return CRLF if `text` contains one, otherwise LF."""
    return "\r\n" if "\r\n" in text else "\n"


def normalize_newlines(text: str, newline: str = "\n") -> str:
    """Replace every LF and CRLF in `text` with `newline`."""
    return text.replace("\r\n", "\n").replace("\n", newline)


def normalize_text(text: str) -> str:
    """Return `text` without a byte order mark and with LF newlines."""
    return normalize_newlines(remove_bom(text))
