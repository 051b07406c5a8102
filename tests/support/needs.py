"""What some tests need beyond Python. Without it they skip and say why; in CI they fail instead."""

import os
import shutil
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest
from filelock import FileLock

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
CACHE = ROOT / ".cache"


def missing(reason):
    """End this test (or, at import, this module) for want of something."""
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide this: {reason}", pytrace=False)
    pytest.skip(reason, allow_module_level=True)


def shared(*parts):
    """A path under ../shared, which holds public test data."""
    path = SHARED.joinpath(*parts)
    if not path.exists():
        missing(f"{path} is not there")
    return path


def program(name):
    """The path of a program on PATH."""
    return shutil.which(name) or missing(f"{name} is not installed")


def module(name):
    if find_spec(name) is None:
        missing(f"the Python package {name} is not installed")


@contextmanager
def cache(name):
    """A folder under .cache/ for what a test downloads or builds, held by one test process at a time."""
    folder = CACHE / name
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / f"{name}.lock"):
        yield folder
