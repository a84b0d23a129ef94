"""The kinds of asset that an adapter delivers."""

from enum import StrEnum


class AssetKind(StrEnum):
    """The values are stored in `adapters.lock` and printed by `scan --json`."""

    INSTRUCTIONS = "instructions"
    ALIAS = "alias"  # another name for the shared instructions
    RULE = "rule"
    SKILL = "skill"
    COMMAND = "command"
    AGENT = "agent"
    SERVER = "server"
    PERMISSIONS = "permissions"
    SETTING = "setting"  # one value in a settings file
    LIST_ITEM = "item"  # one item of a list in a settings file
    GENERATED = "generated"  # a file derived from other brain files
    PROFILE_FILE = "profile"  # a persona, memory file or script in a profile directory
    REVIEWED_MEMORY = "reviewed"  # a profile's memory file whose additions go through the inbox
    ROUTINES = "translated"  # a profile's scheduled jobs
