"""Calibration mode: for a while, a named sensor's readings are test gas. They are registered, but do not sound."""

import math
from collections.abc import Sequence

from django.db import transaction
from django.db.models import F, Q

from apps.alarms.answers import plain
from apps.alarms.evaluation import own_alarms
from apps.alarms.lifecycle import Kind, call_again
from apps.alarms.limits import check_past
from apps.alarms.models import Basis, State
from apps.alarms.settling import CLOCK_ERROR, rejudge
from apps.sensors import store
from apps.sensors.models import Calibration, Sensor
from apps.sensors.readings import now_ms
from apps.sites.locks import lock
from apps.sites.people import Person, name_of
from minesafety.epoch import MINUTE
from minesafety.refusal import Refusal

USUAL_MINUTES, MOST_MINUTES = 30, 240
CLOCKS_DIFFER = 10_000  # ms, between the machines of one installation
MOST_SENSORS = 50  # at once, so that one click cannot quieten a mine


@transaction.atomic
def start_calibration(
    sensors: Sequence[Sensor], person: Person, minutes: int = USUAL_MINUTES, note: str = ""
) -> list[Calibration]:
    """From now: it never covers a reading that has been stored. For one that is under way, it sets a new end."""
    if not 0 < len(sensors) <= MOST_SENSORS:
        raise Refusal(f"Name the sensors to calibrate: at most {MOST_SENSORS} at once.")
    if not 1 <= minutes <= MOST_MINUTES:
        raise Refusal(f"Calibration mode lasts from 1 to {MOST_MINUTES} minutes.")
    lock(sensors[0].site)
    return [_start(sensor, name_of(person), minutes, plain(note, "A note")) for sensor in sensors]


@transaction.atomic
def end_calibration(
    calibration: Calibration,
    person: Person,
    outcome: str = "",
    test_gas: float | None = None,
    reading: float | None = None,
    note: str = "",
) -> None:
    """End it now, if its time has not run out, and record the result. A result that was recorded stands."""
    lock(calibration.sensor.site)
    calibration.refresh_from_db()
    result = _result(outcome, test_gas, reading)
    if any(getattr(calibration, name) not in ("", None, value) for name, value in result.items()):
        raise Refusal(f"This calibration of {calibration.sensor.tag} has its result already. Add a note instead.")
    for name, value in result.items():
        setattr(calibration, name, value)
    if (note := plain(note, "A note")) or (result and calibration.is_over):
        calibration.note = f"{calibration.note}\n{note or 'Result recorded'} ({name_of(person)})".strip()
    if not calibration.is_over:
        _finish(calibration, name_of(person))
    calibration.save()


def log_calibration(
    sensors: Sequence[Sensor],
    person: Person,
    time: int | None = None,
    outcome: str = "",
    test_gas: float | None = None,
    reading: float | None = None,
    note: str = "",
) -> list[Calibration]:
    """One that was done without calibration mode. It counts towards the due date, and changes no alarm."""
    check_past(time)
    time, by = now_ms() if time is None else time, name_of(person)
    fields = {"started_by": by, "ended_by": by, "note": plain(note, "A note"), **_result(outcome, test_gas, reading)}
    return Calibration.objects.bulk_create(
        Calibration(sensor=sensor, start_time=time, end_time=time, is_over=True, **fields) for sensor in sensors
    )


def end_due_calibrations(now: int | None = None) -> None:
    """For the watchdog. The mode ends by the clock anyway: this sounds a sensor that is high and has sent no more.

    A clock that was set back comes round to calibrations that are over. They are cut short, or they would quieten gas.
    """
    now = now or now_ms()
    again = Q(is_over=True, start_time__lte=now + CLOCK_ERROR, end_time__gt=now + CLOCKS_DIFFER)
    due = Calibration.objects.filter(Q(is_over=False, end_time__lte=now) | (again & Q(end_time__gt=F("start_time"))))
    due = due.select_related("sensor__site")
    for calibration in due:
        with transaction.atomic():
            lock(calibration.sensor.site)
            if still_due := due.filter(pk=calibration.pk).first():
                if still_due.is_over:
                    minutes = round(still_due.seconds / 60)
                    still_due.note = f"{still_due.note}\nCut short from {minutes} min: the clock was set back.".strip()
                _finish(still_due, still_due.ended_by)


def running_calibration(sensor: Sensor) -> Calibration | None:
    return sensor.calibrations.filter(is_over=False).first()


def _start(sensor: Sensor, by: str, minutes: int, note: str) -> Calibration:
    now, running = now_ms(), running_calibration(sensor)
    if running and running.end_time <= now:
        _finish(running, "")
        running = None
    sensor.refresh_from_db()
    if sensor.is_retired:
        raise Refusal(f"{sensor.tag} is retired. Put it back in service first.")
    end = now + minutes * MINUTE
    if running:
        if end - running.start_time > MOST_MINUTES * MINUTE:
            raise Refusal(f"{sensor.tag} would be in calibration mode for over {MOST_MINUTES} minutes in all.")
        running.note = f"{running.note}\nSet to end in {minutes} min. {note}".strip() + f" ({by})"
        _set_end(running, max(end, running.start_time))
        return running
    # The mine's clock may run a little ahead of ours, and what it has already sent was the mine's air.
    sent = store.read(sensor, now, now + max(CLOCK_ERROR, end - now)).times
    earlier = (span for span in sensor.calibration_spans or () if span[0] < end)
    start = max(int(sent.max(initial=now - 1)) + 1, *(span[1] + 1 for span in earlier), now)
    if start >= end or start > now + CLOCK_ERROR:
        raise Refusal(f"{sensor.tag} has readings dated in the future. Put its clock right first.")
    calibration = sensor.calibrations.create(start_time=start, end_time=end, started_by=by, note=note)
    _set_end(calibration, end)
    return calibration


def _finish(calibration: Calibration, by: str) -> None:
    now = now_ms()
    calibration.is_over, calibration.ended_by = True, by if now < calibration.end_time else ""
    _set_end(calibration, max(min(now, calibration.end_time), calibration.start_time))
    _recall(calibration.sensor, calibration.end_time)


def _recall(sensor: Sensor, end: int) -> None:
    """A reading that is still high at the end sounds, even if it only carries on an alarm that was answered."""
    carried_on = own_alarms(sensor).open().filter(basis=Basis.MEASURED, start_time__lt=end, end_time__gte=end)
    for alarm in carried_on.filter(is_historical=False):
        if alarm.state == State.ACKNOWLEDGED:
            call_again(alarm, Kind.RECALLED)


def _set_end(calibration: Calibration, end: int) -> None:
    """Saves it, copies the log's spans to the sensor, and judges again what that may touch."""
    first, calibration.end_time = min(end, calibration.end_time), end
    calibration.save()
    sensor = Sensor.objects.get(pk=calibration.sensor_id)
    spans = sensor.calibrations.order_by("start_time").values_list("start_time", "end_time")
    sensor.calibration_spans = [[start, end] for start, end in spans if start < end] or None
    sensor.version += 1
    sensor.save(update_fields=["calibration_spans", "version"])
    rejudge(sensor, first, f"The calibration of {sensor.tag} ended")
    calibration.sensor.refresh_from_db()


def _result(outcome: str, test_gas: float | None, reading: float | None) -> dict[str, str | float]:
    if outcome not in ("", *Calibration.Outcome.values):
        raise Refusal(f"“{outcome[:40]}” is not an outcome. Use {', '.join(Calibration.Outcome.values)}.")
    numbers = {name: value for name, value in (("test_gas", test_gas), ("reading", reading)) if value is not None}
    if not all(map(math.isfinite, numbers.values())):
        raise Refusal("The test gas and the reading must be numbers.")
    return {**numbers, **({"outcome": outcome} if outcome else {})}
