"""A client that has logged in."""

from typing import TYPE_CHECKING

from ...bolt.backend import Client, Options
from ...values.control import Control
from ..accounts.authority import Authority
from ..accounts.records import SYSTEM, User
from .transaction import Transaction

if TYPE_CHECKING:
    from .engine import Engine


class Session:
    """Holds who the client is, and none of its rights: those are looked up for each statement."""

    __slots__ = ("client", "credentials_expired", "engine", "user_id")

    def __init__(self, engine: "Engine", user: User, client: Client) -> None:
        self.engine = engine
        self.client = client
        self.user_id = user.id
        self.credentials_expired = user.change_required

    @property
    def admin(self) -> bool:
        authority = self._authority()
        return authority.is_admin(authority.scope) and not self.password_expired(authority)

    def begin(self, options: Options, control: Control) -> Transaction:
        return Transaction(self, options, control)

    def route(self, options: Options, control: Control) -> str:
        transaction = self.begin(options, control)
        transaction.rollback()
        return transaction.database

    def password_expired(self, authority: Authority) -> bool:
        """As in Neo4j, a demand for a new password does not stop connections that are already open."""
        return self.credentials_expired and authority.login.change_required

    def prove_password(self, password: str) -> None:
        """Blocks. Counts as a login attempt, so that an open connection is no faster a way to guess."""
        self.engine.accounts.log_in(self._authority().login.name, password, self.client.host).finish()

    def _authority(self) -> Authority:
        return self.engine.accounts.authority(self.user_id, None, SYSTEM)
