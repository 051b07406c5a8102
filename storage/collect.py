"""Collection of versions that have been superseded for longer than the history window."""

import msgpack

from .commit import DROPPED, committed_at
from .environment import pad
from .tables import Tables, Txn

_STEP = 5000  # Keys deleted in one write transaction, so that commits can get in between.


def collect(tables: Tables, before: float) -> None:
    """Make the last revision committed before that time the oldest, and free what only older ones needed."""
    tables.env.reader_check()  # A backup that was killed would keep every freed page from being reused.
    while _due(tables, before):
        with tables.env.begin(write=True) as txn:
            log, deleted = txn.cursor(tables.log), 0
            while deleted < _STEP and log.first() and committed_at(log.value()) < before:
                revision = log.key()
                log.delete()
                txn.put(b"oldest", revision, db=tables.meta)
                deleted += 1 + _free(tables, txn, revision)
        pad(tables.env, tables.file)


def _due(tables: Tables, before: float) -> bool:
    with tables.env.begin() as txn:
        log = txn.cursor(tables.log)
        return log.first() and committed_at(log.value()) < before


def _free(tables: Tables, txn: Txn, revision: bytes) -> int:
    listed = txn.pop(revision, db=tables.garbage)
    garbage: dict[str, list[bytes]] = msgpack.unpackb(listed) if listed else {}
    cursor = txn.cursor(tables.entries)
    for prefix in garbage.pop(DROPPED, ()):
        while cursor.set_range(prefix) and cursor.key().startswith(prefix):
            cursor.delete()
    for name, keys in garbage.items():
        for key in keys:
            txn.delete(key, db=tables.by_name[name])
    return sum(map(len, garbage.values()))
