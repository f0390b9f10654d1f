"""Which folders a site may watch."""

import os
from pathlib import Path

from django.conf import settings

from apps.feeds.models import Feed
from apps.sites.models import Site
from minesafety.file_names import no_device
from minesafety.refusal import Refusal


def own_area(site: Site) -> Path:
    return settings.FEED_FOLDERS / no_device(site.slug)


def choose_folder(site: Site, given: str, anywhere: bool) -> Path:
    """A relative path lies in the site's own area, and is made if need be. `anywhere` lets it lie outside."""
    area = own_area(site)
    # By its spelling first, so that the answer says nothing about the rest of the server.
    path = Path(os.path.normpath(area / given))
    if not anywhere and not (path.is_relative_to(area) and path.resolve().is_relative_to(area)):
        raise Refusal(f"Choose a folder within {area}. Only an administrator of the installation can name another.")
    path = path.resolve()
    check_folder(site, path)
    others = Feed.objects.filter(kind=Feed.Kind.FOLDER).exclude(site=site).values_list("folder", flat=True)
    if any(_lies_in(path, Path(other)) or _lies_in(Path(other), path) for other in others):
        raise Refusal("That folder overlaps one that another site watches.")
    if path.is_relative_to(area):
        path.mkdir(parents=True, exist_ok=True)
    if not path.is_dir():
        raise Refusal(f"There is no folder {path} on the server.")
    return path


def check_folder(site: Site, path: Path) -> None:
    """Also before each look at it, since a link may have taken the place of a folder."""
    if path.resolve() != path:
        raise Refusal(f"{path} has become a link to another place, so it is not read.")
    if _lies_in(path, settings.HOME):
        raise Refusal("A watched folder cannot lie within minesafety's data folder.")
    if _lies_in(path, settings.FEED_FOLDERS) and not _lies_in(path, own_area(site)):
        raise Refusal("That folder is kept for other sites.")


def _lies_in(path: Path, folder: Path) -> bool:
    """Also by identity, as a file system may ignore letter case, or show one folder in two places."""
    if path.is_relative_to(folder):
        return True
    return folder.exists() and any(above.exists() and above.samefile(folder) for above in (path, *path.parents))
