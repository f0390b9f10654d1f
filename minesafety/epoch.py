"""Times as milliseconds since 1970, UTC. By arithmetic, since `fromtimestamp` fails on Windows for earlier ones."""

from datetime import UTC, datetime, timedelta

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)
SECOND, MINUTE, HOUR, DAY = 1000, 60_000, 3_600_000, 86_400_000


def to_ms(moment: datetime) -> int:
    return (moment - EPOCH) // MILLISECOND


def from_ms(time: int) -> datetime:
    return EPOCH + int(time) * MILLISECOND
