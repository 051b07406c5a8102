"""What a client that has no password can make the server hold."""

import socket
import tracemalloc
from contextlib import ExitStack, suppress

import pytest

from pagebolt.server.accounts import logins
from pagebolt.server.accounts.errors import TooManyLogins
from support.server import Server

GREETINGS = {
    "bolt": b"\x60\x60\xb0\x17\x00\x00\x08\x05" + bytes(12),
    "http": b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n",
    "grpc": b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\x00\x00\x00\x04\x00\x00\x00\x00\x00",
}


def is_answered(connection, greeting):
    try:
        connection.sendall(greeting)
        return connection.recv(1) != b""
    except ConnectionError:
        return False


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("small"), grpc="127.0.0.1:0", max_connections=3) as server:
        yield server


@pytest.mark.parametrize("listener", GREETINGS)
def test_each_listener_turns_away_connections_past_the_limit_until_one_leaves(small, listener):
    with ExitStack() as held:

        def connect():
            connection = held.enter_context(socket.create_connection(small.address(listener), timeout=60))
            return is_answered(connection, GREETINGS[listener])

        assert [connect() for _ in range(5)] == [True, True, True, False, False]
        held.close()
        while not connect():
            held.close()


def test_a_handshake_that_never_comes_is_not_waited_for(tmp_path):
    with Server(tmp_path, grpc="127.0.0.1:0", tls="required", login_timeout=0.2) as server:
        for listener in GREETINGS:
            with socket.create_connection(server.address(listener), timeout=20) as silent:
                assert silent.recv(1) == b""


def test_repeating_one_slowed_guess_cannot_take_every_thread():
    gate, waiting = logins.Logins(), []
    for number in range(6):
        gate.attempt("ann", f"guess {number}", None, "stranger")
    with pytest.raises(TooManyLogins):
        for _ in range(256):
            waiting.append(gate.attempt("ann", "guess 5", None, "stranger"))
    assert len(waiting) < 16


def test_the_throttle_keeps_no_names():
    gate = logins.Logins()
    tracemalloc.start()
    try:
        for number in range(90):
            with suppress(TooManyLogins):
                gate.attempt(f"{number:16000}", "guess", None, "stranger")
        assert tracemalloc.get_traced_memory()[0] < 90 * 8000
    finally:
        tracemalloc.stop()
