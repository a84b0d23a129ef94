"""Imports the selected edits and untracked files of every asset kind."""

from collections.abc import Sequence

from .assets import import_assets, import_preferred_rules
from .builder import PlanBuilder
from .instruction_sources import Source
from .permissions import import_permissions
from .scopes import import_scopes


def import_changes(builder: PlanBuilder, named_sources: Sequence[Source] = ()) -> None:
    """`named_sources` are the files from `--from` and from other configuration managers that join the instructions."""
    import_preferred_rules(builder)
    import_scopes(builder, named_sources)
    if builder.workspace.is_home:
        from .profiles import import_live_profiles
        from .sources.openclaw import import_live_openclaw

        import_live_profiles(builder)
        import_live_openclaw(builder)
    if builder.is_first:
        from .sources.generators import import_generator_assets

        import_generator_assets(builder)
    import_assets(builder)
    import_permissions(builder)
