"""Receiving files. Nothing reaches the site's readings until the upload is confirmed."""

import re
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory, TemporaryFile

from django.contrib.auth.models import User
from django.core.files import File
from django.db import transaction

from apps.datasets import originals
from apps.datasets.layouts.mapping import Mapping
from apps.datasets.models import Import, Upload
from apps.jobs.queue import enqueue
from apps.sites.models import Site
from minesafety.refusal import Refusal

# Chinese systems write a file each minute. More than a few are kept as one archive, and so make one import.
MINUTE_FILE = re.compile(r"(.*_(?:CDSS|TJSJ))_(\d{14})\.txt", re.IGNORECASE)
MOST_MINUTE_FILES = 10


def receive(site: Site, user: User | None, files: Sequence[File], mapping: Mapping) -> Upload:
    if not files:
        raise Refusal("Choose at least one file.")
    upload = Upload.objects.create(site=site, user=user)
    try:
        minutes = [file for file in files if MINUTE_FILE.fullmatch(_name(file))]
        bundled = len(minutes) > MOST_MINUTE_FILES
        for file in [_bundle(minutes), *(file for file in files if file not in minutes)] if bundled else files:
            with file.open("rb"):
                originals.keep(upload, file, _name(file))
        upload.files.update(mapping=mapping.to_json())
    except BaseException:
        discard(upload)
        raise
    return upload


@transaction.atomic
def confirm(upload: Upload, user: User | None) -> None:
    """Queues the import."""
    check_waiting(Upload.objects.select_for_update().get(pk=upload.pk))
    files = list(upload.files.all())
    for file in files:
        if problem := file.preview.get("problem"):
            raise Refusal(problem["message"])
    title = f"Import {files[0].name}" + (f" and {len(files) - 1} more" if len(files) > 1 else "")
    function, url = "apps.datasets.importing.run_import", upload.get_absolute_url()
    upload.job = enqueue(upload.site, function, title, {"pk": upload.pk}, user=user, url=url)
    upload.save(update_fields=["job"])


def confirm_or_discard(upload: Upload, user: User | None) -> None:
    """For scripts, which would otherwise leave an upload behind at each refusal."""
    try:
        confirm(upload, user)
    except Refusal:
        discard(upload)
        raise


def discard(upload: Upload) -> None:
    check_waiting(upload)
    for file in upload.files.all():
        file.original.delete(save=False)
    upload.delete()


def leave_out(file: Import) -> None:
    """Drops one file of several, so that the others can be imported."""
    check_waiting(file.upload)
    if file.upload.files.count() == 1:
        raise Refusal("This is the upload's only file. Discard the upload instead.")
    file.original.delete(save=False)
    file.delete()


def check_waiting(upload: Upload) -> None:
    if upload.imported_at:
        raise Refusal("These files are already imported. Each can be withdrawn or read again from its own page.")
    if upload.is_busy:
        raise Refusal("These files are being imported. Wait for that to finish, or cancel it.")


@contextmanager
def on_disk(file: File) -> Iterator[Path]:
    """For a small file that is read at once, and not kept."""
    with TemporaryDirectory(prefix="minesafety-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "upload")
        with path.open("wb") as copy:
            copy.writelines(file.chunks())
        yield path


def _name(file: File) -> str:
    name = PureWindowsPath(file.name or "").name  # which splits at either kind of slash
    return "".join(letter if letter.isprintable() else "?" for letter in name)[-200:] or "unnamed"


def _bundle(files: list[File]) -> File:
    files = sorted(files, key=_name)
    bundle = TemporaryFile()  # noqa: SIM115 (closed once it has been kept)
    with zipfile.ZipFile(bundle, "w") as archive:
        for file in files:
            # With no dates in it, the same files always make the same archive, and so the same hash.
            with file.open("rb"), archive.open(zipfile.ZipInfo(_name(file)), "w") as member:
                shutil.copyfileobj(file, member)
    bundle.flush()
    packed = File(bundle, f"{_name(files[0]).removesuffix('.txt')} and {len(files) - 1} more.zip")
    packed.size = bundle.tell()
    return packed
