"""Where uploads, pictures, models and reports are kept."""

import logging
import os
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage

logger = logging.getLogger(__name__)


class DataFolder(FileSystemStorage):
    def _save(self, name: str, content: File) -> str:
        """Whole and on the disk before any row names it, or else not there at all."""
        try:
            name = super()._save(name, content)  # type: ignore[misc]
            with Path(self.path(name)).open("r+b") as file:
                os.fsync(file.fileno())
        except OSError:
            self.delete(name)
            raise
        return name

    def delete(self, name: str) -> None:
        """Windows keeps a file that someone is reading. Its row has gone by now, so that must fail nothing."""
        try:
            super().delete(name)
        except PermissionError as error:
            logger.warning("%s is no longer needed, but could not be deleted: %s", name, error.strerror)
