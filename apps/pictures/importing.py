"""Adding pictures and labels to a set. A picture is known by its bytes, so importing twice adds nothing twice."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from apps.datasets.models import Dataset
from apps.pictures import files
from apps.pictures.labelling import relabel
from apps.pictures.layouts.boxes import Box, are_alike
from apps.pictures.layouts.classes import flame_classes
from apps.pictures.layouts.folders import sort_out, stem_of
from apps.pictures.layouts.label_files import Label, read_voc, read_yolo
from apps.pictures.models import LONGEST_NAME, Picture
from apps.training.runs import Person, name_of
from minesafety import images
from minesafety.archives import MB, Member
from minesafety.refusal import Refusal

PICTURES_PER_COMMIT = 400
MOST_PROBLEMS_LISTED = 50
MOST_MARKS = 2_000_000  # in all the labels, which are held until their pictures come
Report = Callable[[float, str], None]


@dataclass
class Outcome:
    flame: int = 0  # new pictures that show flames
    clear: int = 0
    unlabelled: int = 0
    boxes: int = 0
    known: int = 0  # pictures that the set had already
    relabelled: int = 0
    kept_labels: int = 0  # that differ from the file's
    flame_classes: list[str] = field(default_factory=list)
    other_classes: dict[str, int] = field(default_factory=dict)  # boxes that were left out
    problem_count: int = 0
    problems: list[str] = field(default_factory=list)

    def note(self, problem: str) -> None:
        self.problem_count += 1
        if len(self.problems) < MOST_PROBLEMS_LISTED:
            self.problems.append(problem)

    def __str__(self) -> str:
        added, others = self.flame + self.clear + self.unlabelled, self.other_classes.items()
        sentences = [
            f"Pictures added: {added:,}.",
            f"With flames: {self.flame:,} (boxes: {self.boxes:,}). With none: {self.clear:,}." * bool(added),
            f"Unlabelled, and so left out of training: {self.unlabelled:,}." * bool(self.unlabelled),
            f"In the set already: {self.known:,}." * bool(self.known),
            f"Given the file's label: {self.relabelled:,}." * bool(self.relabelled),
            f"Kept a label that differs from the file's: {self.kept_labels:,}." * bool(self.kept_labels),
            f"Classes taken as flame: {', '.join(self.flame_classes)}." * bool(self.flame_classes),
            f"Boxes left out: {', '.join(f'{name} ({count:,})' for name, count in others)}." * bool(others),
            f"Files that could not be used: {self.problem_count:,}." * bool(self.problem_count),
        ]
        return " ".join(filter(None, sentences))


def new_picture(
    dataset: Dataset, name: str, data: bytes, header: images.Header, boxes: list[Box] | None, split: str, by: Person
) -> Picture:
    """Its file is stored, but not yet its row."""
    stored, digest = files.keep(dataset.site, data)
    suffix = "" if name.lower().endswith(images.PICTURE_SUFFIXES) else f".{header.format.lower()}"
    return Picture(
        **{"site": dataset.site, "dataset": dataset, "name": (name + suffix)[-LONGEST_NAME:], "file": stored},
        **{"sha256": digest, "look": header.look, "width": header.width, "height": header.height, "split": split},
        boxes=boxes,
        flames=None if boxes is None else len(boxes),
        labelled_by="" if boxes is None else name_of(by),
    )


class Delivery:
    """Files whose labels have been read and whose classes are settled, so that a refusal comes before any change."""

    def __init__(self, members: Sequence[Member], flame_names: str = "") -> None:
        self.folders, self.outcome = sort_out(members), Outcome()
        if not self.folders.pictures and not self.folders.spare_labels:
            raise Refusal("There are no pictures (JPEG, PNG, WebP, BMP or TIFF) and no labels (.txt or .xml) here.")
        for other in self.folders.others:
            self.outcome.note(f"{other}: It is not a picture, a YOLO label or a Pascal VOC label.")
        paired = (label for labels in self.folders.labels.values() for label in labels)
        self.labels = self._read_labels([*paired, *self.folders.spare_labels])
        marks = [mark for label in self.labels.values() for mark in label.marks]
        listed = (name for names in self.folders.class_lists.values() for name in names)
        self.flames = flame_classes(marks, listed, flame_names)
        self.outcome.flame_classes = sorted(self.flames)
        self.outcome.other_classes = dict(Counter(m.name for m in marks if m.name not in self.flames).most_common(20))

    def add_to(
        self, dataset: Dataset, person: Person, split: str = "", overwrite: bool = False, report: Report | None = None
    ) -> Outcome:
        """`split` is for pictures whose folders name none. `overwrite` replaces labels that differ."""
        self.dataset, self.person, self.overwrite = dataset, name_of(person), overwrite
        members = self.folders.pictures
        for start in range(0, len(members), PICTURES_PER_COMMIT):
            batch = []
            for at, member in enumerate(members[start : start + PICTURES_PER_COMMIT], start):
                if report:
                    report(at / len(members), f"Picture {at + 1:,} of {len(members):,}")
                batch.append(self._picture(member, split))
            self._commit([picture for picture in batch if picture])
        used = self._label_earlier_pictures()
        if not (used or self.outcome.known or self.outcome.flame or self.outcome.clear or self.outcome.unlabelled):
            raise Refusal(f"Nothing could be imported. {' '.join(self.outcome.problems[:3])}")
        return self.outcome

    def _read_labels(self, members: Iterable[Member]) -> dict[Member, Label]:
        labels, classes, marks = {}, {}, 0
        for member in members:
            if (folder := (member.origin, member.path.parts[:-1])) not in classes:
                classes[folder] = self.folders.classes_for(member)
            try:
                data = member.read(MB)
                is_voc = member.path.suffix.lower() == ".xml"
                labels[member] = read_voc(data) if is_voc else read_yolo(data, classes[folder])
            except Refusal as refusal:
                self._pass_over(member, refusal)
                continue
            if (marks := marks + len(labels[member].marks)) > MOST_MARKS:
                raise Refusal(f"The labels have more than the limit of {MOST_MARKS:,} boxes. Send them in parts.")
        return labels

    def _pass_over(self, label: Member, reason: object) -> None:
        self.outcome.note(f"{label}: {str(reason).removeprefix(f'{label} ').rstrip('.')}. This label was not used.")

    def _picture(self, member: Member, split: str) -> Picture | None:
        try:
            data = member.read(images.MOST_BYTES)
            header = images.inspect(data, str(member))
        except Refusal as refusal:
            self.outcome.note(str(refusal))
            return None
        boxes = self._boxes(self.folders.labels.get(member, []), header)
        split = self.folders.split_of(member) or split
        return new_picture(self.dataset, member.path.name, data, header, boxes, split, self.person)

    def _boxes(self, labels: Sequence[Member], header: images.Header) -> list[Box] | None:
        """None unless there is a label to trust: a missing or broken one must never pass for "no flame"."""
        if not labels or not all(label in self.labels for label in labels):
            return None
        try:
            first, *others = (self.labels[label].flames(self.flames, header) for label in labels)
            if all(are_alike(first, other) for other in others):
                return first
            self._pass_over(labels[0], f"It disagrees with {labels[-1].path}")
        except Refusal as refusal:
            self._pass_over(labels[0], refusal)
        return None

    def _commit(self, batch: list[Picture]) -> None:
        new: dict[str, Picture] = {}
        in_set = self.dataset.pictures.filter(sha256__in=[picture.sha256 for picture in batch])
        known = set(in_set.values_list("sha256", flat=True))
        again = [each for each in batch if each.sha256 in known or new.setdefault(each.sha256, each) is not each]
        Picture.objects.bulk_create(new.values(), ignore_conflicts=True)  # another import may have added some
        counts = Counter(picture.flames for picture in new.values())
        self.outcome.unlabelled += counts.pop(None, 0)
        self.outcome.clear += counts.pop(0, 0)
        self.outcome.flame += counts.total()
        self.outcome.boxes += sum(picture.flames or 0 for picture in new.values())
        self.outcome.known += len(again)
        stored = {picture.sha256: picture for picture in in_set} if again else {}
        for picture in again:
            stored[picture.sha256] = self._offer(stored[picture.sha256], picture.boxes, picture.split)

    def _offer(self, picture: Picture, boxes: list[Box] | None, split: str) -> Picture:
        """To a picture that is in the set already, where someone may have corrected it."""
        split = (split or picture.split) if self.overwrite else (picture.split or split)
        if boxes is None or (picture.boxes is not None and are_alike(boxes, picture.boxes)):
            boxes = picture.boxes
        elif picture.boxes is None or self.overwrite:
            self.outcome.relabelled += 1
        else:
            self.outcome.kept_labels += 1
            boxes = picture.boxes
        is_same = (boxes, split) == (picture.boxes, picture.split)
        return picture if is_same else relabel(picture, boxes, split, self.person)

    def _label_earlier_pictures(self) -> int:
        """With the labels that came without their pictures. Returns how many pictures they name."""
        spare: dict[str, list[Member]] = defaultdict(list)
        for label in (label for label in self.folders.spare_labels if label in self.labels):
            spare[stem_of(label.path)].append(label)
        owners: dict[str, list[Picture]] = defaultdict(list)
        for picture in self.dataset.pictures.all() if spare else []:
            owners[stem_of(PurePosixPath(picture.name))].append(picture)
        # Such a label's own picture was left out or is in doubt, and a namesake in the set is another picture.
        sent = {stem_of(picture.path) for picture in self.folders.pictures}
        used = 0
        for stem, labels in spare.items():
            if len(owners[stem]) != 1 or stem in sent:
                self._pass_over(labels[0], "No picture, or more than one, goes by its name")
                continue
            picture = owners[stem][0]
            header = images.inspect(files.read(str(picture.file.name)), picture.name)
            self._offer(picture, self._boxes(labels, header), "")
            used += 1
        return used
