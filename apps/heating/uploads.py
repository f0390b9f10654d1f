"""Files of samples that arrive over HTTP."""

from django.core.files.uploadedfile import UploadedFile

from apps.datasets.tables.limits import check_size
from apps.datasets.uploads import on_disk
from apps.heating.sample_files import MOST_BYTES, Options, read_samples
from apps.heating.samples import Outcome, add_samples
from apps.sites.models import Site
from apps.training.runs import Person


def upload_samples(site: Site, person: Person, file: UploadedFile, **options: str) -> Outcome:
    name = file.name or "The file"
    check_size(name, file.size or 0, MOST_BYTES)
    with on_disk(file) as path:
        return add_samples(site, person, read_samples(path, site.timezone, Options(**options), name), name)
