"""Read-only views of a directory tree, and the overlay that plans write to."""
