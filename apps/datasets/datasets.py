"""Finding and creating data sets by name, as commands do with --dataset and --site."""

from apps.datasets.models import Dataset
from apps.sites.models import Site
from apps.sites.sites import create_site, find_site, get_site
from minesafety.refusal import Refusal

# It has no members, so only administrators see it.
WORKSPACE = "workspace"


def get_dataset(name: str, task: str, site: Site | str | None = None) -> Dataset:
    place = site if isinstance(site, Site) else get_site(site) if site else find_site(WORKSPACE)
    datasets = Dataset.objects.filter(site=place, task=task)
    if dataset := datasets.filter(name=name.strip()).first():
        return dataset
    known = ", ".join(datasets.values_list("name", flat=True)) or "none yet"
    raise Refusal(f"There is no data set “{name}” in {place or WORKSPACE}. Its data sets for {task} are: {known}.")


def get_or_create_dataset(name: str, task: str, site: Site | None = None) -> tuple[Dataset, bool]:
    """The data set, and whether it is new."""
    name = name.strip()
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise Refusal("A data set's name has 1 to 100 printable characters.")
    site = site or find_site(WORKSPACE) or create_site(WORKSPACE)
    dataset, created = Dataset.objects.get_or_create(site=site, name=name, defaults={"task": task})
    if dataset.task != task:
        raise Refusal(f"The data set “{name}” is for {dataset.task}, not {task}. Choose another name.")
    return dataset, created
