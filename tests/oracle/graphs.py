"""Small random graphs, and the indexes and the constraint that go over them.

A property keeps one type, except `m`. Every element starts with a `uid` of its own, by which queries can sort
it the same way on any server.
"""

from dataclasses import dataclass

LABELS = ("A", "B", "C")
TYPES = ("R", "S", "T")

# Property: its type as the query generator names it, and its values.
PROPERTIES = {
    "i": ("int", ["0", "1", "1", "2", "2", "3", "-1", "7"]),
    "j": ("int", ["0", "1", "2"]),
    "f": ("float", ["0.5", "1.0", "2.0", "-1.25", "3.75"]),
    "s": ("str", ["''", "'a'", "'ab'", "'abc'", "'b'", "'Ba'", "' a b '", "'é'", "'1'"]),
    "b": ("bool", ["true", "false"]),
    "l": ("ints", ["[]", "[1]", "[1, 2]", "[2, 1]", "[3, 1, 2, 1]"]),
    "d": ("date", ["date('2020-02-29')", "date('1999-12-31')", "date('2021-01-03')"]),
    "m": (
        "any",
        [
            *("1", "2.0", "2.5", "-3", "0.0 / 0.0", "9007199254740993", "'a'", "'1'", "''", "true", "false"),
            *("[1, 2]", "['a']", "[]", "[0.5]", "[true]", "date('2020-02-29')", "duration('P1D')"),
            *("duration('PT24H')", "datetime('2020-02-29T12:00Z')", "datetime('2020-02-29T13:00+01:00')"),
            *("localtime('12:00')", "time('12:00+01:00')", "localdatetime('2020-02-29T12:00')"),
            *("point({x: 1, y: 2})", "point({longitude: 1, latitude: 2})"),
        ],
    ),
}

CONSTRAINT = "CREATE CONSTRAINT FOR (n:C) REQUIRE n.uid IS UNIQUE"
INDEXES = (
    *(f"CREATE INDEX FOR (n:A) ON (n.{key})" for key in "ifsldm"),
    *(f"CREATE INDEX FOR (n:B) ON ({keys})" for keys in ("n.i, n.s", "n.j, n.m", "n.b", "n.m")),
    *(f"CREATE INDEX FOR ()-[r:R]-() ON (r.{key})" for key in "ism"),
    "CREATE INDEX FOR ()-[r:S]-() ON (r.j, r.i)",
    "CREATE TEXT INDEX FOR (n:B) ON (n.s)",
    "CREATE TEXT INDEX FOR (n:C) ON (n.m)",
    "CREATE TEXT INDEX FOR ()-[r:S]-() ON (r.s)",
)


@dataclass(frozen=True)
class Graph:
    nodes: tuple[str, ...]
    relationships: tuple[str, ...]

    def statement(self, shuffle=None):
        """Cypher that creates the graph; in another order if given a `random.Random`."""
        groups = (self.nodes, self.relationships)
        parts = [
            part for group in groups for part in (shuffle.sample(group, len(group)) if shuffle else group)
        ]
        return "CREATE " + ", ".join(parts)


def random_graph(random):
    def properties(uid, share):
        chosen = [(key, values) for key, (_, values) in PROPERTIES.items() if random.random() < share]
        return ", ".join([f"uid: {uid}", *(f"{key}: {random.choice(values)}" for key, values in chosen)])

    def labels():
        return "".join(f":{label}" for label in LABELS if random.random() < 0.55)

    size = random.randint(4, 7)
    nodes = [f"(n{uid}{labels()} {{{properties(uid, 0.75)}}})" for uid in range(size)]
    relationships = [
        f"(n{random.randrange(size)})-[:{random.choice('RRRSST')} {{{properties(uid, 0.6)}}}]"
        f"->(n{random.randrange(size)})"
        for uid in range(10, 10 + random.randint(size + 1, size + 4))
    ]
    return Graph(tuple(nodes), tuple(relationships))
