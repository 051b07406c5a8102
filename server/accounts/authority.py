"""The one authority check. Every statement of every protocol passes `Authority.check` before it runs.

A role says *what* its holders may do, and a grant of access says *where*:

- Every user has access to their home database, and to those granted to any of their roles.
- A built-in role applies wherever the user has access. A copy of one applies only where it has access itself.
- A tenant user may read, under a scope made of the tenant and the names of the user's roles.
- Under a scope, from whatever source, nobody writes and nobody is an admin.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...cypher.plan import Plan
from ...cypher.syntax import tree
from ...values.errors import ArgumentError, DatabaseNotFound, Forbidden, SemanticError, Unauthorized
from ...values.scope import SHARED, Scope, narrow
from .errors import AccessModeError, CredentialsExpired, ReadOnlyDatabase
from .records import ANONYMOUS, DEFAULT_DATABASE, EVERY, PUBLIC, SYSTEM, Database, Level, Records, Role, User

SCOPE_KEY = "pagebolt_scope"  # In a transaction's metadata.

_LEVEL_NEEDED = {"r": Level.READ, "w": Level.WRITE, "rw": Level.WRITE, "s": Level.SCHEMA}
_OPERATIONS = {Level.READ: "Reading", Level.WRITE: "Writing", Level.SCHEMA: "Changing the schema"}


@dataclass(frozen=True, slots=True)
class Authority:
    """What one user may do on one database, as of one revision of the `system` store."""

    login: User
    user: User  # The one impersonated, or else the same as `login`.
    roles: tuple[str, ...]
    database: Database
    level: int
    scope: Scope | None  # The user's own. A transaction may narrow it.
    revision: int

    @property
    def sees_graph(self) -> bool:
        return self.level > Level.NOTHING and self.database.id != SYSTEM

    def is_admin(self, scope: Scope | None) -> bool:
        return self.level == Level.ADMIN and scope is None

    def check(self, plan: Plan, scope: Scope | None, read_only: bool, password_expired: bool) -> None:
        """Raise unless `plan` may run. `scope` and `read_only` are the transaction's."""
        own_password = type(plan.command) is tree.ChangeOwnPassword
        if password_expired and not own_password:
            raise CredentialsExpired(
                "The credentials you provided were valid, but must be changed before you can use this "
                "instance. Run `ALTER CURRENT USER SET PASSWORD FROM 'current password' TO 'new password'`."
            )
        if plan.command is not None:
            if self.user is not self.login:
                raise Forbidden("Administration commands are not allowed while impersonating a user.")
            if not own_password and not self.is_admin(scope):
                raise self._denied("Administration", scope)
        else:
            self._check_query(plan, scope)
        if read_only and plan.kind != "r" and plan.mode != "EXPLAIN":
            raise AccessModeError(
                f"Writing in read access mode not allowed. Attempted write to {self.database.name}"
            )

    def _check_query(self, plan: Plan, scope: Scope | None) -> None:
        uses_data = plan.reads_graph or plan.reads_files or plan.kind != "r"
        for procedure in plan.procedures:
            if procedure.admin and not self.is_admin(scope):
                raise self._denied(f"Executing `{procedure.name}`", scope)
            uses_data = uses_data or not procedure.on_system
        if not uses_data:
            return
        if self.database.id == SYSTEM:
            raise SemanticError(
                "The system database takes only administration commands and procedures about the server. "
                "Run this statement on a user database."
            )
        if plan.reads_files and scope is not None:
            raise self._denied("LOAD CSV", scope)
        needed = Level.READ if plan.mode == "EXPLAIN" else _LEVEL_NEEDED[plan.kind]
        if needed > self.level or (needed > Level.READ and scope is not None):
            raise self._denied(f"{_OPERATIONS[needed]} on database '{self.database.name}'", scope)
        if needed > Level.READ and self.database.read_only:
            raise ReadOnlyDatabase(f"The database '{self.database.name}' is in read-only mode.")

    def _denied(self, action: str, scope: Scope | None) -> Forbidden:
        if scope is not None:
            return Forbidden(f"{action} is not allowed under a tenant scope.")
        return Forbidden(
            f"{action} is not allowed for user '{self.user.name}' with roles [{', '.join(self.roles)}]."
        )

    def scope_for(self, metadata: Mapping[str, Any]) -> Scope | None:
        """The scope of a transaction with this metadata. A malformed one is an error, never no scope."""
        if SCOPE_KEY not in metadata:
            return self.scope
        stated = metadata[SCOPE_KEY]
        if type(stated) is not dict:
            raise ArgumentError(
                f"`{SCOPE_KEY}` must be a map with `tenant`, and maybe `roles` and `subject`."
            )
        if unknown := stated.keys() - {"tenant", "roles", "subject"}:
            raise ArgumentError(f"`{SCOPE_KEY}` takes `tenant`, `roles` and `subject`, not `{min(unknown)}`.")
        tenant, roles, subject = stated.get("tenant"), stated.get("roles"), stated.get("subject")
        if "tenant" in stated or self.scope is None:
            check_tenant(tenant, f"`{SCOPE_KEY}.tenant`")
        if roles is not None and not (type(roles) is list and all(type(role) is str for role in roles)):
            raise ArgumentError(f"`{SCOPE_KEY}.roles` must be a list of strings.")
        if subject is not None and type(subject) is not str:
            raise ArgumentError(f"`{SCOPE_KEY}.subject` must be a string.")
        return narrow(self.scope, tenant, None if roles is None else frozenset(roles), subject)


def check_tenant(tenant: Any, what: str) -> None:
    if type(tenant) is not str or tenant in ("", SHARED):
        raise ArgumentError(f"{what} must be a string that names one tenant.")


def resolve(
    records: Records, revision: int, login_id: str, impersonated: str | None, database_name: str | None
) -> Authority:
    """Raises if the login has been dropped or suspended, or may not impersonate or reach what it asks."""
    login = ANONYMOUS if login_id == ANONYMOUS.id else records.with_id(User, login_id)
    if login is None or login.suspended:
        raise Unauthorized("The account that this connection logged in with has been dropped or suspended.")
    user = login if impersonated is None else _impersonate(records, login, impersonated)
    roles = records.roles_of(user)
    name = database_name or home_of(user)
    database = records.named(Database, name)
    level = None if database is None else level_on(database, user, roles)
    # To a tenant, a database that is missing and one that is another's must look alike.
    if database is None and (user.tenant is None or name == home_of(user)):
        raise DatabaseNotFound(f"Database does not exist. Database name: '{name}'.")
    if database is None or level is None:
        raise Forbidden(f"Access to database '{name}' is not allowed for user '{user.name}'.")
    names = tuple(role.name for role in roles)
    scope = None if user.tenant is None else Scope(user.tenant, frozenset(names) - {PUBLIC})
    return Authority(login, user, names, database, level, scope, revision)


def home_of(user: User) -> str:
    return user.home or DEFAULT_DATABASE


def administers(user: User, roles: list[Role]) -> bool:
    return user.tenant is None and any(role.level == Level.ADMIN for role in roles)


def level_on(database: Database, user: User, roles: list[Role]) -> int | None:
    """None if the user has no access to the database."""
    if administers(user, roles):
        return Level.ADMIN
    granting = [role for role in roles if database.id in role.databases or EVERY in role.databases]
    if not granting and database.name not in (SYSTEM, home_of(user)):
        return None
    if user.tenant is not None:
        return Level.READ
    return max(role.level for role in roles if role.built_in or role in granting)


def _impersonate(records: Records, login: User, name: str) -> User:
    target = records.named(User, name)
    if target is not None and not target.suspended and login.tenant is None:
        roles = records.roles_of(login)
        if administers(login, roles):
            return target
        granted = any(target.id in role.impersonates or EVERY in role.impersonates for role in roles)
        # A grant for `*` must not be a way to become an admin.
        if granted and not administers(target, records.roles_of(target)):
            return target
    raise Forbidden(f"Cannot impersonate user '{name}'.")
