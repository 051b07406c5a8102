"""Qids: signed positions in a stream.

    format version | key id | expiry | random stream id | position | page size | HMAC-SHA256

The signature also covers the caller's *binding* (owner, tenant and subject), which is not in the qid. So
another caller's qid fails exactly as a forged one does, even after its stream has gone.

The keys are in one file, which any process of the server may replace.
"""

import binascii
import hmac
import json
import logging
import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from struct import Struct
from threading import RLock
from time import time
from typing import NamedTuple

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.hmac import HMAC

from ..storage.environment import replace_file
from ..storage.locks import FolderLock
from .errors import InvalidQid

log = logging.getLogger(__name__)

KEYS_FILE = "keys.json"

_VERSION = 1
_SECRET_SIZE = 32
_PAYLOAD = Struct(">BI23sQI")
_LENGTH = (_PAYLOAD.size + 32) * 4 // 3


class Position(NamedTuple):
    stream: bytes  # Its expiry in milliseconds, then random bytes: streams sort by when they expire.
    offset: int
    page_size: int


def new_stream_id(expires: float) -> bytes:
    return int(expires * 1000).to_bytes(8) + secrets.token_bytes(15)


def expiry(stream: bytes) -> int:
    """In milliseconds since the epoch."""
    return int.from_bytes(stream[:8])


def parse(qid: str) -> tuple[int, Position]:
    """The key id and position that a qid claims."""
    try:
        data = urlsafe_b64decode(qid) if len(qid) == _LENGTH and qid.isascii() else b""
    except binascii.Error:
        data = b""
    if len(data) < _PAYLOAD.size:
        raise InvalidQid
    _, key_id, *position = _PAYLOAD.unpack_from(data)
    return key_id, Position(*position)


class _Key(NamedTuple):
    secret: bytes
    made: float
    needed_until: float | None = None  # Set once it no longer signs: by then all its qids have expired.


def load_keys(path: Path) -> dict[int, _Key]:
    with suppress(ValueError, TypeError, AttributeError):
        keys = {
            int(id): _Key(bytes.fromhex(secret), float(made), until and float(until))
            for id, (secret, made, until) in json.loads(path.read_bytes()).items()
        }
        if all(len(key.secret) == _SECRET_SIZE for key in keys.values()):
            return keys
    log.warning("The signing keys cannot be read, so a new one is made. Open cursors are lost; no data is.")
    return {}


@lru_cache(8)
def _keyed(secret: bytes) -> HMAC:
    """Setting up costs more than signing does."""
    return HMAC(secret, SHA256())


class Signer:
    def __init__(self, path: Path, longest_life: float) -> None:
        self._path = path
        self._longest_life = longest_life
        self._changing = RLock()
        # A qid is signed as the next one, then to verify it, then as its page's own.
        self._signed = lru_cache(1024)(self._sign)
        self._keys: dict[int, _Key] = {}
        self._current = 0
        self._seen: tuple[int, int] | None = None  # Which file those came from.
        self.refresh()
        if not self._keys:
            self.rotate()

    def refresh(self) -> None:
        """Take up a key that another process has made."""
        with suppress(FileNotFoundError):
            status = self._path.stat()
            if (seen := (status.st_ino, status.st_mtime_ns)) != self._seen:
                with self._changing:
                    self._use(load_keys(self._path) or self._keys)
                    self._seen = seen

    def _use(self, keys: dict[int, _Key]) -> None:
        self._keys = keys
        self._current = max(keys, default=0)

    @property
    def age(self) -> float:
        return time() - self._keys[self._current].made

    def is_newer(self, key_id: int) -> bool:
        return key_id > self._current

    def sign(self, position: Position, binding: bytes) -> str:
        return self._signed(self._current, position, binding)

    def verifies(self, qid: str, key_id: int, position: Position, binding: bytes) -> bool:
        """Comparing whole qids leaves no second spelling of one, and no other version."""
        if self.is_newer(key_id):
            self.refresh()
        return key_id in self._keys and hmac.compare_digest(qid, self._signed(key_id, position, binding))

    def _sign(self, key_id: int, position: Position, binding: bytes) -> str:
        payload = _PAYLOAD.pack(_VERSION, key_id, *position)
        signature = _keyed(self._keys[key_id].secret).copy()
        signature.update(payload + binding)
        return urlsafe_b64encode(payload + signature.finalize()).decode()

    def successor(self) -> tuple[int, bytes, float]:
        """A new key, as `adopt` takes it."""
        return self._current + 1, secrets.token_bytes(_SECRET_SIZE), time()

    def rotate(self) -> None:
        self.refresh()
        self.adopt(*self.successor())

    def adopt(self, key_id: int, secret: bytes, now: float) -> None:
        """Sign with this key from now on, unless another was given its id first."""
        # The cursor file's users share a lock on this file's folder, so the one above it is taken.
        with FolderLock(self._path.parent.parent).own(), self._changing:
            self.refresh()
            if key_id <= self._current:
                return
            keys = {
                id: key._replace(needed_until=key.needed_until or now + self._longest_life)
                for id, key in self._keys.items()
                if key.needed_until is None or key.needed_until > now
            }
            keys[key_id] = _Key(secret, now)
            listed = {id: (key.secret.hex(), *key[1:]) for id, key in keys.items()}
            replace_file(self._path, json.dumps(listed).encode())
            self._use(keys)
