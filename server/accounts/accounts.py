"""The accounts as they stand now. What is worked out from them is kept until the `system` store changes."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from secrets import token_urlsafe

from ...storage import Store
from ...storage.errors import Conflict
from ..settings import StartupError
from .authority import Authority, resolve
from .logins import LoginGate, hash_password, wrong_credentials
from .records import Records, User, install

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Known:
    revision: int
    users: dict[str, User] = field(default_factory=dict)
    authorities: dict[tuple[str, str | None, str | None], Authority] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Login:
    """An attempt to log in."""

    user: User | None
    slow_step: Callable[[], None] | None = None  # If there is one, `finish` blocks.

    def finish(self) -> User:
        if self.slow_step is not None:
            self.slow_step()
        if self.user is None:
            raise wrong_credentials()
        return self.user


class Accounts:
    def __init__(self, store: Store, logins: LoginGate) -> None:
        self.store = store
        self._logins = logins
        self._known = _Known(-1)
        install(store)

    def records(self) -> Records:
        return Records(self.store.begin())

    def ensure_first_user(self, auth: str | None) -> str | None:
        """Make the first admin from NEO4J_AUTH, unless there are users. Gives a password that it made up."""
        name, _, password = (auth or f"neo4j/{token_urlsafe(18)}").partition("/")
        if not name or not password:
            raise StartupError("NEO4J_AUTH must be NAME/PASSWORD, such as neo4j/my-password, or none.")
        transaction = self.store.begin()
        records = Records(transaction)
        if records.count(User):
            if auth:
                log.info("NEO4J_AUTH sets only the first account, and this directory has accounts already.")
            return None
        records.save(User(name=name, password=hash_password(password), roles=("admin",)))
        try:
            transaction.commit()
        except Conflict:  # Another server of the cluster was quicker.
            return None
        return None if auth else password

    def authority(self, login_id: str, impersonated: str | None, database: str | None) -> Authority:
        known = self._current()
        key = (login_id, impersonated, database and database.lower())
        authority = known.authorities.get(key)
        if authority is None:
            authority = known.authorities[key] = resolve(self.records(), known.revision, *key)
        return authority

    def log_in(self, name: str, password: str, address: str) -> Login:
        """Never blocks. The caller must `finish` what this gives."""
        known = self._current()
        user = known.users.get(name) or self.records().named(User, name)
        if user is not None:
            known.users[name] = user
        stored = None if user is None or user.suspended else user.password
        return Login(user, self._logins.attempt(name, password, stored, address))

    def _current(self) -> _Known:
        known, revision = self._known, self.store.revision
        if known.revision != revision:
            known = self._known = _Known(revision)
        return known
