"""Hard negatives: pictures that fooled the detector."""

from apps.datasets.datasets import get_or_create_dataset
from apps.pictures.importing import new_picture
from apps.pictures.models import Picture, Split
from apps.pictures.sets import FALSE_ALARMS, TASK
from apps.sites.models import Site
from apps.training.runs import Person
from minesafety import images


def add_hard_negative(site: Site, jpeg: bytes, name: str, user: Person) -> Picture:
    """Keep it as showing no flame. One that is there already keeps its label, which someone may have corrected."""
    header = images.inspect(jpeg, name)
    dataset, _ = get_or_create_dataset(FALSE_ALARMS, TASK, site)
    picture = new_picture(dataset, name, jpeg, header, [], Split.TRAIN, user)
    Picture.objects.bulk_create([picture], ignore_conflicts=True)
    return dataset.pictures.get(sha256=picture.sha256)
