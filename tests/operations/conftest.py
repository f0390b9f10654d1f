import pytest


@pytest.fixture
def home(transactional_db, settings, tmp_path):
    """An empty installation in this process."""
    settings.HOME, settings.MEDIA_ROOT = tmp_path / "here", tmp_path / "here/files"
    settings.HOME.mkdir()
    (settings.HOME / "secret-key").write_text(settings.SECRET_KEY)
    return settings.HOME
