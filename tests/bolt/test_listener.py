"""What happens on sockets: back-pressure, limits, vanishing clients, draining and WebSockets."""

import asyncio
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import uvloop
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from pagebolt.bolt.accepting import Acceptor
from pagebolt.bolt.limits import Limits
from pagebolt.bolt.listener import Listener
from support import wire
from support.scripted_backend import AUTH, Backend
from support.wire import COMMIT, RESET, Wire, begin, names, pull, run


class Served(ExitStack):
    """A listener on a thread of its own, with a single worker, so that a test shows if one is tied up."""

    def __init__(self, connections=4096, **limits):
        super().__init__()
        self.backend, self.loop, self.problems = Backend(), uvloop.new_event_loop(), []
        self.loop.set_exception_handler(lambda _, context: self.problems.append(context))
        thread = threading.Thread(target=self.loop.run_forever)
        thread.start()
        self.callback(self.loop.close)
        self.callback(thread.join)
        self.callback(self.loop.call_soon_threadsafe, self.loop.stop)
        self.listener = Listener(self.backend, self.enter_context(ThreadPoolExecutor(1)), Limits(**limits))
        sock = socket.create_server(("127.0.0.1", 0))
        self.address = sock.getsockname()

        async def accept():
            return Acceptor(sock, "Bolt", connections, self.listener.admit)

        self.acceptor = asyncio.run_coroutine_threadsafe(accept(), self.loop).result()
        self.callback(lambda: self.drain(0).result())

    def drain(self, grace):
        async def drain():
            await self.acceptor.close()
            await self.listener.drain(grace)

        return asyncio.run_coroutine_threadsafe(drain(), self.loop)

    def connect(self):
        return self.enter_context(Wire(self.address))

    def client(self):
        return self.connect().log_in(AUTH)

    def websocket(self, **options):
        return connect("ws://{}:{}".format(*self.address), proxy=None, **options)


@pytest.fixture
def served():
    with Served() as served:
        yield served
    assert not served.problems


def answers(client):
    return client.ask(run("count", {"to": 1}), pull())[1].body == [1, ""]


def settled(read):
    """The value of `read()` once it has stopped changing."""
    before = None
    while before != (before := read()):
        time.sleep(0.2)
    return before


def test_reset_stops_running_work(served):
    client = served.client()
    client.send(run("wait"), pull())
    served.backend.waiting.wait()
    client.send(RESET)
    received = client.receive(3)
    assert names(received) == "FAILURE IGNORED SUCCESS"
    assert received[0].code == "Neo.ClientError.Transaction.Terminated"
    assert answers(client)


def test_reset_is_heard_during_a_statement_larger_than_the_backlog(served):
    client = served.client()
    client.send(run("write"), pull(), run("wait", {"batch": "x" * 3_000_000}), pull())
    served.backend.waiting.wait()
    client.send(RESET)
    assert names(client.receive(5)) == "SUCCESS SUCCESS FAILURE IGNORED SUCCESS"


def test_running_work_does_not_hold_up_other_connections(served):
    slow, quick = served.client(), served.client()
    slow.send(run("wait"), pull())
    served.backend.waiting.wait()
    assert names(quick.ask(run("echo"), pull())) == "SUCCESS RECORD SUCCESS"
    served.backend.release.set()
    assert names(slow.receive(2)) == "SUCCESS RECORD SUCCESS"


@pytest.mark.parametrize("last", [run("write"), run("wait"), run("count", {"to": 10**9}) + pull()])
def test_a_vanishing_client_frees_its_transaction(served, last):
    client = served.client()
    client.ask(begin())
    client.send(last)
    client.close()
    assert served.backend.rolled_back.wait(60)
    assert answers(served.client())


def test_rows_are_made_no_faster_than_they_are_read(served):
    client = served.client()
    client.send(run("count", {"to": 1000, "padding": "x" * 100_000}), pull())
    assert settled(lambda: served.backend.rows_made) < 500
    assert answers(served.client())  # The only worker is free.
    assert [reply.body[0] for reply in client.receive(2)[1:-1]] == list(range(1, 1001))


def test_input_is_left_unread_past_the_backlog_and_answered_later(served):
    client = served.client()
    client.send(run("wait"), pull())
    served.backend.waiting.wait()
    pair, sent = run("echo", {"x": "x" * 20_000}) + wire.discard(), []

    def flood():
        for _ in range(3000):
            sent.append(client.send(pair))

    with ThreadPoolExecutor(1) as sender:
        sender.submit(flood)
        assert settled(lambda: len(sent)) < 2000
        served.backend.release.set()
        assert "FAILURE" not in names(client.receive(2 + 2 * 3000))


def test_connections_past_the_limit_are_closed_until_one_leaves():
    with Served(connections=2) as served:
        first, second = served.client(), served.client()
        assert served.connect().is_closed()
        first.close()
        assert settled(lambda: len(served.listener.connections)) == 1
        assert answers(served.client())
        assert answers(second)


def test_a_client_has_a_limited_time_to_log_in():
    with Served(login_seconds=1) as served:
        prompt, silent, greeting = served.client(), served.connect(), served.connect().shake_hands()
        assert silent.is_closed()
        assert greeting.is_closed()
        assert answers(prompt)


def test_draining_lets_a_transaction_end_and_closes_the_idle(served):
    working, idle = served.client(), served.client()
    working.ask(begin(), run("write"), pull())
    drained = served.drain(60)
    assert idle.is_closed()
    with pytest.raises(ConnectionRefusedError):
        served.connect()
    assert names(working.ask(COMMIT)) == "SUCCESS"
    assert working.is_closed()
    drained.result()


def test_draining_terminates_what_outlasts_the_grace(served):
    client = served.client()
    client.send(run("wait"), pull())
    served.backend.waiting.wait()
    served.drain(0.01).result()
    assert (served.backend.log, served.listener.connections) == (["rollback"], set())


@pytest.mark.parametrize("sent", [wire.proposal((3, 0)), b"\x16\x03\x01"])
def test_a_client_that_shares_no_version_gets_zeros(served, sent):
    client = served.connect()
    client.send(sent)
    assert client.stream.read() == bytes(4)


def http(served, text):
    client = served.connect()
    client.send(text.encode())
    head, _, body = client.stream.read().decode().partition("\r\n\r\n")
    return head, body


def test_a_plain_get_is_answered_with_the_discovery_document(served):
    head, body = http(served, "GET / HTTP/1.1\r\nHost: example.test:9\r\n\r\n")
    assert head.startswith("HTTP/1.1 200")
    assert "application/json" in head
    assert json.loads(body) == {"bolt_direct": "bolt://example.test:9"}


@pytest.mark.parametrize(
    "text",
    [
        "POST /db HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}",
        "HELLO?\r\n",
        "GET / HTTP/1.1\r\nUpgrade: websocket\r\n\r\n",
        "GET / HTTP/1.1\r\nOrigin: http://stranger.test\r\n\r\n",
    ],
)
def test_other_http_is_refused_in_http(served, text):
    head, body = http(served, text)
    assert head.startswith("HTTP/1.1 4")
    assert body


@pytest.mark.parametrize("origin", [None, "http://friend.test"])
def test_bolt_runs_over_a_websocket(served, origin):
    with served.websocket(origin=origin) as websocket:
        websocket.send([wire.MAGIC, wire.proposal((5, 8))[4:]])  # One message in two frames.
        assert websocket.recv() == b"\x00\x00\x08\x05"
        websocket.send(b"".join([*wire.login(AUTH), run("echo", {"x": "x" * 200_000}), pull(), wire.GOODBYE]))
        received = wire.replies(b"".join(websocket))
    assert names(received) == "SUCCESS SUCCESS SUCCESS RECORD SUCCESS"
    assert received[3].body == ["x" * 200_000]


def test_a_page_of_another_origin_gets_no_websocket(served):
    with pytest.raises(InvalidStatus, match="403"), served.websocket(origin="http://stranger.test"):
        pass


@pytest.mark.parametrize(("frame", "code"), [("text", 1003), (bytes(1_100_000), 1009)], ids=["text", "huge"])
def test_a_websocket_closes_on_a_frame_that_cannot_be_bolt(served, frame, code):
    with served.websocket(compression=None) as websocket, pytest.raises(ConnectionClosed) as closed:
        websocket.send(frame)
        websocket.recv()
    assert closed.value.rcvd is None or closed.value.rcvd.code == code  # A reset may overtake the reason.
