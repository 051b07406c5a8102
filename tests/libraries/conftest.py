import pytest

from pagebolt.server.connections import quoted
from support import needs
from support.neo4j_peer import TOOLS, Neo4jPeer
from support.server import Graph
from support.sizes import LONG

collect_ignore = [] if LONG else ["test_own_suites.py"]


@pytest.fixture(scope="session")
def empty_neo4j():
    """Gives real Neo4j, emptied and with this password. It is slow to start, so all tests share one."""
    for tool in TOOLS:
        needs.program(tool)

    def emptied(password):
        with peer.driver() as driver:
            graph = Graph(driver, "neo4j")
            for name in graph.column("SHOW CONSTRAINTS YIELD name"):
                graph.run(f"DROP CONSTRAINT {quoted(name)}")
            for name in graph.column("SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP' RETURN name"):
                graph.run(f"DROP INDEX {quoted(name)}")
            graph.run("MATCH (n) DETACH DELETE n")
            if password != peer.auth[1]:
                change = "ALTER CURRENT USER SET PASSWORD FROM $old TO $new"
                Graph(driver, "system").run(change, old=peer.auth[1], new=password)
                peer.auth = ("neo4j", password)
        return peer

    with Neo4jPeer(password="first password", apoc=True, brief=True) as peer:
        yield emptied
