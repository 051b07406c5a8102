"""The tests here are quick by default. PAGEBOLT_LONG=1 runs the same ones at full length."""

import os

import pytest

LONG = bool(os.environ.get("PAGEBOLT_LONG"))

patient = pytest.mark.timeout(3 * 3600 if LONG else 300)
