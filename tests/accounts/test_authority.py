"""Every procedure and command, for each kind of account. A new one fails here until it is classified."""

import neo4j
import pytest

from pagebolt.cypher.syntax import tree
from pagebolt.cypher.syntax.parser import parse
from support.accounts import FORBIDDEN, create_user
from support.server import Graph

ANYONE, READ, WRITE, SCHEMA, ADMIN = range(5)

# What each procedure needs, written down apart from what it declares.
PROCEDURES_BY_LEVEL = {
    ANYONE: """
        db.index.fulltext.awaitEventuallyConsistentIndexRefresh db.index.fulltext.listAvailableAnalyzers
        db.info db.ping dbms.clientConfig dbms.cluster.routing.getRoutingTable dbms.components dbms.info
        dbms.licenseAgreementDetails dbms.routing.getRoutingTable dbms.showCurrentUser tx.getMetaData
    """,
    READ: """
        apoc.meta.data apoc.meta.graph apoc.meta.schema apoc.meta.subGraph apoc.schema.nodes
        apoc.schema.properties.distinct apoc.util.sleep db.awaitIndex db.awaitIndexes
        db.index.fulltext.queryNodes db.index.fulltext.queryRelationships db.index.vector.embed
        db.index.vector.queryNodes db.index.vector.queryRelationships db.labels db.propertyKeys
        db.relationshipTypes db.rerank db.retrieve db.rretrieve db.schema.nodeTypeProperties
        db.schema.relTypeProperties db.schema.visualization tx.setMetaData
    """,
    WRITE: """
        apoc.create.addLabels apoc.merge.node apoc.merge.relationship apoc.refactor.mergeNodes
        db.create.setNodeVectorProperty db.create.setRelationshipVectorProperty db.create.setVectorProperty
    """,
    SCHEMA: """
        apoc.schema.assert db.index.vector.createNodeIndex
    """,
    ADMIN: """
        db.clearQueryCaches db.configure db.cursors db.nodeAt dbms.cursorUsage dbms.listConfig
        dbms.rotateCursorKey
    """,
}
PROCEDURES = {name: level for level, names in PROCEDURES_BY_LEVEL.items() for name in names.split()}

# These run for real, so each either changes nothing or names something that does not exist.
ADMINISTRATION = [
    "CREATE USER neo4j IF NOT EXISTS SET PASSWORD 'long enough'",
    "ALTER USER nobody IF EXISTS SET STATUS SUSPENDED",
    "CREATE ROLE reader IF NOT EXISTS",
    "CREATE DATABASE neo4j IF NOT EXISTS",
    "ALTER DATABASE nothing IF EXISTS SET ACCESS READ ONLY",
    "DROP USER nobody IF EXISTS",
    "DROP ROLE nothing IF EXISTS",
    "DROP DATABASE nothing IF EXISTS",
    "RENAME USER nobody IF EXISTS TO somebody",
    "GRANT ROLE admin TO neo4j",
    "REVOKE ROLE reader FROM neo4j",
    "REVOKE ACCESS ON DATABASE * FROM reader",
    "REVOKE IMPERSONATE (*) ON DBMS FROM reader",
]
STATEMENTS = dict.fromkeys(ADMINISTRATION, ADMIN) | {
    "SHOW USERS": ADMIN,
    "SHOW ROLES": ADMIN,
    "SHOW PRIVILEGES": ADMIN,
    "SHOW SETTINGS": ADMIN,
    "CREATE INDEX by_p IF NOT EXISTS FOR (n:L) ON (n.p)": SCHEMA,
    "CREATE CONSTRAINT one_q IF NOT EXISTS FOR (n:L) REQUIRE n.q IS UNIQUE": SCHEMA,
    "DROP INDEX nothing IF EXISTS": SCHEMA,
    "DROP CONSTRAINT nothing IF EXISTS": SCHEMA,
    "CREATE ()": WRITE,
    "PROFILE MERGE (:M)": WRITE,
    "MATCH (n:Nothing) DETACH DELETE n": WRITE,
    "FOREACH (i IN [] | CREATE ())": WRITE,
    "CALL () { CREATE () } IN TRANSACTIONS": WRITE,
    "RETURN 1 AS x UNION CALL () { CREATE () } RETURN 2 AS x": WRITE,
    "MATCH (n) RETURN n": READ,
    "RETURN COUNT { () }": READ,
    "RETURN [(a)-->(b) | a]": READ,
    "CALL db.ping() YIELD success MATCH (n) RETURN n": READ,
    "EXPLAIN CREATE ()": READ,
    "SHOW INDEXES": READ,
    "SHOW CONSTRAINTS": READ,
    "RETURN 1": ANYONE,
    "SHOW CURRENT USER": ANYONE,
    "SHOW DATABASES": ANYONE,
    "SHOW PROCEDURES": ANYONE,
    "SHOW FUNCTIONS": ANYONE,
    "SHOW TRANSACTIONS": ANYONE,
    "TERMINATE TRANSACTION 'neo4j-transaction-0'": ANYONE,
}

# Its roles, what else marks it, and the most that it may do.
ACCOUNTS = {
    "no role": ([], None, ANYONE),
    "reader": (["reader"], None, READ),
    "editor": (["editor"], None, WRITE),
    "architect": (["architect"], None, SCHEMA),
    "admin": (["admin"], None, ADMIN),
    "tenant user": ([], "tenant", READ),
    "tenant user given admin": (["admin"], "tenant", READ),
    "admin under a stated scope": (["admin"], "scope", READ),
    "impersonated reader": (["reader"], "impersonated", READ),
}


def calls(graph):
    """A call of each procedure, with null for every argument."""
    listed = graph.run("SHOW PROCEDURES YIELD name, argumentDescription")
    return {name: f"CALL {name}({', '.join(['null'] * len(arguments))})" for name, arguments in listed}


def test_every_procedure_is_classified(graph):
    assert sorted(calls(graph)) == sorted(PROCEDURES)


def test_every_administration_command_is_walked():
    walked = {type(parse(statement).body).__name__ for statement in ADMINISTRATION}
    every = {kind.__name__ for kind in tree.AdministrationCommand.__subclasses__()}
    assert every - walked == {"ChangeOwnPassword"}  # Open to all, on proof of the old password.


@pytest.mark.parametrize("account", ACCOUNTS)
def test_an_account_may_do_exactly_what_its_level_allows(server, graph, account):
    roles, mark, level = ACCOUNTS[account]
    auth = create_user(server, *roles, home=graph.name, tenant="acme" if mark == "tenant" else None)
    if mark == "impersonated":
        theirs = server.graph(graph.name, impersonated_user=auth[0])
    else:
        theirs = Graph(server.driver(auth), graph.name)
    metadata = {"pagebolt_scope": {"tenant": "acme"}} if mark == "scope" else None

    def forbidden(statement):
        try:
            theirs.run(neo4j.Query(statement, metadata))
        except neo4j.exceptions.ClientError as error:
            # A procedure may object to its nulls, but only once it has been let in.
            assert error.code == FORBIDDEN or statement not in STATEMENTS, error
            assert "SyntaxError" not in error.code, error
            return error.code == FORBIDDEN
        return False

    needs = STATEMENTS | {call: PROCEDURES[name] for name, call in calls(graph).items()}
    assert {each for each in needs if forbidden(each)} == {each for each in needs if needs[each] > level}
