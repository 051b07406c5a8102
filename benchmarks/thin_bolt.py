"""A Bolt client that reads every byte of a reply but decodes only its first value.

An in-process peer hands back objects whose fields are converted when they are read. Timing Pagebolt
through the official driver would add that driver's decoding to one side only.
"""

import socket

from pagebolt.bolt.framing import frame
from pagebolt.bolt.packer import Packer
from pagebolt.bolt.structures import Dialect

HELLO, RUN, PULL, LOGON, RECORD, FAILURE = 0x01, 0x10, 0x3F, 0x6A, 0x71, 0x7F
_HANDSHAKE = bytes.fromhex("6060b017 00000006") + bytes(12)  # Bolt 6.0.
_PACKER = Packer(Dialect(vectors=True))


def message(tag: int, *fields: object) -> bytes:
    return frame(_PACKER.structure(tag, *fields))


def first_string(record: bytes) -> str | None:
    """The first column of a record that has fewer than 16, where that is a string or null."""
    match record[3]:
        case 0xC0:
            return None
        case 0xD0:
            return record[5 : 5 + record[4]].decode()
        case marker:
            raise ValueError(f"Expected a qid, and found a value that begins with {marker:#x}.")


class ThinBolt:
    def __init__(self, address: tuple[str, int], auth: tuple[str, str]) -> None:
        self._socket = socket.create_connection(address)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._reader = self._socket.makefile("rb", 1 << 18)
        self._pull_all = message(PULL, {"n": -1})
        self._socket.sendall(_HANDSHAKE)
        self._reader.read(4)
        login = {"scheme": "basic", "principal": auth[0], "credentials": auth[1]}
        self._exchange(message(HELLO, {"user_agent": "benchmarks"}) + message(LOGON, login))

    def run(self, query: str, parameters: dict) -> list[bytes]:
        """The records, undecoded."""
        return self._exchange(message(RUN, query, parameters, {"db": "neo4j"}) + self._pull_all)

    def close(self) -> None:
        self._reader.close()
        self._socket.close()

    def _exchange(self, two_requests: bytes) -> list[bytes]:
        self._socket.sendall(two_requests)
        read, records, summaries = self._reader.read, [], 0
        while summaries < 2:
            reply = b""
            while size := int.from_bytes(header := read(2)):
                reply += read(size)
            if not header:
                raise ConnectionError("The server closed the connection.")
            if not reply:
                continue  # A keep-alive.
            if reply[1] == RECORD:
                records.append(reply)
            elif reply[1] == FAILURE:
                raise RuntimeError(reply.decode(errors="replace"))
            else:
                summaries += 1
        return records
