"""What every command builds on."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError, OperationalError, connection

from apps.sites.models import Site
from apps.sites.sites import create_site, find_site, find_zone
from minesafety.file_names import expanded
from minesafety.priority import Priority, give_way
from minesafety.refusal import Refusal


class MineCommand(BaseCommand):
    """Tables go to standard output, all else to standard error, and a refusal is one line with status 1."""

    requires_system_checks: list[str] = []  # they import every view, which would double the time to start
    priority = Priority.BULK

    def run_from_argv(self, argv: list[str]) -> None:
        # Off the command line Django's parser raises, where on it argparse would print its usage and exit with 2.
        try:
            self.create_parser(argv[0], argv[1]).parse_args(argv[2:])
        except CommandError as error:
            sys.exit(f"CommandError: {str(error).removeprefix('Error: ')}. See --help.")
        give_way(self.priority)
        super().run_from_argv(argv)

    def execute(self, *arguments: Any, **options: Any) -> Any:
        try:
            options |= {name: expanded(given) for name, given in options.items() if _is_paths(given)}
            return super().execute(*arguments, **options)
        except BrokenPipeError:
            # The reader, such as `head`, has had enough. Python would complain again on flushing at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return None
        except (Refusal, OSError) as refusal:
            raise CommandError(refusal) from None
        except DatabaseError as error:
            raise CommandError(_explain(error)) from None

    def say(self, text: str) -> None:
        self.stderr.write(text, style_func=str)

    def print_csv(self, lines: Iterable[str]) -> None:
        for text in lines:
            self.stdout.write(text, ending="")

    @contextmanager
    def site_or_new(self, name: str, timezone: str | None) -> Iterator[Site]:
        """A new site stays only if the block stores something in it."""
        if site := find_site(name):
            takes_zone = site.timezone_assumed and not site.sources.exists()
            yield site
            if takes_zone and timezone and timezone != site.timezone:
                self._adopt_zone(site, timezone)
            return
        site = create_site(name, timezone)
        try:
            yield site
        except BaseException:
            # Another command may have found the site meanwhile.
            Site.objects.filter(pk=site.pk, uploads=None, datasets=None, sources=None).delete()
            raise
        self.say(f"Created the site “{site.slug}”, in the time zone {site.timezone}.")

    def _adopt_zone(self, site: Site, timezone: str) -> None:
        """The register often comes first, and gives nobody a reason to name the zone."""
        with suppress(Refusal):  # a fixed offset suits a file, but is not a mine's zone
            site.timezone, site.timezone_assumed = find_zone(timezone), False
            site.save()
            self.say(f"The site “{site.slug}” had no readings yet, so its time zone is now {site.timezone}.")


def add_site_and_period(parser: CommandParser) -> None:
    parser.add_argument("--site", required=True)
    parser.add_argument("--from", help="the first time to include, such as 2026-03-14 or 2026-03-14T08:00")
    parser.add_argument("--to", help="the first time to leave out")


def _is_paths(given: object) -> bool:
    return isinstance(given, list) and all(isinstance(one, Path) for one in given)


def _explain(error: DatabaseError) -> str:
    try:
        if Site._meta.db_table not in connection.introspection.table_names():
            return "The database is not set up. Run the command `migrate` first."
    except OperationalError:
        pass
    return f"The database failed: {error}"
