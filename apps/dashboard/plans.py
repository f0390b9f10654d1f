"""Mine plans: the drawings on which sensors are pinned."""

import io
from collections.abc import Sequence
from pathlib import Path
from uuid import uuid4

from django.contrib.auth.models import User
from django.core.files.base import ContentFile, File
from django.db import transaction

from apps.alarms.answers import plain
from apps.dashboard.drawings import rasterised
from apps.dashboard.models import Plan
from apps.jobs.models import Job, Lane
from apps.jobs.queue import enqueue
from apps.sites.models import Site
from minesafety import images
from minesafety.refusal import Refusal

VECTOR_SUFFIXES = (".pdf", ".svg")
SUFFIXES = (*images.PICTURE_SUFFIXES, *VECTOR_SUFFIXES)
LONGEST_SIDE = 4000  # pixels
MOST_PLANS = 50


@transaction.atomic
def upload(site: Site, user: User | None, file: File | None, name: str = "", plan: Plan | None = None) -> Plan:
    """A new plan, or a new drawing for `plan`, whose pins stay. A job turns it into a picture."""
    if file is None or (suffix := Path(file.name or "").suffix.lower()) not in SUFFIXES:
        raise Refusal("Choose a drawing saved as PDF, SVG, PNG, JPEG, WebP, BMP or TIFF. CAD programs export these.")
    if file.size > images.MOST_BYTES:
        raise Refusal(f"A drawing may be at most {images.MOST_BYTES // 2**20} MB.")
    if plan is None and site.plans.count() >= MOST_PLANS:
        raise Refusal(f"A site has at most {MOST_PLANS} plans. Remove one first.")
    plan = plan or Plan(site=site, name=Path(file.name or "").stem[:100])
    plan.name = plain(name, "A plan's name", 100) or plan.name
    _replace(plan, "original", suffix, file)
    title, url = f"Draw the plan “{plan.name}”", plan.get_absolute_url()
    plan.job = enqueue(site, f"{__name__}.draw", title, {"pk": plan.pk}, lane=Lane.REPORTS, user=user, url=url)
    plan.save(update_fields=["name", "job"])
    return plan


def draw(job: Job, pk: int) -> None:
    """Only pixels are ever served, since an SVG or a PDF can carry scripts."""
    from PIL import Image

    for plan in Plan.objects.filter(pk=pk):
        with plan.original.open() as file:
            data, suffix = file.read(), Path(plan.original.name or "").suffix
        data = rasterised(data, suffix, LONGEST_SIDE) if suffix in VECTOR_SUFFIXES else data
        picture = Image.fromarray(images.decode(data, "The drawing", LONGEST_SIDE))
        picture.save(packed := io.BytesIO(), "PNG", compress_level=3)
        plan.width, plan.height = picture.size
        _replace(plan, "picture", ".png", ContentFile(packed.getvalue()), also=["width", "height"])


def _replace(plan: Plan, field: str, suffix: str, content: File, also: Sequence[str] = ()) -> None:
    file = getattr(plan, field)
    old = file.name
    file.save(f"{uuid4().hex}{suffix}", content, save=False)
    plan.save(update_fields=[field, *also] if plan.pk else None)
    if old:
        transaction.on_commit(lambda: file.storage.delete(old))


def remove(plan: Plan) -> None:
    """The sensors' places and order are not the drawing's, and stay."""
    plan.delete()
    for file in (plan.original, plan.picture):
        file.delete(save=False)
