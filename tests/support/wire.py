"""Bolt by hand, for what no driver would send or show. The codec is naive, and shares nothing with ours."""

import io
import socket
import struct
from dataclasses import dataclass

MAGIC = b"\x60\x60\xb0\x17"
MANIFEST = b"\x00\x00\x01\xff"
TAGS = {
    "HELLO": 0x01,
    "GOODBYE": 0x02,
    "RESET": 0x0F,
    "RUN": 0x10,
    "BEGIN": 0x11,
    "COMMIT": 0x12,
    "ROLLBACK": 0x13,
    "DISCARD": 0x2F,
    "PULL": 0x3F,
    "TELEMETRY": 0x54,
    "ROUTE": 0x66,
    "LOGON": 0x6A,
    "LOGOFF": 0x6B,
}
REPLIES = {0x70: "SUCCESS", 0x71: "RECORD", 0x7E: "IGNORED", 0x7F: "FAILURE"}


@dataclass
class Structure:
    tag: int
    fields: list


@dataclass
class Reply:
    name: str
    body: object = None

    @property
    def code(self):
        return self.body.get("neo4j_code") or self.body["code"]


def _header(size, tiny, marker):
    if size < 16 and tiny:
        return bytes([tiny + size])
    step = (size >= 1 << 8) + (size >= 1 << 16)
    return bytes([marker + step]) + size.to_bytes(1 << step)


def pack(value):
    match value:
        case None | bool():
            return {None: b"\xc0", False: b"\xc2", True: b"\xc3"}[value]
        case int() if -16 <= value < 128:
            return value.to_bytes(1, signed=True)
        case int():
            step = next(step for step in range(4) if max(value, ~value).bit_length() < 8 << step)
            return bytes([0xC8 + step]) + value.to_bytes(1 << step, signed=True)
        case float():
            return b"\xc1" + struct.pack(">d", value)
        case str():
            return _header(len(value.encode()), 0x80, 0xD0) + value.encode()
        case bytes():
            return _header(len(value), None, 0xCC) + value
        case list():
            return _header(len(value), 0x90, 0xD4) + b"".join(map(pack, value))
        case dict():
            return _header(len(value), 0xA0, 0xD8) + b"".join(pack(k) + pack(v) for k, v in value.items())
        case Structure(tag, fields):
            return bytes([0xB0 + len(fields), tag]) + b"".join(map(pack, fields))
    raise TypeError(value)


def unpack(data):
    stream = io.BytesIO(data)
    value = _read(stream)
    assert not stream.read()
    return value


def _read(stream):
    marker = stream.read(1)[0]
    if marker < 0x80 or marker >= 0xF0:
        return int.from_bytes([marker], signed=True)
    if marker == 0xC1:
        return struct.unpack(">d", stream.read(8))[0]
    if 0xC0 <= marker <= 0xC3:
        return {0xC0: None, 0xC2: False, 0xC3: True}[marker]
    if 0xC8 <= marker <= 0xCB:
        return int.from_bytes(stream.read(1 << (marker & 3)), signed=True)
    if marker < 0xC0:
        kind, size = marker & 0xF0, marker & 0x0F
    else:
        kind, size = marker & 0xFC, int.from_bytes(stream.read(1 << (marker & 3)))
    match kind:
        case 0xCC:
            return stream.read(size)
        case 0x80 | 0xD0:
            return stream.read(size).decode()
        case 0x90 | 0xD4:
            return [_read(stream) for _ in range(size)]
        case 0xA0 | 0xD8:
            return {_read(stream): _read(stream) for _ in range(size)}
    return Structure(stream.read(1)[0], [_read(stream) for _ in range(size)])


def chunked(message, size=0xFFFF):
    chunks = (message[start : start + size] for start in range(0, len(message), size))
    return b"".join(len(chunk).to_bytes(2) + chunk for chunk in chunks) + b"\x00\x00"


def request(name, *fields):
    return chunked(pack(Structure(TAGS[name], list(fields))))


def run(query, parameters=None, **extra):
    return request("RUN", query, parameters or {}, extra)


def pull(n=-1, **extra):
    return request("PULL", {"n": n} | extra)


def discard(n=-1, **extra):
    return request("DISCARD", {"n": n} | extra)


def begin(**extra):
    return request("BEGIN", extra)


COMMIT, ROLLBACK, RESET, GOODBYE = map(request, ("COMMIT", "ROLLBACK", "RESET", "GOODBYE"))


def login(auth, version=(5, 8), **extra):
    """The requests that log in: one before Bolt 5.1, and two from then on."""
    token = {"scheme": "basic", "principal": auth[0], "credentials": auth[1]} if auth else {"scheme": "none"}
    hello = {"user_agent": "test/1", "bolt_agent": {"product": "test/1"}} | extra
    if version < (5, 1):
        return [request("HELLO", hello | token)]
    return [request("HELLO", hello), request("LOGON", token)]


def proposal(version):
    return MAGIC + bytes([0, 0, version[1], version[0]]) + bytes(12)


def read_reply(stream):
    """The next reply in a binary file, or None at its end."""
    message = b""
    while header := stream.read(2):
        if size := int.from_bytes(header):
            message += stream.read(size)
        elif message:
            structure = unpack(message)
            return Reply(REPLIES[structure.tag], *structure.fields)
    return None


def replies(data):
    stream = io.BytesIO(data)
    return list(iter(lambda: read_reply(stream), None))


def names(received):
    return " ".join(reply.name for reply in received)


class Wire:
    """A socket to a server."""

    def __init__(self, address, tls=None):
        self.socket = socket.create_connection(address, timeout=60)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname=address[0])
        self.stream = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.stream.close()
        self.socket.close()

    def send(self, *requests):
        self.socket.sendall(b"".join(requests))

    def shake_hands(self, version=(5, 8)):
        self.send(proposal(version))
        assert self.stream.read(4) == bytes([0, 0, version[1], version[0]])
        return self

    def log_in(self, auth, version=(5, 8), **extra):
        received = self.shake_hands(version).ask(*login(auth, version, **extra))
        assert received[-1].name == "SUCCESS", received
        return self

    def receive(self, summaries):
        """Replies up to the given number of summaries."""
        received = []
        while summaries:
            received.append(read_reply(self.stream))
            assert received[-1] is not None, f"closed after {received[-4:-1]}"
            summaries -= received[-1].name != "RECORD"
        return received

    def ask(self, *requests):
        self.send(*requests)
        return self.receive(len(requests))

    def is_closed(self):
        """Waits for the server's next byte."""
        try:
            return self.stream.read(1) == b""
        except ConnectionResetError:
            return True
