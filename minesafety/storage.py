"""Where uploads, pictures, models and reports are kept."""

import logging

from django.core.files.storage import FileSystemStorage

logger = logging.getLogger(__name__)


class DataFolder(FileSystemStorage):
    def delete(self, name: str) -> None:
        """Windows keeps a file that someone is reading. Its row has gone by now, so that must fail nothing."""
        try:
            super().delete(name)
        except PermissionError as error:
            logger.warning("%s is no longer needed, but could not be deleted: %s", name, error.strerror)
