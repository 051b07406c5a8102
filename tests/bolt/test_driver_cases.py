"""Faults that other Bolt servers have had, tried on a real server."""

import json
import socket
import ssl
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest
from neo4j.exceptions import ServiceUnavailable
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from pagebolt.bolt.handshake import VERSIONS
from support import wire
from support.server import InProcessServer, Server
from support.wire import COMMIT, RESET, Structure, Wire, begin, discard, names, pull, run


def client_of(server, version=(5, 8)):
    return Wire(server.address()).log_in(server.auth, version)


def test_two_open_results_can_be_read_alternately(graph):
    with graph.session(fetch_size=1) as session, session.begin_transaction() as transaction:
        first = iter(transaction.run("UNWIND [1, 2, 3] AS x RETURN x"))
        second = iter(transaction.run("RETURN 9"))
        assert [next(result)[0] for result in (first, second, first, first)] == [1, 9, 2, 3]
        transaction.commit()


def test_large_and_borderline_values_come_back_unchanged(graph):
    values = ["x" * 200_000, {f"key{number}": number for number in range(70_000)}, list(range(-17, 129))]
    assert graph.value("RETURN $values", values=values) == values


@pytest.mark.parametrize("version", VERSIONS)
def test_datetimes_are_stored_and_compared_on_every_version(server, graph, version):
    noon = 1_719_835_200  # 2024-07-01T12:00Z.
    zones = [(0, 0), (19_800, 19_800), ("Europe/Paris", 7200)]
    if version >= (5, 0):
        times = [Structure(0x69 if zone != offset else 0x49, [noon, 5, zone]) for zone, offset in zones]
    else:
        times = [
            Structure(0x66 if zone != offset else 0x46, [noon + offset, 5, zone]) for zone, offset in zones
        ]
    earlier = "datetime('2024-07-01T12:00Z') < n.at <= $t + duration('PT1S')"
    with client_of(server, version) as client:
        client.ask(run("UNWIND $times AS t CREATE (:Event {at: t})", {"times": times}, db=graph.name), pull())
        query = f"MATCH (n:Event) WHERE {earlier} RETURN n ORDER BY id(n)"
        received = client.ask(run(query, {"t": times[0]}, db=graph.name), pull())
    nodes = [reply.body[0].fields for reply in received[1:-1]]
    assert [node[2]["at"] for node in nodes] == times
    assert {len(node) for node in nodes} == {4 if version >= (5, 0) else 3}


def test_a_vector_written_over_bolt_6_is_a_list_to_older_clients(server, graph):
    vector = Structure(0x56, [b"\xc8", b"\x01\xfe"])
    read = run("MATCH (n) RETURN n", db=graph.name), pull()
    with client_of(server, (6, 0)) as new, client_of(server) as old:
        new.ask(run("CREATE ({v: $v})", {"v": vector}, db=graph.name), pull())
        for client, expected in [(new, vector), (old, [1, -2])] * 2:
            assert client.ask(*read)[1].body[0].fields[2] == {"v": expected}


def test_writes_are_counted_and_ids_are_known_at_once(graph):
    [(number, element_id)], summary = graph.execute("CREATE (a:T {x: 1}) RETURN id(a), elementId(a)")
    assert (type(number), type(element_id)) == (int, str)
    counters = summary.counters
    assert (counters.nodes_created, counters.labels_added, counters.properties_set) == (1, 1, 1)
    assert not graph.summary("MERGE (:T {x: 1})").counters.contains_updates


def test_a_client_that_vanishes_in_a_write_blocks_nobody(server, graph):
    graph.run("CREATE (:Counter {n: 0})")
    with client_of(server) as client:
        client.ask(begin(db=graph.name), run("MATCH (c:Counter) SET c.n = 100"), pull())
        client.send(run("UNWIND range(1, 10000000) AS x RETURN x"), pull())
        client.stream.read(1000)
    assert graph.value("MATCH (c:Counter) SET c.n = c.n + 1 RETURN c.n") == 1


def test_reset_stops_a_query_and_undoes_its_transaction(server, graph):
    endless = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN sum(a % b)"
    with client_of(server) as client:
        client.ask(begin(db=graph.name), run("CREATE (:Undone)"), pull())
        client.send(run(endless), pull(), COMMIT)
        while not graph.run("SHOW TRANSACTIONS YIELD currentQuery AS q WHERE q = $q RETURN q", q=endless):
            pass
        client.send(RESET)
        received = client.receive(4)
    assert names(received[-2:]) == "IGNORED SUCCESS"
    assert [reply.code for reply in received if reply.name == "FAILURE"] == [
        "Neo.ClientError.Transaction.Terminated"
    ]
    assert graph.value("MATCH (n) RETURN count(n)") == 0


def test_discarding_a_result_still_makes_all_its_writes(server, graph):
    with client_of(server) as client:
        statement = run("UNWIND range(1, 3000) AS x CREATE (n) RETURN x", db=graph.name)
        assert client.ask(statement, pull(1), discard())[-1].body["stats"]["nodes-created"] == 3000
    assert graph.value("MATCH (n) RETURN count(n)") == 3000


def test_a_long_result_streams_in_flat_memory(tmp_path):
    query = "UNWIND range(1, 500) AS a UNWIND range(1, 500) AS b RETURN a * b, $padding"
    with InProcessServer(tmp_path) as server, client_of(server) as client:
        client.ask(run(query, {"padding": ""}), discard())
        tracemalloc.start()
        try:
            client.send(run(query, {"padding": "x" * 400}), pull(), wire.GOODBYE)
            received = sum(map(len, iter(lambda: client.stream.read(1 << 16), b"")))
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert received > 100_000_000
    assert peak < 10_000_000


def test_routing_works_behind_a_mapped_port(server):
    forwarded = bytearray()

    def copy(source, target):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                forwarded.extend(data)
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    class Forward(BaseRequestHandler):
        def handle(self):
            with socket.create_connection(server.address()) as upstream, ThreadPoolExecutor(1) as pool:
                pool.submit(copy, upstream, self.request)
                copy(self.request, upstream)

    with ThreadingTCPServer(("127.0.0.1", 0), Forward) as forwarder:
        threading.Thread(target=forwarder.serve_forever, args=[0.01], daemon=True).start()
        with server.driver(uri="neo4j://{}:{}".format(*forwarder.server_address)) as driver:
            assert driver.execute_query("RETURN 'for' + 'warded'").records[0][0] == "forwarded"
        forwarder.shutdown()
    assert b"forwarded" in forwarded


def test_a_get_on_the_bolt_port_finds_the_server(server):
    with Wire(server.address()) as client:
        client.send(f"GET / HTTP/1.1\r\nHost: {server.options['bolt']}\r\n\r\n".encode())
        assert json.loads(client.stream.read().partition(b"\r\n\r\n")[2])["bolt_direct"] == server.uri


def test_with_login_off_drivers_connect_but_foreign_pages_do_not(tmp_path):
    with Server(tmp_path, auth=None) as server:
        assert server.graph().value("RETURN 1") == 1
        url = f"ws://{server.options['bolt']}"
        with pytest.raises(InvalidStatus, match="403"), connect(url, origin="https://site.test", proxy=None):
            pass
        with connect(url, origin=server.http_url, proxy=None) as websocket:
            websocket.send(wire.proposal((5, 8)))
            assert websocket.recv() == b"\x00\x00\x08\x05"


def test_required_tls_turns_plain_clients_away(tmp_path):
    with Server(tmp_path, tls="required") as server:
        with pytest.raises(ServiceUnavailable):
            server.driver(uri=f"bolt://{server.options['bolt']}").verify_connectivity()
        trusting = ssl.create_default_context(cafile=server.data / "tls" / "certificate.pem")
        with Wire(server.address(), trusting).log_in(server.auth) as client:
            assert len(client.ask(run("UNWIND range(1, 30000) AS x RETURN x"), pull())) == 30_002
