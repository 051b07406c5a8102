"""What a procedure may know of the server that runs it. `context.host` is a `Host`."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol

from ..values.control import Ahead

if TYPE_CHECKING:
    from ..continuation import Registry
    from ..cypher.compiler import Compiler
    from ..search import Search
    from ..search.models import Models


class Host(Protocol):
    """The server as one statement sees it. The caller has already passed the authority check.

    The scope is not here: it is `context.transaction.scope`.
    """

    @property
    def user_id(self) -> str:
        """Permanent: a user made again under the same name has another. Under impersonation, the target's."""
        ...

    @property
    def user_name(self) -> str: ...

    @property
    def roles(self) -> tuple[str, ...]:
        """The account's roles, as SHOW CURRENT USER lists them."""
        ...

    @property
    def admin(self) -> bool:
        """Never true under a scope."""
        ...

    @property
    def password_change_required(self) -> bool: ...

    @property
    def database_name(self) -> str: ...

    @property
    def database_created(self) -> float:
        """Seconds since the epoch."""
        ...

    @property
    def compiler(self) -> "Compiler": ...

    @property
    def search(self) -> "Search":
        """This database's indexes."""
        ...

    @property
    def streams(self) -> "Registry":
        """The server's cursors."""
        ...

    @property
    def models(self) -> "Models": ...

    @property
    def takes_tables(self) -> bool:
        """Whether the client's protocol can send a `Table`."""
        ...

    @property
    def configuration(self) -> Mapping[str, str]:
        """The server's settings by name, without secrets."""
        ...

    @property
    def address(self) -> str:
        """HOST:PORT of the Bolt listener."""
        ...

    @property
    def routes(self) -> list[str]:
        """Those of all live servers of its cluster, if it is in one."""
        ...

    @property
    def server_id(self) -> str: ...

    @property
    def started(self) -> float:
        """Seconds since the epoch."""
        ...

    @property
    def metadata(self) -> dict[str, Any]:
        """What the client attached to the transaction. Changing it does not change the scope."""
        ...

    @property
    def effects(self) -> dict[Any, Any]:
        """Kept when the server runs this statement again, so that what cannot roll back is done once."""
        ...

    @property
    def attempt(self) -> int:
        """Differs for each run of this statement."""
        ...

    def work_ahead(self, make: Ahead) -> None:
        """Offer to make a value that the client is likely to ask for next, once it has its reply."""
        ...

    def listing(self, subject: str, *arguments: Any) -> Iterable[Mapping[str, Any]]:
        """The rows of SHOW `subject` that the caller may see, or those of TERMINATE TRANSACTIONS."""
        ...

    def await_indexes(self) -> None:
        """Return once the database's search indexes are current and as quick as they get."""
        ...

    def clear_caches(self) -> int:
        """Empty the plan and result caches. Gives the number of plans dropped."""
        ...
