"""From operators to Python.

A plan becomes nested loops in a generator, with a local variable for each slot, so a row costs no call and
no container until it is given out:

    MATCH (a:Person {name: $name})-[:KNOWS]->(b) RETURN b.name

    def f0():
        for v0 in transaction.seek(c0, (s0,)):
            if not equals(v0.get(c1), s0): continue
            for v1 in transaction.expand(v0.id, c2, c3):
                v2 = transaction.endpoint(v1.end)
                yield v2.get(c1),

Nothing that a user wrote appears in the source. Every name is made here, and every string is a constant
that the code refers to.
"""
