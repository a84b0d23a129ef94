"""A profile's scheduled jobs. The harness owns their file, so it is only ever read."""

from ...brain.adapter_record import AdapterRecord
from ...brain.recorded_state import AdapterContent
from ...harnesses.codecs.comparison import create_file_content
from ...harnesses.profiles import Profile
from ...harnesses.repository import Repository
from ...harnesses.routines import NO_ROUTINES, render_routines
from ..desired_adapter import DesiredAdapter
from .files import BinaryHandler


class RoutineHandler(BinaryHandler):
    def read_content(
        self, repository: Repository, record: AdapterRecord, desired: DesiredAdapter | None
    ) -> AdapterContent | None:
        """Return the jobs as routines.yaml would have them, so that their run state is no change."""
        text = render_routines(repository.tree, Profile("", record.directory))
        return create_file_content(record.path, (text or NO_ROUTINES).encode())
