"""What the watchdog does for alarms every few seconds."""

from apps.alarms.escalation import escalate_unanswered
from apps.alarms.notifications.delivery import dispatch
from apps.alarms.shelving import end_expired_shelves


def tick() -> None:
    """For all sites. It waits for no destination: messages are sent on threads of their own."""
    try:
        end_expired_shelves()
        escalate_unanswered()
    finally:
        dispatch()
