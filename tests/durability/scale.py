"""The tests here are quick by default. PAGEBOLT_LONG=1 runs the same ones at full length."""

import pytest

from support.sizes import LONG

patient = pytest.mark.timeout(3 * 3600 if LONG else 300)
