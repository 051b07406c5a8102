"""Some cases are too slow for every run at their full size. PAGEBOLT_LONG=1 gives that size."""

import os

LONG = bool(os.environ.get("PAGEBOLT_LONG"))


def size(*, usual, full):
    return full if LONG else usual
