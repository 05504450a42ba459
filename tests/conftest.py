"""Set-up shared by all tests: seeded properties, one thread each, and outside data."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run in two processes, so more threads would only compete.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Without this, scikit-learn skips one of its estimator checks.
os.environ.setdefault("SCIPY_ARRAY_API", "1")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def lacking():
    """Return a function that skips for a missing tool or file; in CI it fails instead."""

    def stop(reason):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return stop


@pytest.fixture(scope="session")
def outside_data(lacking):
    """Return a function from a path relative to KAN2HLS_DATA to the file or folder there."""

    def find(name):
        folder = os.environ.get("KAN2HLS_DATA")
        if not folder or not Path(folder, name).exists():
            lacking(f"needs {name} under KAN2HLS_DATA")
        return Path(folder, name).resolve()

    return find
