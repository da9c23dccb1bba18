import pytest

from bot.engine.privacy import purge
from tests.cogs.conftest import server

__all__ = ["server"]


@pytest.fixture(autouse=True)
def _no_purge_is_put_off(monkeypatch):
    """On a slow machine one erasure would otherwise make the next one's purge wait."""
    monkeypatch.setattr(purge, "DATABASE_REST_SECONDS", 0)
    monkeypatch.setattr(purge, "INDEX_REST_SECONDS", 0)
    monkeypatch.setattr(purge, "WAIT_SECONDS", 120)
