"""The Query API's explicit transactions, which outlive the requests and connections that use them.

One is open until it commits, fails, is rolled back or has been idle too long. All of this runs on the loop.
Its id begins with the number of the process that has it.
"""

import asyncio
import secrets
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from ...bolt.backend import Options
from ...values.control import Control
from ...values.errors import PageboltError, Terminated
from ..engine import Engine, Session, Transaction
from .exchange import Refusal

IDLE_SECONDS = 60  # As in Neo4j.
MAX_PER_USER = 1000


class AccessedConcurrently(PageboltError):
    code = "Neo.ClientError.Transaction.TransactionAccessedConcurrently"


class TooManyTransactions(PageboltError):
    code = "Neo.TransientError.Transaction.MaximumTransactionLimitReached"


@dataclass(slots=True)
class OpenTransaction:
    id: str
    owner: str
    options: Options
    inner: Transaction
    control: Control
    expiry: asyncio.TimerHandle | None = None
    busy: bool = False


def not_found() -> Refusal:
    return Refusal(404, "There is no such transaction. It may have failed, or timed out and rolled back.")


def process_of(id: str) -> int:
    number = id.partition("-")[0]
    if not (number.isdecimal() and len(number) < 19):
        raise not_found()
    return int(number)


class OpenTransactions:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._idle_seconds = min(IDLE_SECONDS, engine.settings.idle_transaction_timeout or IDLE_SECONDS)
        self._open: dict[str, OpenTransaction] = {}
        self._owned: Counter[str] = Counter()

    async def begin(self, session: Session, options: Options) -> OpenTransaction:
        """The caller goes straight on to `using`."""
        settings = self._engine.settings
        if self._owned[session.user_id] >= (most := settings.share(MAX_PER_USER)):
            where = "over HTTP" if settings.workers == 1 else "over HTTP on each worker"
            raise TooManyTransactions(f"An account may have {most:,} transactions open {where}.")
        control = Control()
        inner = await self._engine.call(control, session.begin, options, control)
        id = f"{self._engine.peers.number}-{secrets.token_hex(16)}"
        transaction = OpenTransaction(id, session.user_id, options, inner, control)
        self._open[transaction.id] = transaction
        self._owned[transaction.owner] += 1
        return transaction

    def find(self, id: str, owner: str, database: str) -> OpenTransaction:
        """Another account's transaction, or another database's, looks like one that does not exist."""
        found = self._open.get(id)
        if (
            found is None
            or not found.inner.open
            or (found.owner, found.options.database) != (owner, database)
        ):
            raise not_found()
        return found

    @contextmanager
    def using(self, transaction: OpenTransaction, *, last: bool = False) -> Iterator[None]:
        """Hold the transaction for one request. It ends with that request if it is the `last`, or fails."""
        if transaction.busy:
            raise AccessedConcurrently("Another request is still using this transaction.")
        transaction.busy = True
        if transaction.expiry is not None:
            transaction.expiry.cancel()
        try:
            yield
        except BaseException:
            last = True
            raise
        finally:
            transaction.busy = False
            if last:
                self._end(transaction)
            else:
                loop = asyncio.get_running_loop()
                transaction.expiry = loop.call_later(self._idle_seconds, self._end, transaction)

    def describe(self, transaction: OpenTransaction) -> dict[str, str]:
        expires = datetime.now(UTC) + timedelta(seconds=self._idle_seconds)
        return {"id": transaction.id, "expires": f"{expires:%Y-%m-%dT%H:%M:%SZ}"}

    def close(self) -> None:
        for transaction in list(self._open.values()):
            self._end(transaction)

    def _end(self, transaction: OpenTransaction) -> None:
        if self._open.pop(transaction.id, None) is not None:
            self._owned[transaction.owner] -= 1
            # Unlike `rollback`, this is safe while an abandoned statement is still on its thread.
            transaction.inner.terminate(Terminated("The transaction has ended."))
