"""Password hashes, and the pace at which they may be guessed.

A password is kept as an Argon2id hash. One that has been proven is remembered as an HMAC under a key that
never leaves this process, so an HTTP request or a new connection does not pay for the hash again.

Failures are counted for each pair of client address and user name, so a stranger elsewhere costs the owner
nothing. Past a few failures, that pair's attempts are spaced a second apart. They wait rather than fail, so
an owner who shares the stranger's address still gets in.
"""

import hmac
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from functools import partial
from secrets import token_bytes
from threading import Lock
from time import monotonic, sleep
from typing import Protocol

from cachetools import LRUCache
from cryptography.exceptions import InvalidKey
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

from ...values.errors import Unauthorized
from .errors import TooManyLogins

_KEY = token_bytes(32)
_REMEMBERED = 100_000
_LONGEST_WAIT = 4.0  # Seconds. An attempt that would wait longer is refused.
_MOST_WAITING = 16  # Each waiting attempt holds a thread.


def hash_password(password: str) -> str:
    hasher = Argon2id(salt=token_bytes(16), length=32, iterations=2, lanes=1, memory_cost=19 * 1024)
    return hasher.derive_phc_encoded(password.encode())


def matches(password: str, stored: str | None) -> bool:
    """Slow, and as slow when there is no hash to match, so that timing does not tell which users exist."""
    if stored is None:
        hash_password(password)
        return False
    try:
        Argon2id.verify_phc_encoded(password.encode(), stored)
    except InvalidKey:
        return False
    return True


def wrong_credentials() -> Unauthorized:
    return Unauthorized("The client is unauthorized due to authentication failure.")


def _too_many() -> TooManyLogins:
    return TooManyLogins("The client has provided incorrect authentication details too many times in a row.")


class _Allowance:
    """For each key, `burst` failures at once and then one for each `interval` seconds."""

    def __init__(self, burst: int, interval: float) -> None:
        self._credit = (burst - 1) * interval
        self._interval = interval
        self._repaid_at: LRUCache[Hashable, float] = LRUCache(_REMEMBERED)

    def wait(self, key: Hashable) -> float:
        """Seconds until another attempt is due."""
        return max(0.0, self._repaid_at.get(key, 0.0) - monotonic() - self._credit)

    def spend(self, key: Hashable) -> None:
        self._repaid_at[key] = max(self._repaid_at.get(key, 0.0), monotonic()) + self._interval

    def refund(self, key: Hashable) -> None:
        self._repaid_at[key] = self._repaid_at.get(key, 0.0) - self._interval


class LoginGate(Protocol):
    def attempt(
        self, name: str, password: str, stored: str | None, address: str
    ) -> Callable[[], None] | None:
        """None if the password is known to be right. Otherwise the slow step, which raises if it is wrong.

        Never blocks. The caller must run the step.
        """
        ...


def _keys(name: str, password: str, stored: str | None, address: str) -> tuple[Hashable, bytes]:
    """What an attempt's failure is counted under, and what its proof is remembered by."""
    account = (address, hash(name))  # A stranger chooses the name, and how long it is.
    return account, hmac.digest(_KEY, repr((name, stored, password)).encode(), "sha256")


class Logins:
    def __init__(self) -> None:
        self._lock = Lock()
        self._hashing = Lock()  # One hash at a time: logins never take more than a core.
        self._proven: LRUCache[bytes, bool] = LRUCache(_REMEMBERED)
        self._undecided: dict[bytes, Future[None]] = {}
        self._by_account = _Allowance(burst=5, interval=1.0)
        self._by_address = _Allowance(burst=100, interval=0.1)  # Against one guess for each of many names.
        self._waiting = 0

    def attempt(
        self, name: str, password: str, stored: str | None, address: str
    ) -> Callable[[], None] | None:
        """It counts as a failure from now until it is proven, so that no burst can outrun the count."""
        account, guess = _keys(name, password, stored, address)
        with self._lock:
            wait = self._by_account.wait(account)
            if not wait and self._proven.get(guess):
                return None
            if twin := self._undecided.get(guess):  # A connection pool opening: one attempt, many askers.
                return partial(self._await, twin, self._hold_thread(wait))
            if wait > _LONGEST_WAIT:
                raise _too_many()
            held = self._hold_thread(wait)
            self._by_account.spend(account)
            if not wait and self._by_address.wait(address):
                raise _too_many()
            self._by_address.spend(address)
            verdict = self._undecided[guess] = Future()

        def decide() -> None:
            right = False
            try:
                sleep(wait)
                with self._hashing:
                    right = matches(password, stored)
            finally:
                with self._lock:
                    del self._undecided[guess]
                    self._waiting -= held
                    if right:
                        self._proven[guess] = True
                        self._by_account.refund(account)
                        self._by_address.refund(address)
                        verdict.set_result(None)
                    else:
                        verdict.set_exception(_too_many() if wait else wrong_credentials())
            verdict.result()

        return decide

    def _hold_thread(self, wait: float) -> bool:
        """Count an attempt that is being slowed, so that such attempts cannot take every thread."""
        if wait and self._waiting >= _MOST_WAITING:
            raise _too_many()
        self._waiting += wait > 0
        return wait > 0

    def _await(self, verdict: Future[None], held: bool) -> None:
        try:
            verdict.result()
        finally:
            with self._lock:
                self._waiting -= held


class DelegatedLogins:
    """Leaves the verdicts to the `Logins` of another process, so that failures are counted in one place.

    Proofs are remembered here too. But they would be a quick way to test guesses, so after a failure from an
    address, that account's attempts all go to the judge for a while.
    """

    def __init__(self, judge: Callable[[str, str, str | None, str], None]) -> None:
        self._judge = judge
        self._lock = Lock()
        self._proven: LRUCache[bytes, bool] = LRUCache(_REMEMBERED)
        self._doubts = _Allowance(burst=1, interval=60.0)

    def attempt(
        self, name: str, password: str, stored: str | None, address: str
    ) -> Callable[[], None] | None:
        account, guess = _keys(name, password, stored, address)
        ask = partial(self._judge, name, password, stored, address)
        with self._lock:
            if self._proven.get(guess):
                return ask if self._doubts.wait(account) else None
            self._doubts.spend(account)

        def decide() -> None:
            ask()
            with self._lock:
                self._proven[guess] = True
                self._doubts.refund(account)

        return decide
