"""The training studio's way into a data set of labelled pictures."""

from functools import partial

import numpy as np

from apps.pictures import files
from apps.pictures.detectors import detector_version
from apps.pictures.labelling import labelled_as_of
from apps.pictures.models import Picture as Stored
from apps.pictures.scenes import scenes_and_splits
from apps.pictures.sets import FALSE_ALARMS
from apps.training.models import Run
from minesafety import images
from minesafety.refusal import Refusal
from worker.ml.fire.pictures import Picture
from worker.ml.fire.problem import FireProblem
from worker.tasks.model_files import load_fitted

LONGEST_SIDE = 640  # pixels: more than the network takes, and a phone's picture decodes much sooner


def load_problem(run: Run) -> FireProblem:
    start = detector_version(run.site, as_of=run.created_at)
    return FireProblem(pictures_for(run), load_fitted(start) if start else None)


def pictures_for(run: Run) -> list[Picture]:
    """The set and the site's hard negatives, as labelled when the run began. Each is named by its hash."""
    own = labelled_as_of(Stored.objects.filter(dataset=run.dataset), run.created_at)
    if not any(picture.boxes for picture in own):
        raise Refusal(f"No picture in “{run.dataset}” has a box round a flame. Label or import some first.")
    taken = {picture.sha256 for picture in own}
    hard = labelled_as_of(Stored.objects.filter(site=run.site, dataset__name=FALSE_ALARMS), run.created_at)
    if not any(picture.split for picture in own):
        for picture in hard:  # they are split with the rest, or a camera's whole scene would be kept from the test
            picture.split = ""
    stored = own + [picture for picture in hard if picture.sha256 not in taken]
    return [
        Picture(each.sha256, partial(_pixels, each), np.array(each.boxes, np.float32).reshape(-1, 4), scene, split)
        for each, (scene, split) in zip(stored, scenes_and_splits(stored), strict=True)
    ]


def _pixels(picture: Stored) -> np.ndarray:
    return images.decode(files.read(str(picture.file.name)), picture.name, LONGEST_SIDE)
