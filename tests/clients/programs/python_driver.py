"""The checks that test_drivers.py describes, through the Python driver: `sync` or `async`, then the URIs.

They are written once, as coroutines. With the sync driver nothing is ever really awaited.
"""

import asyncio
import inspect
import os
import sys
from contextlib import asynccontextmanager

import neo4j
import pytz
from neo4j.exceptions import AuthError, ClientError, CypherSyntaxError
from neo4j.spatial import CartesianPoint, WGS84Point
from neo4j.time import Date, DateTime, Duration, Time

ASYNC = sys.argv[1] == "async"
DATABASE, PASSWORD = os.environ["DATABASE"], os.environ["PASSWORD"]
VECTORS = neo4j.__version__.startswith("6")

LOCAL = DateTime(2024, 7, 1, 12, 30, 15, 123456789)
VALUES = {
    "null": None,
    "true": True,
    "[-17, -16, 127, 128, 9223372036854775807]": [-17, -16, 127, 128, 2**63 - 1],
    "1.5": 1.5,
    "'naïve 🙂'": "naïve 🙂",
    "{a: [1, 'b'], c: {}}": {"a": [1, "b"], "c": {}},
    "date('1969-12-31')": Date(1969, 12, 31),
    "localtime('12:30:15.123456789')": LOCAL.time(),
    "time('12:30:15+05:30')": Time(12, 30, 15, tzinfo=pytz.FixedOffset(330)),
    "localdatetime('2024-07-01T12:30:15.123456789')": LOCAL,
    "datetime('2024-07-01T12:30:15.123456789-03:00')": pytz.FixedOffset(-180).localize(LOCAL),
    "datetime('2024-07-01T12:30:15.123456789[Europe/Paris]')": pytz.timezone("Europe/Paris").localize(LOCAL),
    "duration('P14M3DT4.000000005S')": Duration(months=14, days=3, seconds=4, nanoseconds=5),
    "point({x: 1.0, y: 2.0})": CartesianPoint((1.0, 2.0)),
    "point({longitude: 1.0, latitude: 2.0, height: 3.0})": WGS84Point((1.0, 2.0, 3.0)),
}


async def done(outcome):
    return await outcome if inspect.isawaitable(outcome) else outcome


@asynccontextmanager
async def closing(resource):
    try:
        yield resource
    finally:
        await done(resource.close())


def connect(uri, password=PASSWORD):
    factory = neo4j.AsyncGraphDatabase if ASYNC else neo4j.GraphDatabase
    return closing(factory.driver(uri, auth=("neo4j", password)))


def session_of(driver, **options):
    return closing(driver.session(database=DATABASE, **options))


def managed(work):
    """A coroutine function as the kind of transaction function that the driver expects."""

    def run_through(transaction):
        try:
            work(transaction).send(None)
        except StopIteration as end:
            return end.value

    return work if ASYNC else run_through


async def rows(runner, query, **parameters):
    return await done((await done(runner.run(query, parameters))).values())


async def summary(session, query):
    return await done((await done(session.run(query))).consume())


async def failure(attempt):
    try:
        await attempt
    except neo4j.exceptions.Neo4jError as error:
        return error
    raise AssertionError("It did not fail.")


async def values(uri, driver, session):
    for literal, value in VALUES.items():
        [[echoed, made]] = await rows(session, f"RETURN $value, {literal}", value=value)
        assert echoed == made == value, (literal, echoed, made)
    opaque = [b"\x00\xff"]
    if VECTORS:
        opaque += [neo4j.vector.Vector([1, -2], kind) for kind in ("i8", "i16", "i32", "i64")]
        opaque += [neo4j.vector.Vector([0.5, -2.0], kind) for kind in ("f32", "f64")]
    for value in opaque:
        [[echoed, node]] = await rows(session, "CREATE (n:Opaque {v: $value}) RETURN $value, n", value=value)
        assert repr(echoed) == repr(node["v"]) == repr(value)
    [[a, link, path]] = await rows(session, "CREATE p = (a:A {x: 1})<-[r:R {y: 2}]-(:B) RETURN a, r, p")
    assert (a.labels, dict(a), link.type, dict(link)) == ({"A"}, {"x": 1}, "R", {"y": 2})
    assert path.start_node.element_id == link.end_node.element_id == a.element_id
    assert path.relationships[0].start_node.labels == {"B"}


async def retry(uri, driver, session):
    [[counter]] = await rows(session, "CREATE (c:Counter {n: 0}) RETURN elementId(c)")
    find, seen = "MATCH (c:Counter) WHERE elementId(c) = $id ", []

    async def increment(transaction):
        [[number]] = await rows(transaction, find + "RETURN c.n", id=counter)
        seen.append(number)
        if len(seen) == 1:
            async with session_of(driver) as rival:
                await rows(rival, find + "SET c.n = 10", id=counter)
        await rows(transaction, find + "SET c.n = $n", id=counter, n=number + 1)

    async with session_of(driver, initial_retry_delay=0.01) as patient:
        await done(patient.execute_write(managed(increment)))
    assert seen == [0, 10]
    assert await rows(session, find + "RETURN c.n", id=counter) == [[11]]


async def bookmarks(uri, driver, session):
    [[mark]] = await rows(session, "CREATE (m:Mark) RETURN elementId(m)")
    given = await done(session.last_bookmarks())
    assert given.raw_values
    query = "MATCH (m:Mark) WHERE elementId(m) = $id RETURN count(m)"
    async with connect(uri) as other, session_of(other, bookmarks=given) as reader:
        assert await done(reader.execute_read(managed(lambda tx: rows(tx, query, id=mark)))) == [[1]]
    assert (await done(driver.execute_query(query, id=mark, database_=DATABASE))).records[0][0] == 1


async def summaries(uri, driver, session):
    written = await summary(session, "CREATE (:A {x: 1})-[:R]->(:B)")
    counters = written.counters
    assert (counters.nodes_created, counters.relationships_created, counters.properties_set) == (2, 1, 1)
    assert (written.query_type, written.database, counters.contains_updates) == ("w", DATABASE, True)
    assert written.server.protocol_version == ((6, 0) if VECTORS else (5, 8))
    assert (await summary(session, "EXPLAIN MATCH (a:A) RETURN a")).plan["identifiers"]
    assert (await summary(session, "PROFILE UNWIND [1, 2] AS x RETURN x")).profile["rows"] == 2
    warned = await summary(session, "MATCH (n:Absent) RETURN n")
    assert [status.gql_status for status in warned.gql_status_objects] == ["02000", "01N50"]
    assert (await done(driver.execute_query("RETURN 1"))).summary.database == "neo4j"


async def errors(uri, driver, session):
    assert isinstance(await failure(rows(session, "RETRUN 1")), CypherSyntaxError)
    error = await failure(rows(session, "UNWIND range(2000, 0, -1) AS x RETURN 1 / x"))
    assert isinstance(error, ClientError)
    assert (error.code, error.message) == ("Neo.ClientError.Statement.ArithmeticError", "/ by zero")
    assert len(await rows(session, "UNWIND range(1, 2500) AS x RETURN x")) == 2500
    async with connect(uri, "wrong") as stranger, session_of(stranger) as refused:
        assert isinstance(await failure(rows(refused, "RETURN 1")), AuthError)


async def walk(uri, driver, session):
    request, numbers = {"query": "graph", "n": 10}, []
    while request:
        async with connect(uri) as fresh, session_of(fresh) as reader:
            [[page]] = await rows(reader, "CALL db.retrieve($request) YIELD page", request=request)
        numbers += [hit["node"]["number"] for hit in page["results"]]
        request = page["has_more"] and {"qid": page["qid"]}
    assert sorted(numbers) == list(range(25))


async def main():
    for uri in sys.argv[2:]:
        for check in (values, retry, bookmarks, summaries, errors, walk):
            async with connect(uri) as driver, session_of(driver) as session:
                await check(uri, driver, session)
            print(uri, check.__name__)


if VECTORS:
    import neo4j.vector
asyncio.run(main())
