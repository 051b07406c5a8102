"""Whatever the text, analysis gives a statement or a client's error."""

import re
from pathlib import Path
from random import Random

from pagebolt.cypher.functions import FUNCTIONS
from pagebolt.cypher.semantics import analyse
from pagebolt.procedures import PROCEDURES
from pagebolt.values.errors import PageboltError


def damaged(count, seed):
    random = Random(seed)
    lines = [
        re.findall(r"\w+|'[^']*'|\S", line)
        for path in sorted(Path(__file__).parent.glob("*.cypher"))
        for line in path.read_text(encoding="utf-8").splitlines()[1:]
    ]
    for _ in range(count):
        words, donor = list(random.choice(lines)), random.choice(lines)
        at, start = random.randrange(len(words)), random.randrange(len(donor))
        words[at : at + random.randrange(3)] = donor[start : start + random.randrange(4)]
        yield " ".join(words).replace("$ ", "$")


def test_damaged_queries_give_only_client_errors():
    procedures = {procedure.name.lower(): procedure for procedure in PROCEDURES}
    functions = {function.name.lower(): function for function in FUNCTIONS}
    codes = set()
    for query in damaged(3000, seed=1):
        try:
            analyse(query, procedures, functions)
            codes.add("accepted")
        except PageboltError as error:
            codes.add(error.code.split(".")[1])
    assert codes == {"accepted", "ClientError"}
