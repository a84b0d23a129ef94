"""Importers for `--from` sources and for the directories of other configuration managers."""
