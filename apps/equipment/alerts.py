"""Advisory alerts about machines. Only fresh, complete data or an engineer's entry in the log ends one."""

from apps.alarms.alerts import clear_alert, raise_alert
from apps.equipment.findings import BACK_TO_NORMAL, EDGE_OF_NORMAL, HIGH_RISK, LOW_RISK, Findings
from apps.equipment.models import Machine
from apps.equipment.wording import chance, reasons
from apps.sensors.readings import now_ms

KIND = "equipment"
HEALTH, RISK, STOPPED = "health", "risk", "stopped"
Call = bool | None  # raise it, end it, or leave it as it is


def key_of(machine: Machine, topic: str) -> str:
    return f"machine-{machine.pk}-{topic}"


def update(machine: Machine, found: Findings, time: int, opened: set[str]) -> None:
    """Given findings that are fresh, and the keys of the site's open alerts."""
    for topic, call in ((HEALTH, _health(found)), (RISK, _risk(found)), (STOPPED, _stopped(machine, found))):
        key = key_of(machine, topic)
        if call and key not in opened:
            title, detail = _words(topic, found)
            url, title = machine.get_absolute_url(), f"{machine}: {title}"
            raise_alert(machine.site, key, title, kind=KIND, level="advisory", time=time, url=url, detail=detail)
        elif call is False and key in opened:
            clear_alert(machine.site, key, time)


def clear(machine: Machine, topic: str) -> None:
    clear_alert(machine.site, key_of(machine, topic), now_ms())


def clear_all(machine: Machine) -> None:
    for topic in (HEALTH, RISK, STOPPED):
        clear(machine, topic)


def _health(found: Findings) -> Call:
    if found.health is None or found.is_stopped:
        return None
    if found.health < EDGE_OF_NORMAL:
        return True
    return False if found.health >= BACK_TO_NORMAL and not found.missing else None


def _risk(found: Findings) -> Call:
    if found.risk is None:
        has_no_model = found.is_chance or found.version is None  # as an engineer chose
        return False if has_no_model and not found.error else None
    if found.risk >= HIGH_RISK:
        return True
    return False if found.risk < LOW_RISK and not found.missing else None


def _stopped(machine: Machine, found: Findings) -> Call:
    if not machine.stop_matters:
        return False
    return None if found.error or found.drive in found.missing else found.is_stopped


def _words(topic: str, found: Findings) -> tuple[str, str]:
    if topic == STOPPED:
        return "stopped", f"Its {found.drive} shows that it has stopped, and it is meant to run at all times."
    if topic == HEALTH:
        return "unlike its normal running", f"Health {found.health:.0f} of 100. {reasons(found.health_drivers)}"
    what = f"failing within {found.horizon:.0f} running hours" if found.horizon else "a fault"
    return f"high risk of {what}", f"Risk {chance(found.risk)}. {reasons(found.model_drivers)}"
