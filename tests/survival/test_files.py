import errno

import pytest
from django.core.files.base import ContentFile

from minesafety.storage import DataFolder


class TooLarge(ContentFile):
    def chunks(self):
        yield b"half"
        raise OSError(errno.ENOSPC, "No space left on device")


def test_a_file_that_meets_a_full_disk_leaves_nothing_behind(tmp_path):
    storage = DataFolder(tmp_path)
    storage.save("whole", ContentFile(b"whole"))
    with pytest.raises(OSError, match="No space"):
        storage.save("part", TooLarge(b""))
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"whole": b"whole"}
