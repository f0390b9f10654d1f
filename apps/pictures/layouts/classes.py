"""Which of a set's classes are flame."""

import re
from collections.abc import Iterable
from textwrap import shorten

import charset_normalizer
import yaml

from apps.datasets.tables.words import fold
from apps.pictures.layouts.label_files import Mark
from minesafety.archives import MB, Member
from minesafety.refusal import Refusal

FLAME_WORDS = """fire fires flame flames openfire openflame 火 火焰 明火 火灾 火苗 ogien plomien pozar feuer flamme
    огонь пламя пожар fuego llama fogo feu fuoco"""
FLAME = {fold(word) for word in FLAME_WORDS.split()}
NOT_FLAME = re.compile(r"smoke|烟|烟雾|dym|rauch|дым|humo|(no|non|not)(fire|flame)|fire(extinguisher|hydrant)")
LIST_NAMES = ("classes.txt", "labels.txt", "_darknet.labels")


def is_class_list(member: Member) -> bool:
    return member.path.name.lower() in LIST_NAMES or member.path.suffix.lower() in (".names", ".yaml", ".yml")


def read_class_list(member: Member) -> list[str]:
    """The names by number. Empty for a YAML file that is about something else."""
    text = str(charset_normalizer.from_bytes(member.read(MB)).best() or "")
    if member.path.suffix.lower() not in (".yaml", ".yml"):
        return [line.strip()[:100] for line in text.splitlines() if line.strip()]
    try:
        settings = yaml.load(text, yaml.BaseLoader)  # which makes only text, lists and mappings
    except (yaml.YAMLError, RecursionError) as error:
        raise Refusal(f"{member} is not valid YAML: {' '.join(str(error).split())[:200]}") from None
    names = settings.get("names", []) if isinstance(settings, dict) else []
    if isinstance(names, dict) and all(re.fullmatch("[0-9]{1,4}", key) for key in names):
        by_number = {int(key): name for key, name in names.items()}
        names = [by_number.get(number, str(number)) for number in range(max(by_number, default=-1) + 1)]
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise Refusal(f"{member}: “names” must list the classes' names, or give one for each number.")
    return [name.strip()[:100] for name in names]


def flame_classes(marks: Iterable[Mark], listed: Iterable[str], asked: str) -> set[str]:
    """Their names. A wrong guess would teach the detector that fire is not fire, so any doubt is refused."""
    used = {(mark.name, mark.number) for mark in marks}
    names = {name for name, _ in used}
    known = names | set(listed)
    if asked.strip():
        return {name for word in re.split("[,;，]", asked) if word.strip() for name in _meant_by(word, used, known)}
    if len(known) == 1 and all(name.isdecimal() for name in known):
        return names
    unclear = {name for name in names if fold(name) not in FLAME and not NOT_FLAME.fullmatch(fold(name))}
    if any(fold(name) in FLAME for name in known):  # then "person" is plainly not, but "small fire" may well be
        unclear = {name for name in unclear if name.isdecimal() or any(word in fold(name) for word in FLAME)}
    if unclear:
        raise Refusal(
            f"It is not clear which classes are flame. The labels use: {_list(names)}. "
            "Name the flame classes (with a command, --flame-classes)."
        )
    return {name for name in names if fold(name) in FLAME}


def _meant_by(word: str, used: set[tuple[str, str]], known: set[str]) -> set[str]:
    by_name = {name for name in known if fold(name) == fold(word)}
    if found := by_name or {name for name, number in used if number == word.strip()}:
        return found
    raise Refusal(f"The labels have no class “{word.strip()[:60]}”. Their classes are: {_list(known) or 'none'}.")


def _list(names: set[str]) -> str:
    return shorten(", ".join(sorted(names)), 300)
