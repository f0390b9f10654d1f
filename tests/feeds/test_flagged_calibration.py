from apps.alarms.calibration_mode import start_calibration
from apps.feeds.watchdog import check_site
from tests.history import MINUTE, add_sensor


def test_gas_that_its_feed_goes_on_calling_calibration_sounds(site, sender, clock):
    def run(minutes, quality="calibration"):
        for _ in range(minutes // 10):
            clock.now += 10 * MINUTE
            sender([{"sensor": tag, "time": clock.now, "value": values[tag], "quality": quality} for tag in values])
        check_site(site, 0, clock.now)
        return [(alert.title, alert.sounds) for alert in site.alerts.filter(cleared_time=None)]

    values = {"Gassy": 2.0, "Clean": 0.1, "Declared": 2.0}
    sensors = {tag: add_sensor(site, tag) for tag in values}
    start_calibration([sensors["Declared"]], "Anna", minutes=120)
    assert run(30) == []
    assert run(20) == [("Gassy is over a limit in a long calibration", True)]
    assert site.alerts.get().is_statutory_methane
    assert run(10, "good") == []


def test_a_whole_district_of_them_cannot_be_shelved(site, sender, clock):
    tags = [add_sensor(site, f"T{number}").tag for number in range(12)]
    for _ in range(5):
        clock.now += 10 * MINUTE
        sender([{"sensor": tag, "time": clock.now, "value": 2.0, "quality": "calibration"} for tag in tags])
    check_site(site, 0, clock.now)
    assert [alert.is_statutory_methane for alert in site.alerts.all()] == [True] * 12
