"""What the commands say of a backup."""

from django.template.defaultfilters import pluralize

from apps.operations.backups.container import Manifest

MOST_NAMED = 5


def contents(manifest: Manifest) -> str:
    counts = {
        "site": manifest.sites,
        "row": sum(table["rows"] for table in manifest.tables.values()),
        "file": len(manifest.files),
    }
    return "{}, {} and {}".format(*(f"{count:,} {noun}{pluralize(count)}" for noun, count in counts.items()))


def losses(manifest: Manifest) -> str:
    if not (names := manifest.missing_files):
        return ""
    more = f" and {len(names) - MOST_NAMED:,} more" * (len(names) > MOST_NAMED)
    named = ", ".join(names[:MOST_NAMED])
    return f"\nThese files had been lost from the data folder, so the backup lacks them: {named}{more}."
