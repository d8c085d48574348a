import pytest
from export_fixtures import file, seeded  # noqa: F401
from frozen_tools import also_frozen

import atenbind as ab


@pytest.fixture
def unfrozen_only():
    """For a test whose program cannot be frozen, or which would notice a second call."""


@pytest.fixture(autouse=True)
def _frozen_too(request, monkeypatch):
    """Every program that a test of unfrozen programs calls is also a test of `freeze()`."""
    if request.path.name.startswith("test_program_") and "unfrozen_only" not in request.fixturenames:
        monkeypatch.setattr(ab.Program, "__call__", also_frozen(ab.Program.__call__))
        monkeypatch.setattr(ab.Program, "run", also_frozen(ab.Program.run))
