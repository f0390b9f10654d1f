"""Time to import, browse and export a zip of labelled pictures.

python -m benchmarks.pictures ZIP [--postgres]
"""

import argparse
from pathlib import Path

from django.core.management import call_command

from benchmarks.in_process import administrator, scratch_django, time_pages, timed


def measure(path: Path) -> None:
    from apps.pictures.models import Picture

    print("step,ms,cpu_ms")
    for name in ("import", "import again"):
        with timed(name):
            call_command("import_pictures", path, dataset="set", site="mine")
    picture = Picture.objects.latest("id")
    url = f"/sites/mine/pictures/{picture.dataset_id}/"
    pages = {"gallery": f"{url}?page=50", "editor": picture.get_absolute_url(), "export": f"{url}export/"}
    time_pages(administrator(), pages | {"thumbnail": f"{picture.file_url}?size=small"})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zip", type=Path)
    parser.add_argument("--postgres", action="store_true")
    with scratch_django((options := parser.parse_args()).postgres):
        measure(options.zip)
