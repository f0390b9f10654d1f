"""kill -9 at seeded random moments of an import, live intake, a tuning run and a report, and then an audit.

python -m benchmarks.survival [--rounds N] [--database sqlite postgresql] [--seed N]
"""

import argparse
import csv
import random
import sys
from functools import partial

from benchmarks.ordeal.audit import Finding
from benchmarks.ordeal.mine import PARTS, working_mine

VICTIMS = {"worker": 6, "web": 3, "supervisor": 1}  # in every ten rounds


def endure(database: str, rounds: int, dice: random.Random) -> dict[str, Finding]:
    """Tells of each round on standard error."""
    with working_mine(is_scaled=database == "postgresql") as mine:
        mine.round()  # so that the blows fall on work, and not on loading libraries
        victims: list[str] = []
        for number in range(1, rounds + 1):
            victims = victims or dice.sample(list(VICTIMS), counts=list(VICTIMS.values()), k=sum(VICTIMS.values()))
            victim, activity, share = victims.pop(), dice.choice(list(PARTS)), dice.random()
            part = dice.choice(PARTS[activity]) if victim == "worker" else victim
            running = mine.round(activity, share, partial(mine.kill, part))
            print(database, number, activity, f"{share:.2f}", part, " ".join(running), sep=",", file=sys.stderr)
        for log in mine.tracebacks:
            print(log, file=sys.stderr)
        return mine.audit()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=50, help="on each database")
    parser.add_argument("--database", nargs="+", choices=["sqlite", "postgresql"], default=["sqlite", "postgresql"])
    parser.add_argument("--seed", type=int, default=0)
    options, table, faults = parser.parse_args(), csv.writer(sys.stdout, lineterminator="\n"), []
    table.writerow(["database", "what", "expected", "lost", "extra"])
    for database in options.database:
        dice = random.Random(f"{database} {options.seed}")
        for what, (expected, lost, extra) in endure(database, options.rounds, dice).items():
            table.writerow([database, what, expected, len(lost), len(extra)])
            faults += [f"{database}, {what}: lost {lost[:5]}, extra {extra[:5]}"] * bool(lost or extra)
        sys.stdout.flush()
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
