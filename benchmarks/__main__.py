"""Run the sections that are named, or all of them. The exit status is 1 if a target is missed."""

import argparse
import sys

from benchmarks import (
    analysis,
    chances,
    doors,
    harness,
    learned,
    playtests,
    review,
    side_by_side,
    speed,
    strength,
    trust,
    verdicts,
    waits,
)

SECTIONS = {
    section.__name__: section
    for section in (
        speed.engine,
        speed.plugins,
        speed.search,
        speed.start,
        speed.objects,
        speed.scale,
        side_by_side.kinds,
        side_by_side.against_built_ins,
        side_by_side.plugins_apart,
        side_by_side.league,
        side_by_side.c_program,
        side_by_side.mixed_table,
        waits.tournament_waits,
        waits.net_waits,
        waits.balance_waits,
        waits.forecasts,
        analysis.variants,
        analysis.decisions,
        analysis.large_league,
        strength.ladder,
        learned.learned,
        learned.expert,
        learned.learned_ladder,
        chances.calibration,
        chances.agreement,
        learned.fitting,
        learned.training,
        review.labels,
        doors.programs,
        doors.environments,
        trust.intervals,
        trust.pairs,
        trust.twins,
        trust.verdicts,
        playtests.playtests,
        verdicts.balance_verdicts,
    )
}

parser = argparse.ArgumentParser("benchmarks", description=__doc__)
parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
parser.add_argument("--against", metavar="REVISION", help="for the sections that compare speeds")
asked = parser.parse_args()
if unknown := set(asked.sections) - set(SECTIONS):
    sys.exit(f"There is no section {unknown.pop()}. Choose from: {', '.join(SECTIONS)}.")
if asked.against:
    side_by_side.check_out(asked.against)
for name in asked.sections or SECTIONS:
    print(f"\n{name}")
    SECTIONS[name]()
sys.exit(f"\nMissed: {'; '.join(harness.missed)}" if harness.missed else 0)
