"""The random walk's actions that run samebrain, and the invariants that they check."""

import json
import shutil
import traceback
from typing import NamedTuple

from random_walk_state import (
    OPTIONAL_HARNESSES,
    InvariantViolationError,
    find_markers,
    has_brain_path,
    index_markers,
    is_within,
)
from samples import DEFAULT_LAYOUT, LAYOUTS

UNDO_PROBABILITY = 0.15
SYNC_OPTIONS = ("--yes", "--prefer", "both")
FIX_COMMANDS = {
    "import": ("sync", *SYNC_OPTIONS),
    "update": ("sync", *SYNC_OPTIONS),
    "remove": ("sync", *SYNC_OPTIONS),
    "restore": ("restore", "--yes"),
    "accept": ("accept", "--yes"),
}


class Observation(NamedTuple):
    """The project at one moment."""

    snapshot: dict
    locations: dict  # marker -> the files that contain it
    claude_markers: set
    committable_private_markers: set


def observe_project(state):
    snapshot = state.take_snapshot()
    locations = index_markers(snapshot)
    committable_markers = state.get_committable_private_markers(locations)
    return Observation(snapshot, locations, state.get_claude_markers(), committable_markers)


def list_changed_paths(state, old_snapshot):
    new_snapshot = state.take_snapshot()
    names = old_snapshot.keys() | new_snapshot.keys()
    return sorted(name for name in names if old_snapshot.get(name) != new_snapshot.get(name))


def run_cli(state, *args):
    try:
        result = state.sandbox.run_cli(*args, expected_status=None)
    except (Exception, SystemExit) as error:
        state.log(f"samebrain {' '.join(args)}")
        raise InvariantViolationError("crash", traceback.format_exc()[-1200:]) from error
    if "Traceback" in result.output:
        state.check_invariant("crash", result.output[-1200:])
    return result


def get_findings(state):
    """Return the findings by id, or None if `check` rejects the brain as bad input."""
    result = run_cli(state, "check", "--json")
    if result.status == 2:
        return None
    findings = json.loads(result.stdout)["findings"]
    findings_by_id = {finding["id"]: finding for finding in findings}
    state.check_invariant("unique", [finding for finding in findings if findings_by_id[finding["id"]] is not finding])
    return findings_by_id


def get_inbox_markers(state):
    return find_markers(run_cli(state, "memory", "inbox", "--json").stdout)


def run_write_command(state, snapshot, *args):
    """Run a command that writes, and return whether it applied its plan. `snapshot` is the state before it."""
    result = run_cli(state, *args)
    error_output = result.output.strip()[-400:] if result.status else ""
    state.log(f"samebrain {' '.join(args)} -> {result.status} {error_output}")
    # A command also exits with 1 if its plan was applied, or was empty, and an error finding remains.
    is_applied = result.status == 0 or "\nDone: " in result.output or "Nothing to change" in result.output
    if not is_applied:
        state.check_invariant("atomic", list_changed_paths(state, snapshot))
    return is_applied


def check_plan_invariants(state, before, after, discardable_markers=frozenset()):
    """Check what must hold for every applied plan. The plan may drop `discardable_markers`."""

    def describe_markers(markers):
        return {marker: (before.locations.get(marker), after.locations.get(marker)) for marker in sorted(markers)}

    optional_markers = state.deleted_markers | discardable_markers
    if before.locations.keys() - after.locations.keys() - optional_markers:
        # Text that was added to a generated file moves to the inbox, which is outside the work tree.
        optional_markers |= get_inbox_markers(state)
    lost_markers = before.locations.keys() - after.locations.keys() - optional_markers
    state.check_invariant("lost", describe_markers(lost_markers))
    unloaded_markers = before.claude_markers - after.claude_markers - optional_markers
    state.check_invariant("unloaded", describe_markers(unloaded_markers))
    leaked_markers = after.committable_private_markers - before.committable_private_markers
    state.check_invariant("leak", describe_markers(leaked_markers))


def undo_at_random(state, before, after):
    """Sometimes undo the last plan and check that this restores `before`. Return whether it was undone."""
    if before.snapshot == after.snapshot or state.rng.random() >= UNDO_PROBABILITY:
        return False
    if not run_write_command(state, after.snapshot, "undo", "--yes"):
        state.check_invariant("undo", "the command failed")
    state.check_invariant("undo", list_changed_paths(state, before.snapshot))
    return True


def apply_plan(state, *args):
    """Run a command that writes and check it. Return the new `Observation`, or None if it failed or was undone."""
    before = observe_project(state)
    if not run_write_command(state, before.snapshot, *args):
        return None
    after = observe_project(state)
    check_plan_invariants(state, before, after)
    if undo_at_random(state, before, after):
        return None
    return after


def check_retracted_markers(state, locations, findings):
    # An adapter whose own edit cannot be imported is left alone, with a warning.
    skipped_paths = state.accepted_paths | {finding["path"] for finding in findings if finding["kind"] == "edited"}
    remaining = {}
    for marker in sorted((state.retracted_markers - state.modified_markers) & locations.keys()):
        names = [name for name in locations[marker] if not any(is_within(name, path) for path in skipped_paths)]
        if names:
            remaining[marker] = names
    resurrected = {marker: names for marker, names in remaining.items() if has_brain_path(names)}
    state.check_invariant("resurrected", resurrected)
    state.check_invariant("stale", remaining)


def choose_migrate_args(rng):
    harnesses = ["claude", *rng.sample(OPTIONAL_HARNESSES, rng.randint(0, 2))]
    return ["migrate", "--to", ",".join(harnesses), *rng.choice((DEFAULT_LAYOUT, *LAYOUTS))]


def sync_brain(state):
    args = ["sync"] if state.has_brain() else choose_migrate_args(state.rng)
    after = apply_plan(state, *args, *SYNC_OPTIONS)
    if after is None:
        return
    findings = get_findings(state)
    check_retracted_markers(state, after.locations, (findings or {}).values())
    state.retracted_markers.clear()
    state.synced_markers |= state.modified_markers
    state.modified_markers.clear()

    if findings is None:
        state.check_invariant("clean", "check exited with status 2")
    else:
        errors = [finding for finding in findings.values() if finding["severity"] == "error"]
        if state.accepted_paths:
            # `sync` leaves an accepted file alone, so what follows from that needs another command.
            errors = [error for error in errors if any(FIX_COMMANDS[fix][0] == "sync" for fix in error["fixes"])]
        state.check_invariant("clean", errors)

    if not run_write_command(state, after.snapshot, "sync", *SYNC_OPTIONS):
        state.check_invariant("idempotent", "the second sync failed")
    state.check_invariant("idempotent", list_changed_paths(state, after.snapshot))


def eject_brain(state):
    if not state.has_brain():
        return
    after = apply_plan(state, "eject", "--yes")
    if after is None:
        return
    state.retracted_markers.clear()
    if state.rng.random() < 0.5:
        state.log("delete .brain")
        shutil.rmtree(state.sandbox / ".brain")
        state.check_invariant("unloaded", after.claude_markers - state.get_claude_markers())


def add_fact(state):
    if not state.has_brain():
        return
    text = state.create_sentence(is_private=True)
    after = apply_plan(state, "memory", "add", text)
    if after is None:
        return
    # A fact that resembles an existing one waits in the inbox.
    unsaved_markers = find_markers(text) - after.locations.keys()
    if unsaved_markers:
        state.check_invariant("lost", unsaved_markers - get_inbox_markers(state))


def find_exclusive_markers(locations, path):
    """Return the markers that occur only in the file or directory `path`."""
    return {marker for marker, names in locations.items() if all(is_within(name, path) for name in names)}


def check_other_findings(state, fixed_finding, removed_findings, before, after):
    """Check that no finding in another file disappeared together with text that only that file had."""
    for finding in removed_findings:
        markers = find_exclusive_markers(before.locations, finding["path"])
        markers -= find_exclusive_markers(before.locations, fixed_finding["path"])
        lost_markers = markers - after.locations.keys() - state.deleted_markers
        if lost_markers:
            state.check_invariant("isolated", dict.fromkeys(lost_markers - get_inbox_markers(state), finding))


def apply_fix(state):
    """Apply one of the fixes that a random finding offers."""
    old_findings = get_findings(state) if state.has_brain() else None
    fixable_findings = [finding for finding in (old_findings or {}).values() if finding["fixes"]]
    if not fixable_findings:
        return
    finding = state.rng.choice(fixable_findings)
    fix = state.rng.choice(finding["fixes"])
    state.log(f"{fix} {finding['kind']} {finding['path']}: {finding['message']}")
    command, *options = FIX_COMMANDS[fix]
    before = observe_project(state)
    if not run_write_command(state, before.snapshot, command, finding["id"], *options):
        return
    after = observe_project(state)
    new_findings = get_findings(state)
    if new_findings is None:
        raise InvariantViolationError("fixed", "check exited with status 2")

    state.check_invariant("fixed", new_findings.get(finding["id"]))
    removed_findings = [old_findings[finding_id] for finding_id in old_findings.keys() - new_findings.keys()]
    check_other_findings(state, finding, removed_findings, before, after)
    if fix == "accept":
        changed_ids = (old_findings.keys() ^ new_findings.keys()) - {finding["id"]}
        changed_findings = [(old_findings | new_findings)[finding_id] for finding_id in changed_ids]
        # If the brain has changed too, an accepted adapter can no longer follow it, which is reported instead.
        revealed = [
            other for other in new_findings.values() if (other["kind"], other["path"]) == ("stale", finding["path"])
        ]
        state.check_invariant("accept", [other for other in changed_findings if other not in revealed])
    discardable_markers = set()
    if fix == "restore":
        discardable_markers = find_exclusive_markers(before.locations, finding["path"])
    check_plan_invariants(state, before, after, discardable_markers)

    if undo_at_random(state, before, after):
        state.check_invariant("undo", old_findings.keys() ^ (get_findings(state) or {}).keys())
        return
    state.deleted_markers |= discardable_markers - after.locations.keys()
    if fix == "accept":
        state.accepted_paths.add(finding["path"])
