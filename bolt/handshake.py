"""Agreeing on a Bolt version.

The client sends a magic number and four proposals, best first. Each is `00 range minor major`, where
`range` is how many lower minor versions it accepts too. One may ask for the manifest instead: the server
then lists its versions and the client picks. Bolt 6 can be reached only that way.
"""

from .errors import ProtocolViolation

Version = tuple[int, int]

MAGIC = b"\x60\x60\xb0\x17"
REFUSAL = bytes(4)

_MANIFEST_PROPOSAL = b"\x00\x00\x01\xff"
_RANGES = (b"\x00\x00\x00\x06", b"\x00\x02\x08\x05", b"\x00\x04\x04\x05", b"\x00\x00\x04\x04")  # No 5.5.
_MANIFEST = _MANIFEST_PROPOSAL + bytes([len(_RANGES)]) + b"".join(_RANGES) + b"\x00"  # No capabilities.
_LONGEST_VARINT = 10


def _versions(proposal: bytes) -> list[Version]:
    _, lower, minor, major = proposal
    return [(major, minor - step) for step in range(lower + 1)]


VERSIONS = tuple(version for proposal in _RANGES for version in _versions(proposal))


class Handshake:
    def __init__(self) -> None:
        self.version: Version | None = None
        self.by_manifest = False
        self.unread = b""  # Once `version` is set, the start of the client's messages.

    def receive(self, data: bytes) -> bytes:
        """Gives what to send back. Raises `ProtocolViolation` if there can be no agreement."""
        self.unread += data
        reply = b"" if self.by_manifest else self._read_proposals()
        if self.by_manifest:
            self._read_choice()
        return reply

    def _read_proposals(self) -> bytes:
        if not MAGIC.startswith(self.unread[:4]):
            raise ProtocolViolation("The client does not speak Bolt.")
        if len(self.unread) < 20:
            return b""
        proposals = [self.unread[start : start + 4] for start in range(4, 20, 4)]
        self.unread = self.unread[20:]
        for proposal in proposals:
            if proposal == _MANIFEST_PROPOSAL:
                self.by_manifest = True
                return _MANIFEST
            for major, minor in _versions(proposal):
                if (major, minor) in VERSIONS:
                    self.version = major, minor
                    return bytes((0, 0, minor, major))
        raise ProtocolViolation("The client proposed no Bolt version that the server speaks.")

    def _read_choice(self) -> None:
        """A version, then a varint of capabilities, which ends at its first byte below 0x80."""
        capabilities = self.unread[4 : 4 + _LONGEST_VARINT]
        length = next((index + 1 for index, byte in enumerate(capabilities) if byte < 0x80), None)
        if length is None and len(capabilities) < _LONGEST_VARINT:
            return
        version = self.unread[3], self.unread[2]
        if length is None or version not in VERSIONS:
            raise ProtocolViolation("The client chose a Bolt version that was not offered.")
        self.version = version
        self.unread = self.unread[4 + length :]
