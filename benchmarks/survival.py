"""kill -9 at seeded random moments of an import, live intake, a tuning run and a report, and then an audit.

python -m benchmarks.survival [--rounds N] [--database sqlite postgresql] [--seed N]

Ctrl-C ends it with the audit, once the round under way is over.
"""

import argparse
import csv
import random
import signal
import sys
from collections.abc import Callable
from functools import partial
from threading import Event

from benchmarks.ordeal.audit import Finding
from benchmarks.ordeal.mine import PARTS, working_mine

VICTIMS = {"worker": 6, "web": 3, "supervisor": 1}  # in every ten rounds


def endure(database: str, rounds: int, dice: random.Random, stop: Event) -> tuple[int, dict[str, Finding]]:
    """Tells of each round on standard error, and returns how many there were."""
    with working_mine(is_scaled=database == "postgresql") as mine:
        mine.round()  # so that the blows fall on work, and not on loading libraries
        victims, number = list[str](), 0
        while number < rounds and not stop.is_set():
            number += 1
            victims = victims or dice.sample(list(VICTIMS), counts=list(VICTIMS.values()), k=sum(VICTIMS.values()))
            victim, activity, share = victims.pop(), dice.choice(list(PARTS)), dice.random()
            part = dice.choice(PARTS[activity]) if victim == "worker" else victim
            running = mine.round(activity, share, partial(mine.kill, part))
            print(database, number, activity, f"{share:.2f}", part, " ".join(running), sep=",", file=sys.stderr)
        for log in mine.tracebacks:
            print(log, file=sys.stderr)
        return number, mine.audit()


def add_options(parser: argparse.ArgumentParser, rounds: int) -> None:
    parser.add_argument("--rounds", type=int, default=rounds, help="on each database")
    parser.add_argument("--database", nargs="+", choices=["sqlite", "postgresql"], default=["sqlite", "postgresql"])
    parser.add_argument("--seed", type=int, default=0)


def run(ordeal: Callable[..., tuple[int, dict[str, Finding]]], options: argparse.Namespace) -> None:
    """Prints the audits, and exits with status 1 on any difference."""
    table, faults = csv.writer(sys.stdout, lineterminator="\n"), []
    table.writerow(["database", "rounds", "what", "expected", "lost", "extra"])
    stop = Event()
    signal.signal(signal.SIGINT, lambda *_: stop.set())
    for database in (database for database in options.database if not stop.is_set()):
        rounds, findings = ordeal(database, options.rounds, random.Random(f"{database} {options.seed}"), stop)
        for what, (expected, lost, extra) in findings.items():
            table.writerow([database, rounds, what, expected, len(lost), len(extra)])
            faults += [f"{database}, {what}: lost {lost[:5]}, extra {extra[:5]}"] * bool(lost or extra)
        sys.stdout.flush()
    sys.exit("\n".join(faults) or None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser, rounds=50)
    run(endure, parser.parse_args())


if __name__ == "__main__":
    main()
