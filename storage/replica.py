"""A store that is one of several copies, all of which apply one journal.

A commit is validated as in any store, by applying it, but that write transaction is rolled back. What passed
goes to the journal as a proposal that names the commit it follows, and comes back through `apply`, as it does
on every other copy. There it takes effect only if that commit is still the latest. So each proposal was
validated against exactly the data that it changes, one that could not be applied never reaches the journal,
and the copies stay equal even if the journal holds a proposal twice, or two that follow the same commit.
"""

from collections.abc import Callable, Sequence
from operator import length_hint
from pathlib import Path
from secrets import token_bytes
from typing import Any, Protocol

import msgspec

from ..values.control import Control
from ..values.scope import Scope
from . import commit
from .catalog import KINDS
from .changes import ChangeSet
from .keys import number
from .store import ID_LEASE, Store, Waiting
from .tables import Txn
from .transaction import Transaction

_FIRST_IDS, _ID_GROWTH = 16, 4


class _Proposal(msgspec.Struct, array_like=True, tag=0):
    token: bytes
    follows: bytes  # A token. Revisions alone would not tell one history from another.
    revision: int  # Of the commit that it follows.
    changes: list[ChangeSet]


class _IdRequest(msgspec.Struct, array_like=True, tag=1):
    kind: int
    count: int


_encode, _decode = msgspec.msgpack.encode, msgspec.msgpack.Decoder(_Proposal | _IdRequest).decode


class Diverged(Exception):
    """The journal goes on from a commit that this copy does not have."""


class Entry(Protocol):
    body: bytes
    position: int
    time: float
    outcome: Any  # Set by `apply`: whether a proposal took effect, or the ids that were asked for.


class Journal(Protocol):
    @property
    def id(self) -> str:
        """Positions mean nothing in another journal."""
        ...

    def commit(self, propose: Callable[[], bytes | None]) -> None:
        """Append what `propose` gives, if anything, and ask it again until that has taken effect here."""
        ...

    def append(self, body: bytes) -> Any:
        """Gives the entry's outcome."""
        ...

    def await_everywhere(self) -> None:
        """Until no copy can be read without this one's commits so far."""
        ...

    def require_current(self, control: Control) -> None: ...

    def catch_up(self, control: Control) -> None: ...


class Replica(Store):
    def __init__(self, path: Path, journal: Journal, first_id: str, **options: Any) -> None:
        """Records hold their store's id, so copies that start out empty all take `first_id`."""
        super().__init__(path, **options)
        self._journal = journal
        self._progress = b"applied " + journal.id.encode()  # In `meta`: a position, and the latest token.
        self._ids_end = dict.fromkeys(KINDS.values(), 0)  # Of the block in hand.
        self._ids_leased = dict.fromkeys(KINDS.values(), 0)  # Since a block was last given up.
        self._ids_wanted = dict.fromkeys(KINDS.values(), _FIRST_IDS)
        if not self.revision and self.id != first_id:
            with self._tables.env.begin(write=True) as txn:
                txn.put(b"id", first_id.encode(), db=self._tables.meta)
            self.id = self._tables.id = first_id

    def begin(
        self, scope: Scope | None = None, control: Control | None = None, revision: int | None = None
    ) -> Transaction:
        if control is not None and revision is None:  # A request, which must see all that was acknowledged.
            self._journal.require_current(control)
        return super().begin(scope, control, revision)

    def catch_up(self, control: Control) -> None:
        self._journal.catch_up(control)

    # Proposing

    def commit(self, changes: ChangeSet) -> int:
        revision = super().commit(changes)
        self._journal.await_everywhere()  # The next group need not wait for this.
        return revision

    def _make_durable(self, group: list[Waiting]) -> None:
        self._journal.commit(lambda: self._propose(group))

    def _propose(self, group: list[Waiting]) -> bytes | None:
        for waiting in group:
            if waiting.changes.catalog is not None:
                waiting.changes.added = []  # An earlier try filled its indexes, from older data.
        txn = self._tables.env.begin(write=True)
        try:
            follows, revision = self._applied(txn)[1], self._tables.head(txn)[0]
            self._validate_and_apply(txn, group)
        finally:
            txn.abort()
        passed = [waiting.changes for waiting in group if isinstance(waiting.outcome, int)]
        return _encode(_Proposal(token_bytes(12), follows, revision, passed)) if passed else None

    # Ids rise in the order of creation, as in a single store: a block is given up once another copy has used
    # a later one. Blocks start as small as the last run of ids was, so that few are skipped.

    def _lease(self, kind: int) -> range:
        ids: range = self._journal.append(_encode(_IdRequest(kind, self._ids_wanted[kind])))
        self._ids_end[kind] = ids.stop
        self._ids_leased[kind] += len(ids)
        self._ids_wanted[kind] = min(len(ids) * _ID_GROWTH, ID_LEASE)
        return ids

    def _give_up_passed_ids(self, changes: ChangeSet) -> None:
        for kind, highest in {write.kind: write.id for write in changes.writes if write.new}.items():
            if self._ids_leased[kind] and highest >= self._ids_end[kind]:
                used = self._ids_leased[kind] - length_hint(self._leases[kind])
                self._leases[kind], self._ids_leased[kind] = iter(()), 0
                self._ids_wanted[kind] = max(1, min(used, ID_LEASE))

    # Following

    def apply(self, entries: Sequence[Entry]) -> None:
        """In one write transaction. Entries that were applied before are passed over."""
        with self._tables.env.begin(write=True) as txn:
            position, token = self._applied(txn)
            for entry in entries:
                if entry.position > position:
                    token = self._apply(txn, entry, token)
            if entries[-1].position > position:
                txn.put(self._progress, number(entries[-1].position) + token, db=self._tables.meta)

    def _apply(self, txn: Txn, entry: Entry, token: bytes) -> bytes:
        """Gives the latest commit's token."""
        match _decode(entry.body):
            case _IdRequest(kind, count):
                entry.outcome = self._set_aside(txn, kind, count)
            case _Proposal(revision=revision) if revision < self._tables.head(txn)[0]:
                entry.outcome = False
            case _Proposal() as proposal:
                if (proposal.follows, proposal.revision) != (token, self._tables.head(txn)[0]):
                    raise Diverged
                for changes in proposal.changes:
                    commit.apply(self._tables, txn, changes, entry.time)
                    self._give_up_passed_ids(changes)
                entry.outcome = True
                return proposal.token
        return token

    def _applied(self, txn: Txn) -> tuple[int, bytes]:
        progress = txn.get(self._progress, b"", self._tables.meta)
        return int.from_bytes(progress[:8]), progress[8:]
