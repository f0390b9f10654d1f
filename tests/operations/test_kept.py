"""Every release opens the backups of all earlier ones. If this fails, mend the product, and not what is kept."""

import gzip
import io
import json

import pandas as pd
import pytest
from django.conf import global_settings

from apps.operations.backups.restoring import restore
from tests.operations.backups import KEPT
from tests.operations.kept import observing


def table(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


@pytest.mark.parametrize("folder", KEPT, ids=lambda folder: folder.name)
def test_a_kept_backup_gives_what_it_gave_when_it_was_made(home, folder, settings):
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS  # the real ones, not the tests' quick one
    expected = json.loads(gzip.decompress((folder / "expected.json.gz").read_bytes()))
    restore(folder / "backup.zip")

    tables, predictions = observing.tables(), observing.predictions(folder)
    for name, text in expected["tables"].items():
        then, now = table(text, dtype=str), table(tables[name], dtype=str)
        assert len(then), name
        pd.testing.assert_frame_equal(now[then.columns], then, obj=name)
    for name, text in expected["predictions"].items():
        then, now = table(text), table(predictions[name])
        assert len(then), name
        pd.testing.assert_frame_equal(now[then.columns], then, rtol=2e-3, atol=2e-3, obj=name)
    assert observing.facts(expected["token"]) == expected["facts"]
