"""What is fuzzed: each parser of ours, with the real engine behind it.

A target takes any bytes. It returns if the outcome was an answer or a client's error, and raises otherwise.
Its seeds are well-formed inputs for a fuzzer to damage. Nothing is committed but by the `conversation`.
"""

import json
import logging
from collections.abc import Callable
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from pagebolt.bolt.backend import Client, Options
from pagebolt.bolt.errors import ProtocolViolation
from pagebolt.bolt.handlers import Link
from pagebolt.bolt.handshake import Handshake
from pagebolt.bolt.limits import Limits
from pagebolt.bolt.machine import Machine, Turn
from pagebolt.bolt.packer import Packer
from pagebolt.bolt.structures import Dialect
from pagebolt.bolt.unpacker import Unpacker
from pagebolt.search.models import ModelError, load_models
from pagebolt.server.engine import Engine
from pagebolt.server.settings import Settings
from pagebolt.values.control import Control
from pagebolt.values.errors import PageboltError
from support import wire
from support.wire import Structure

CLIENT = Client("bolt-1", "127.0.0.1", 1)

GRAPH = [
    "CREATE FULLTEXT INDEX words FOR (n:Doc) ON EACH [n.title, n.text]",
    "CREATE FULLTEXT INDEX notes FOR ()-[r:CITES]-() ON EACH [r.note]",
    "CREATE VECTOR INDEX near FOR (n:Doc) ON n.embedding",
    "CREATE INDEX FOR (n:Doc) ON (n.rank)",
    """UNWIND range(1, 6) AS i
    CREATE (:Doc {title: 'red fox ' + i, text: 'the quick fox jumps', rank: i, tags: ['a', 'b' + i % 2],
        day: date('2020-01-01') + duration({days: i}), embedding: [1.0, i, 0.5],
        tenant: ['acme', '*'][i % 2]})""",
    "MATCH (a:Doc), (b:Doc {rank: a.rank + 1}) CREATE (a)-[:CITES {note: 'see the fox'}]->(b)",
]

REQUESTS = [
    {"query": "quick fox", "tenant": "acme", "n": 2, "ttl": 5, "matches": True, "citation": True},
    {"embedding": [1, 2, 0.5], "all_tenants": True, "exact": True, "min_similarity": 0.5, "limit": 3},
    {"query": "fox", "embedding": [1, 0, 0], "tenant": "acme", "roles": ["a"], "subject": "s", "rrf_k": 9},
    {"mode": "id", "all_tenants": True, "order": "day DESC", "group_by": "tags", "max_passages": 2, "n": 1},
    {"query": "red", "tenant": "acme", "filters": {"rank": {"gte": 2, "not": [4]}, "tags": ["a"]}, "n": 1},
    {"query": "red", "tenant": "acme", "where": "node.rank > $least", "params": {"least": 1}, "n": 1},
    {"query": "red", "all_tenants": True, "text_index": "words", "search_properties": {"title": 2}},
    {"embedding": [1, 1, 1], "all_tenants": True, "vector_index": "near", "include_properties": ["rank"]},
    {
        "query": "fox",
        "all_tenants": True,
        "mode": "ranked_then_id",
        "ranked_limit": 2,
        "max_results": 5,
        "n": 1,
    },
    {"query": "fox", "tenant": "acme", "labels": ["Doc"], "match": "all_terms", "rerank": True, "n": 1},
]

_VALUES = [
    *(None, True, -17, 2**40, 0.5, "é", b"\x00", list(range(20)), [0.5] * 20, {"a": [{"b": None}]}),
    *(Structure(0x44, [1]), Structure(0x54, [1, 3600]), Structure(0x74, [1]), Structure(0x64, [1, 2])),
    *(Structure(0x49, [1, 2, 3600]), Structure(0x69, [1, 2, "Europe/Oslo"]), Structure(0x45, [1, 2, 3, 4])),
    *(Structure(0x58, [4326, 1.0, 2.0]), Structure(0x59, [9157, 1.0, 2.0, 3.0])),
    Structure(0x56, [b"\xc6", bytes(8)]),
]

_FULL_TEXT = [
    'title:(red OR "quick fox"~2)^3 AND NOT jumps',
    "+fo? -qu*k text:fxo~1 *:*",
    r"/f[a-z]+(x|y){1,2}/ \+ [a TO z} title:{* TO 5]",
]


class Faults(logging.Handler):
    """Raises what the server would only log."""

    def emit(self, record):
        if record.exc_info:
            raise record.exc_info[1]


class Sandbox:
    """An engine in this process, on a small graph."""

    def __init__(self, directory):
        # Tests pass nodes as parameters. No client can, so the result cache has no key for them.
        settings = Settings(
            data=Path(directory), auth="none", result_cache=0, query_memory=16, query_timeout=20
        )
        self.engine = Engine(settings, load_models((), None))
        self._session = self.engine.login({}, CLIENT)
        for statement in GRAPH:
            self._session.begin(Options(implicit=True), Control()).run(statement, {})

    def run(self, query, timeout=None, /, **parameters):
        """The first rows, once they have been packed as for a client; or None after a client's error."""
        transaction = self._session.begin(Options(timeout=timeout), Control())
        try:
            with client_errors():
                rows, _ = transaction.run(query, parameters).fetch(20)
                Packer(Dialect()).pack(rows)
                return rows
        finally:
            transaction.rollback()


@contextmanager
def client_errors():
    try:
        yield
    except PageboltError as error:
        error.message.encode()
        # Neo4j gives these codes to some mistakes of a query, and so do we.
        if error.code.endswith("UnknownError") and not isinstance(error, ModelError):
            raise


def packstream(sandbox, data):
    with client_errors():
        (value,) = Unpacker(Limits()).fields(b"\xb1\x10" + data, Dialect(vectors=True))
        sandbox.run("RETURN $v, toStringOrNull($v), $v < $v ORDER BY $v", v=value)
        sandbox.run("CREATE (:Doc {rank: $v})", v=value)


def conversation(sandbox, data):
    """The handshake, framing and the state machine. The first byte is the size of the pieces that arrive."""
    handshake, machine, step = Handshake(), None, 1 + int.from_bytes(data[:1])
    logger, faults = logging.getLogger("pagebolt"), Faults()
    logger.addHandler(faults)
    try:
        for piece in (data[start : start + step] for start in range(1, len(data), step)):
            if machine is None:
                handshake.receive(piece)
                if handshake.version is None:
                    continue
                link = Link(CLIENT, handshake.version, "127.0.0.1:2", None, handshake.by_manifest)
                machine, piece = Machine(sandbox.engine, link, Limits()), handshake.unread
            machine.receive(piece)
            turn = machine.advance(inline=True)
            while turn in (Turn.MORE, Turn.THREAD):
                machine.advance(inline=False)
                turn = machine.advance(inline=True)
            wire.replies(machine.take_output())
    except ProtocolViolation:
        assert machine is None
    finally:
        logger.removeHandler(faults)
        if machine is not None:
            machine.close()


def cypher(sandbox, data):
    sandbox.run(data.decode(errors="ignore"), 0.5, p=1, x="a", list=[1, "b"], map={"a": 1})


def full_text(sandbox, data):
    sandbox.run("CALL db.index.fulltext.queryNodes('words', $text)", text=data.decode(errors="ignore"))


def qid(sandbox, data):
    text = data.decode(errors="ignore")
    assert not sandbox.run("CALL db.retrieve({qid: $qid, tenant: 'another'}) YIELD page", qid=text)
    sandbox.run("CALL db.retrieve({qid: $qid, tenant: 'acme'}) YIELD page", qid=text)


def request(sandbox, data):
    try:
        given = msgspec.json.decode(data)
        packed = wire.pack(given)
    except (ValueError, StopIteration, RuntimeError):  # Not JSON, or no value that Bolt could carry.
        return
    with client_errors():
        retrieve(sandbox, Unpacker(Limits()).fields(b"\xb1\x10" + packed, Dialect())[0])


def retrieve(sandbox, given):
    """As rows, and as two pages."""
    sandbox.run("CALL db.retrieve($request) YIELD node", request=given)
    for (page,) in sandbox.run("CALL db.retrieve($request) YIELD page", request=given) or ():
        if page["qid"]:
            sandbox.run("CALL db.retrieve($request) YIELD page", request=given | {"qid": page["qid"]})


def _conversations(sandbox):
    requests = [
        wire.begin(db="neo4j", mode="r", tx_timeout=500, tx_metadata={"pagebolt_scope": {"tenant": "acme"}}),
        *(wire.run("RETURN $a", {"a": _VALUES[:16]}), wire.pull(1, qid=0), wire.discard(), wire.COMMIT),
        wire.run("MATCH (n) RETURN n", bookmarks=[], notifications_minimum_severity="WARNING"),
        *(wire.pull(2), wire.RESET, wire.request("ROUTE", {"address": "a:1"}, [], {"db": "neo4j"})),
        wire.GOODBYE,
    ]
    return [
        b"".join((b"\xff", wire.proposal(version), *wire.login(("ann", "secret"), version), *requests))
        for version in ((4, 4), (5, 4), (5, 8))
    ]


def _queries(sandbox):
    tests = Path(__file__).parents[1]
    queries = (tests / "language/accepted.cypher").read_bytes().splitlines()[1:]
    expressions = (tests / "functions/expressions.txt").read_bytes().splitlines()
    return queries + [b"RETURN " + line for line in expressions if line[:1] not in b" #"]


def _qids(sandbox):
    return [
        sandbox.run("CALL db.retrieve($r) YIELD page", r=REQUESTS[0] | {"ttl": 300})[0][0]["qid"].encode()
    ]


class Target(NamedTuple):
    run: Callable[[Sandbox, bytes], None]
    seeds: Callable[[Sandbox], list[bytes]]


TARGETS = {
    "packstream": Target(packstream, lambda _: list(map(wire.pack, _VALUES))),
    "conversation": Target(conversation, _conversations),
    "cypher": Target(cypher, _queries),
    "full_text": Target(full_text, lambda _: [text.encode() for text in _FULL_TEXT]),
    "qid": Target(qid, _qids),
    "request": Target(request, lambda _: [json.dumps(each).encode() for each in REQUESTS]),
}
