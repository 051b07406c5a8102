"""Coverage-guided fuzzing of one target. From tests/:

    python -m guards.fuzz cypher FOLDER -max_total_time=600

FOLDER keeps the corpus, and the input behind a failure. The other arguments are libFuzzer's.
"""

import sys
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import atheris

with atheris.instrument_imports(include=["pagebolt"]):
    from guards.targets import TARGETS, Sandbox


def main(name, folder, *options):
    target, corpus = TARGETS[name], Path(folder, name)
    corpus.mkdir(parents=True, exist_ok=True)
    sandbox = Sandbox(mkdtemp(prefix="data-", dir=folder))
    for number, seed in enumerate(target.seeds(sandbox)):
        (corpus / f"seed-{number}").write_bytes(seed)
    defaults = [f"-artifact_prefix={corpus}-", "-timeout=30", "-max_len=2000", "-print_final_stats=1"]
    atheris.Setup([sys.argv[0], str(corpus), *defaults, *options], partial(target.run, sandbox))
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
