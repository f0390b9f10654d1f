"""Search ranges that an engineer gives in place of the catalogue's."""

import math
import re
from dataclasses import replace
from typing import Any

from apps.training.catalogue.entries import ModelEntry, Setting
from minesafety.refusal import Refusal


def settings_within(model: ModelEntry, ranges: dict[str, list[Any]], trial_limit: int) -> list[Setting]:
    """The model's settings, each narrowed to its range. For a single fit, that one value takes the default's place."""
    names = [setting.name for setting in model.settings]
    for name in ranges.keys() - names:
        raise Refusal(f"{model.name} has no setting “{name[:60]}”. It has: {', '.join(names) or 'none'}.")
    narrowed = [_narrow(each, ranges[each.name]) if each.name in ranges else each for each in model.settings]
    settings = [_fix(each) if trial_limit == 1 and each.name in ranges else each for each in narrowed]
    _check_multiples(settings)
    return settings


def parse_range(text: str) -> list[str]:
    """`16:64`, `16 to 64` or `3, 5`; one value fixes the setting."""
    return re.split(r"\s*(?:[:,;]|\sto\s)\s*", text.strip())


def describe_range(setting: Setting) -> str:
    return ", ".join(map(str, setting.choices)) or f"{setting.low:g} to {setting.high:g}"


def _check_multiples(settings: list[Setting]) -> None:
    """A search rounds a width to suit its heads, but values that were given are not ours to change."""
    given = {setting.name: setting.default for setting in settings}
    for each in settings:
        if each.multiple_of and each.default % (divisor := given[each.multiple_of]):
            raise Refusal(f"{each.name} ({each.default}) must be a multiple of {each.multiple_of} ({divisor}).")


def _fix(setting: Setting) -> Setting:
    if len(setting.choices) > 1 or setting.low < setting.high:
        raise Refusal(f"Ranges are for tuning, and this run is a single fit. Tune, or give {setting.name} one value.")
    if setting.choices:
        return replace(setting, default=setting.choices[0])
    return replace(setting, default=int(setting.low) if setting.scale.endswith("integer") else setting.low)


def _narrow(setting: Setting, given: list[Any]) -> Setting:
    shown = ", ".join(map(str, given))[:60]
    refusal = Refusal(f"“{shown}” is no range for {setting.name}. Keep within {describe_range(setting)}.")
    if setting.scale == "choice":
        wanted = {str(value).lower() for value in given}
        choices = tuple(choice for choice in setting.choices if str(choice).lower() in wanted)
        if not choices or len(choices) < len(wanted):
            raise refusal
        return replace(setting, choices=choices)
    try:
        low, high = map(float, given * 2 if len(given) == 1 else given)
    except (TypeError, ValueError, OverflowError):
        raise refusal from None
    if not setting.low <= low <= high <= setting.high:
        raise refusal
    if setting.scale.endswith("integer") and (low, high) != (math.floor(low), math.floor(high)):
        raise Refusal(f"The range of {setting.name} needs whole numbers, not “{shown}”.")
    return replace(setting, low=low, high=high)
