"""Whatever bytes reach a parser, the outcome is an answer or a client's error."""

import subprocess
import sys

import pytest
from guards.targets import TARGETS
from hypothesis import given, settings
from hypothesis import strategies as st

from support import needs
from support.sizes import LONG, size

_PLACES = st.integers(0, 2000)
# Where to cut, how much, and what to put there: new bytes, or a stretch of a seed.
_EDITS = st.tuples(_PLACES, st.integers(0, 3), st.binary(max_size=3) | st.tuples(_PLACES, _PLACES))


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_seeds(sandbox, name):
    target = TARGETS[name]
    seeds = target.seeds(sandbox)

    @settings(max_examples=size(usual=150, full=5000))
    @given(st.sampled_from(seeds), st.lists(_EDITS, max_size=3))
    def survives(seed, edits):
        data = bytearray(seed)
        for place, cut, patch in edits:
            if type(patch) is tuple:
                donor = seeds[patch[0] % len(seeds)]
                patch = donor[patch[1] % len(donor) :][: 1 + patch[0] % 12]
            place %= len(data) + 1
            data[place : place + cut] = patch
        target.run(sandbox, bytes(data))

    survives()


if LONG:

    @pytest.mark.parametrize("name", TARGETS)
    def test_a_minute_of_guided_fuzzing(tmp_path, name):
        needs.module("atheris")
        command = [
            "nice",
            sys.executable,
            "-m",
            "guards.fuzz",
            name,
            tmp_path,
            "-max_total_time=60",
            "-seed=1",
        ]
        outcome = subprocess.run(command, cwd=needs.ROOT / "tests", capture_output=True, text=True)
        assert outcome.returncode == 0, outcome.stdout[-3000:] + outcome.stderr[-3000:]
