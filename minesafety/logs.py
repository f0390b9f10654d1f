import logging
import re

SECRET_PATHS = re.compile(r"(?<=[\s'\"])/(display|setup|invitation/[\w-]+)/[\w-]+")


class WithoutLinks(logging.Formatter):
    """A failed request is logged with its path, which for a display link or a one-time link is the secret."""

    def format(self, record: logging.LogRecord) -> str:
        return SECRET_PATHS.sub(r"/\1/…", super().format(record))
