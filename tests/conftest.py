"""Fixtures for all tests. What a test needs and lacks is a failure in CI, and a skip with a reason elsewhere."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parent.parent


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def need(program):
    return shutil.which(program) or missing(f"needs {program} on PATH")


@pytest.fixture(scope="session")
def corpus():
    """The folder of real recordings; docs/contributing.md gives its layout."""
    folder = Path(os.environ.get("EDGEKIT_CORPUS", ROOT.parent / "shared" / "audio"))
    if not (folder / "readers").is_dir():
        missing("needs the corpus of real recordings: set EDGEKIT_CORPUS")
    return folder


@pytest.fixture(scope="session")
def tool():
    """`tool("gcc")` is that program's path."""
    return need
