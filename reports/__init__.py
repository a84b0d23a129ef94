"""Read-only queries that the command line and the terminal UI share."""
