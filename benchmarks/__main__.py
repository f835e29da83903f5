"""Run the sections that are named, or all of them. The exit status is 1 if a target is missed."""

import sys

from benchmarks import doors, harness, learned, review, side_by_side, speed, strength, trust

SECTIONS = {
    section.__name__: section
    for section in (
        speed.engine,
        speed.plugins,
        speed.search,
        speed.start,
        speed.objects,
        speed.scale,
        side_by_side.first_release,
        side_by_side.mixed_table,
        strength.ladder,
        learned.learned,
        learned.expert,
        learned.learned_ladder,
        learned.calibration,
        learned.training,
        review.labels,
        doors.programs,
        doors.environments,
        trust.intervals,
        trust.verdicts,
    )
}

if unknown := set(sys.argv[1:]) - set(SECTIONS):
    sys.exit(f"There is no section {unknown.pop()}. Choose from: {', '.join(SECTIONS)}.")
for name in sys.argv[1:] or SECTIONS:
    print(f"\n{name}")
    SECTIONS[name]()
sys.exit(f"\nMissed: {'; '.join(harness.missed)}" if harness.missed else 0)
