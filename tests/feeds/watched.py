from apps.feeds import heartbeats
from apps.feeds.watchdog import Watchdog
from apps.sensors.register import add_sensors, new_sensor

TAGS = [f"T{number}" for number in range(30)]


class Mine:
    """Thirty sensors, read every 20 seconds, and a watchdog that looks as often."""

    def __init__(self, site, sender, clock):
        self.site, self.sender, self.clock, self.watchdog = site, sender, clock, Watchdog()
        add_sensors(site, [new_sensor(site, tag, kind="methane") for tag in TAGS])
        self.run(40)

    def run(self, seconds, tags=TAGS, parts=heartbeats.PARTS, **unusual):
        for _ in range(seconds // 20):
            self.clock.now += 20_000
            rows = [{"sensor": tag, "time": self.clock.now, "value": 0.1} | unusual.get(tag, {}) for tag in tags]
            assert not rows or self.sender(rows).status_code == 201
            for part in set(parts) - {heartbeats.WATCHDOG}:
                heartbeats.beat(part, self.clock.now)
            self.watchdog.look(self.clock.now)

    @property
    def open(self):
        return sorted(self.site.alerts.filter(cleared_time=None).values_list("title", flat=True))
