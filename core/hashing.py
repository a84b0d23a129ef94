"""Short digests for lock records, cache keys and ids."""

from hashlib import blake2b


def compute_digest(content: str | bytes, size: int = 6) -> str:
    """Return the hexadecimal digest of `content`, `size` bytes long."""
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    return blake2b(data, digest_size=size).hexdigest()


def compute_content_digest(data: bytes) -> str:
    """Return a digest of `data` that is equal for LF and CRLF newlines."""
    return compute_digest(data.replace(b"\r\n", b"\n"))
