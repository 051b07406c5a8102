"""Commands on users, roles and databases. The server carries them out.

Each name, password and tenant is a string `Literal` or a `Parameter`: `commands.text_of` reads either.
"""

from .commands import Command
from .expressions import Expression
from .node import Node, node


@node
class AdministrationCommand(Command):
    pass


@node
class UserSettings(Node):
    """None leaves a setting as it is. `REMOVE HOME DATABASE` and `REMOVE TENANT` give `Literal(None)`."""

    password: Expression | None = None
    change_required: bool | None = None
    suspended: bool | None = None
    home_database: Expression | None = None
    tenant: Expression | None = None


@node
class CreateUser(AdministrationCommand):
    name: Expression
    settings: UserSettings  # Has a password.
    replace: bool = False
    if_not_exists: bool = False


@node
class AlterUser(AdministrationCommand):
    name: Expression
    settings: UserSettings
    if_exists: bool = False


@node
class ChangeOwnPassword(AdministrationCommand):
    old: Expression
    new: Expression


@node
class CreateRole(AdministrationCommand):
    name: Expression
    copy_of: Expression | None = None
    replace: bool = False
    if_not_exists: bool = False


@node
class CreateDatabase(AdministrationCommand):
    """WAIT and NOWAIT are not kept: a database is ready when the command returns."""

    name: Expression
    replace: bool = False
    if_not_exists: bool = False


@node
class Drop(AdministrationCommand):
    kind: str  # USER ROLE DATABASE
    name: Expression
    if_exists: bool = False


@node
class Rename(AdministrationCommand):
    kind: str  # USER ROLE
    name: Expression
    new_name: Expression
    if_exists: bool = False


@node
class AlterDatabase(AdministrationCommand):
    """`ALTER DATABASE name SET ACCESS READ ONLY`, or `READ WRITE`."""

    name: Expression
    read_only: bool
    if_exists: bool = False


@node
class GrantRoles(AdministrationCommand):
    roles: tuple[Expression, ...]
    users: tuple[Expression, ...]
    revoke: bool = False


@node
class GrantPrivilege(AdministrationCommand):
    """`GRANT ACCESS ON DATABASE a, b TO roles` or `GRANT IMPERSONATE (a, b) ON DBMS TO roles`."""

    privilege: str  # ACCESS IMPERSONATE
    targets: tuple[Expression, ...] | None  # Databases or users. None is `*`.
    roles: tuple[Expression, ...]
    revoke: bool = False
