"""Which label file and which split belong to each picture, in the folder layouts that tools write."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath, PureWindowsPath

from apps.pictures.layouts.classes import is_class_list, read_class_list
from minesafety.archives import MB, Member
from minesafety.images import PICTURE_SUFFIXES
from minesafety.refusal import Refusal

# Folders that say what kind of file they hold, and so differ between a picture and its label.
KIND_FOLDER = re.compile(r"(jpeg)?images?|imgs?|pictures|photos|labels?|annotations?|anns?|xmls?|txts?|yolo|voc")
SPLIT_NAME = re.compile(r"(?:autosplit_|obj_)?(train|val|test)(?:ing|id|idation)?(?:[-_ ]?(?:\d+|set|data))?")
PAPERWORK = re.compile(r"(readme|licen[cs]e|notes|trainval|predefined_classes|obj\.data).*|.*\.(cache|md)")
MOST_LISTED = 1_000_000  # names in all the lists of classes and of splits


@dataclass
class Folders:
    pictures: list[Member] = field(default_factory=list)
    labels: dict[Member, list[Member]] = field(default_factory=dict)  # by picture
    spare_labels: list[Member] = field(default_factory=list)  # their pictures may have been sent before
    others: list[Member] = field(default_factory=list)
    class_lists: dict[Member, list[str]] = field(default_factory=dict)
    listed_splits: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # by a picture's stem

    def classes_for(self, label: Member) -> list[str]:
        """From the list that lies nearest to it."""
        nearest = max(self.class_lists, key=lambda listing: _nearness(listing, label), default=None)
        return self.class_lists[nearest] if nearest else []

    def split_of(self, picture: Member) -> str:
        listed = self.listed_splits.get(stem_of(picture.path), set())
        return min(listed) if len(listed) == 1 else _folder_split(picture)


def stem_of(path: PurePosixPath) -> str:
    """What a picture and its label have in common. Some tools name the label `a.jpg.txt`."""
    stem = path.stem.casefold()
    return stem.rpartition(".")[0] if stem.endswith(PICTURE_SUFFIXES) else stem


def sort_out(members: Sequence[Member]) -> Folders:
    found = Folders(pictures=[member for member in members if member.path.suffix.lower() in PICTURE_SUFFIXES])
    stems, labels = {stem_of(picture.path) for picture in found.pictures}, []
    listed = 0
    for member in members:
        name, suffix = member.path.name.lower(), member.path.suffix.lower()
        if suffix in (".txt", ".xml") and stem_of(member.path) in stems:
            labels.append(member)
        elif is_class_list(member):
            if names := read_class_list(member):
                found.class_lists[member] = names
                _check_listed(listed := listed + len(names))
        elif suffix == ".txt" and (split := _split_named(member.path.stem)):
            for stem in _listed_stems(member):
                found.listed_splits[stem].add(split)
                _check_listed(listed := listed + 1)
        elif suffix not in PICTURE_SUFFIXES and not PAPERWORK.fullmatch(name) and "imagesets" not in _folders(member):
            (labels if suffix in (".txt", ".xml") else found.others).append(member)
    for key in (_beside, _in_same_place, _by_name):
        labels = _pair(found, labels, key)
    found.spare_labels = labels
    return found


def _check_listed(count: int) -> None:
    if count > MOST_LISTED:
        raise Refusal(f"The lists of classes and splits have more than the limit of {MOST_LISTED:,} names.")


def _pair(found: Folders, labels: list[Member], key: Callable[[Member], Hashable]) -> list[Member]:
    """Gives labels to the pictures that have none yet, where `key` leaves no doubt, and returns the rest."""
    pictures: dict[Hashable, list[Member]] = defaultdict(list)
    for picture in found.pictures:
        pictures[key(picture)].append(picture)
    taken, rest = set(found.labels), []
    for label in labels:
        owners = pictures.get(key(label), [])
        if len(owners) == 1 and len({_folder_split(label), _folder_split(owners[0])} - {""}) > 1:
            owners = []  # a namesake in another split
        if len(owners) == 1 and owners[0] not in taken:
            found.labels.setdefault(owners[0], []).append(label)
        else:
            rest.append(label)
    return rest


def _beside(member: Member) -> Hashable:
    return member.origin, _in_same_place(member)


def _in_same_place(member: Member) -> Hashable:
    folders = (_split_named(name) or name for name in _folders(member) if not KIND_FOLDER.fullmatch(name))
    return *folders, stem_of(member.path)


def _by_name(member: Member) -> Hashable:
    return stem_of(member.path)


def _folders(member: Member) -> list[str]:
    return [part.casefold() for part in member.path.parts[:-1]]


def _folder_split(member: Member) -> str:
    return next(filter(None, map(_split_named, reversed(_folders(member)))), "")


def _split_named(name: str) -> str:
    return found[1] if (found := SPLIT_NAME.fullmatch(name.casefold())) else ""


def _listed_stems(listing: Member) -> Iterator[str]:
    """Darknet and ultralytics list paths, and Pascal VOC lists bare stems."""
    lines = listing.read(32 * MB).decode("utf-8-sig", "replace").casefold().splitlines()
    paths = (PureWindowsPath(line.strip()) for line in lines if line.strip())  # which splits at either kind of slash
    return (path.stem if path.suffix in PICTURE_SUFFIXES else path.name for path in paths)


def _nearness(listing: Member, label: Member) -> tuple[bool, int, int]:
    pairs = zip(listing.path.parts[:-1], label.path.parts, strict=False)
    shared = next((at for at, (one, other) in enumerate(pairs) if one != other), len(listing.path.parts) - 1)
    return listing.origin == label.origin, shared, -len(listing.path.parts)
