from tests.feeds.conftest import clock, sender

__all__ = ["clock", "sender"]
