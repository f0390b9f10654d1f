"""What the watchdog does for alarms every few seconds."""


def tick() -> None:
    """For all sites. It returns at once: messages are sent on threads of their own."""
