"""Carries out administration commands in a transaction of the `system` store."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...cypher.commands import text_of
from ...cypher.syntax import tree
from ...values.errors import ArgumentError, DatabaseNotFound, Forbidden, Unsupported
from .authority import administers, check_tenant
from .errors import DatabaseExists, DatabaseLimitReached
from .logins import hash_password
from .records import (
    ANONYMOUS,
    EVERY,
    PUBLIC,
    SYSTEM,
    Database,
    DroppedDatabase,
    R,
    Record,
    Records,
    Role,
    User,
)

_KINDS: dict[str, type[Record]] = {"USER": User, "ROLE": Role, "DATABASE": Database}
_NAME_RULES: dict[type[Record], tuple[str, str]] = {
    User: (r"[!-)+\--9;-~][!-+\--9;-~]{0,254}", "1 to 255 ASCII characters other than ',', ':' and spaces"),
    Role: (r"[\w][\w.:@/-]{0,254}", "1 to 255 letters, digits and '_', with '.:@/-' allowed after the first"),
    Database: (
        r"(?!system)[a-z0-9][a-z0-9.-]{2,62}",
        "3 to 63 ASCII letters, digits, dots and dashes, starting with a letter or digit but not 'system'",
    ),
}
_PASSWORD_LENGTHS = range(8, 1025)


@dataclass(slots=True)
class Administration:
    """One run of one command. The caller has passed the authority check."""

    records: Records
    parameters: Mapping[str, Any]
    caller: User
    prove_password: Callable[[str], None]  # Raises unless given the caller's present password.
    max_databases: int
    updates: int = 0

    def run(self, command: tree.AdministrationCommand) -> int:
        """Gives the number of updates."""
        match command:
            case tree.ChangeOwnPassword():
                self._change_own_password(command)
                return self.updates
            case tree.CreateUser():
                self._create_user(command)
            case tree.AlterUser():
                if user := self._find(User, command.name, command.if_exists):
                    self._save(self._with_settings(user, command.settings))
            case tree.CreateRole():
                self._create_role(command)
            case tree.CreateDatabase():
                self._create_database(command)
            case tree.AlterDatabase():
                if database := self._find(Database, command.name, command.if_exists):
                    self._save(replace(_changeable(database), read_only=command.read_only))
            case tree.Drop():
                if record := self._find(_KINDS[command.kind], command.name, command.if_exists):
                    self._drop(record)
            case tree.Rename():
                self._rename(command)
            case tree.GrantRoles():
                self._grant_roles(command)
            case tree.GrantPrivilege():
                self._grant_privilege(command)
            case _:
                raise Unsupported(f"{type(command).__name__} is not supported.")
        self._keep_caller_in_charge()
        return self.updates

    def _keep_caller_in_charge(self) -> None:
        """As nobody can demote themselves, an admin is always left."""
        if self.caller is not ANONYMOUS:
            caller = self.records.with_id(User, self.caller.id)
            if caller is None or caller.suspended or not administers(caller, self.records.roles_of(caller)):
                raise ArgumentError(
                    f"Dropping, suspending or demoting yourself (user '{self.caller.name}') is not allowed."
                )

    def _create_user(self, command: tree.CreateUser) -> None:
        if name := self._make_room(User, command):
            self._save(self._with_settings(User(name=name, change_required=True), command.settings))

    def _with_settings(self, user: User, settings: tree.UserSettings) -> User:
        changes: dict[str, Any] = {}
        if settings.password is not None:
            changes["password"] = self._hash(settings.password)
        if settings.change_required is not None:
            changes["change_required"] = settings.change_required
        if settings.suspended is not None:
            changes["suspended"] = settings.suspended
        if settings.home_database is not None:
            home = self._text_or_none(settings.home_database)
            changes["home"] = home and home.lower()
        if settings.tenant is not None:
            changes["tenant"] = tenant = self._text_or_none(settings.tenant)
            if tenant is not None:
                check_tenant(tenant, "A user's tenant")
        return replace(user, **changes)

    def _change_own_password(self, command: tree.ChangeOwnPassword) -> None:
        user = self.records.with_id(User, self.caller.id)
        if user is None:
            raise Forbidden("There is no current user whose password could be changed: login is off.")
        self.prove_password(self._text(command.old))
        if self._text(command.old) == self._text(command.new):
            raise ArgumentError("Old password and new password cannot be the same.")
        self._save(replace(user, password=self._hash(command.new), change_required=False))

    def _hash(self, expression: tree.Expression) -> str:
        password = self._text(expression)
        if len(password) not in _PASSWORD_LENGTHS:
            raise ArgumentError(
                f"A password must be at least {_PASSWORD_LENGTHS[0]} characters, "
                f"and at most {_PASSWORD_LENGTHS[-1]}."
            )
        return hash_password(password)

    def _create_role(self, command: tree.CreateRole) -> None:
        model = Role(name="") if command.copy_of is None else self._get(Role, command.copy_of)
        if name := self._make_room(Role, command):
            self._save(
                Role(name=name, level=model.level, databases=model.databases, impersonates=model.impersonates)
            )

    def _create_database(self, command: tree.CreateDatabase) -> None:
        if name := self._make_room(Database, command):
            if self.records.count(Database) > self.max_databases:  # `system` is not counted.
                raise DatabaseLimitReached(f"The limit of {self.max_databases} databases has been reached.")
            self._save(Database(name=name))

    def _make_room(
        self, kind: type[Record], command: tree.CreateUser | tree.CreateRole | tree.CreateDatabase
    ) -> str | None:
        """The name for a new record, now free; or None if IF NOT EXISTS leaves nothing to do."""
        if existing := self._find(kind, command.name, if_exists=True):
            if command.if_not_exists:
                return None
            if command.replace:
                self._drop(existing)
        return self._free_name(kind, command.name)

    def _rename(self, command: tree.Rename) -> None:
        kind = _KINDS[command.kind]
        if record := self._find(kind, command.name, command.if_exists):
            self._save(replace(_changeable(record), name=self._free_name(kind, command.new_name)))

    def _drop(self, record: Record) -> None:
        self.records.delete(_changeable(record))
        if isinstance(record, Database):
            self.records.save(DroppedDatabase(id=record.id, name=record.id))
        self.updates += 1

    def _grant_roles(self, command: tree.GrantRoles) -> None:
        roles = [self._get(Role, name).id for name in command.roles]
        if PUBLIC in roles:
            raise ArgumentError(f"Every user holds the role {PUBLIC}: it cannot be granted or revoked.")
        for name in command.users:
            self._amend(self._get(User, name), "roles", roles, command.revoke)

    def _grant_privilege(self, command: tree.GrantPrivilege) -> None:
        kind, grants = (Database, "databases") if command.privilege == "ACCESS" else (User, "impersonates")
        targets = (
            [EVERY] if command.targets is None else [self._get(kind, name).id for name in command.targets]
        )
        for name in command.roles:
            role = self._get(Role, name)
            if command.revoke and EVERY in getattr(role, grants) and targets != [EVERY]:
                raise ArgumentError(
                    f"Role '{role.name}' holds {command.privilege} for `*`, so revoking it for some "
                    "would have no effect. Revoke it for `*`, and grant what should remain."
                )
            self._amend(role, grants, targets, command.revoke)

    def _amend(self, record: Record, field: str, ids: list[str], remove: bool) -> None:
        before = set(getattr(record, field))
        after = before - set(ids) if remove else before | set(ids)
        if after != before:
            self.records.save(replace(record, **{field: tuple(sorted(after))}))
            self.updates += len(after ^ before)

    def _save(self, record: Record) -> None:
        self.records.save(record)
        self.updates += 1

    def _get(self, kind: type[R], expression: tree.Expression) -> R:
        name = self._name(kind, expression)
        record = self.records.named(kind, name)
        if record is None:
            error = DatabaseNotFound if kind is Database else ArgumentError
            raise error(f"{kind.__name__} '{name}' does not exist.")
        return record

    def _find(self, kind: type[R], expression: tree.Expression, if_exists: bool) -> R | None:
        return (
            self.records.named(kind, self._name(kind, expression))
            if if_exists
            else self._get(kind, expression)
        )

    def _free_name(self, kind: type[Record], expression: tree.Expression) -> str:
        name = self._name(kind, expression)
        if self.records.named(kind, name):
            error = DatabaseExists if kind is Database else ArgumentError
            raise error(f"{kind.__name__} '{name}' already exists.")
        pattern, rule = _NAME_RULES[kind]
        if not re.fullmatch(pattern, name):
            raise ArgumentError(f"'{name[:300]}' is not a valid {kind.__name__.lower()} name. Use {rule}.")
        return name

    def _name(self, kind: type[Record], expression: tree.Expression) -> str:
        name = self._text(expression)
        return name.lower() if kind is Database else name

    def _text(self, expression: tree.Expression) -> str:
        return text_of(expression, self.parameters)

    def _text_or_none(self, expression: tree.Expression) -> str | None:
        removed = isinstance(expression, tree.Literal) and expression.value is None
        return None if removed else self._text(expression)


def _changeable(record: R) -> R:
    if record.id == SYSTEM or (isinstance(record, Role) and record.built_in):
        raise ArgumentError(f"{type(record).__name__} '{record.name}' is built in, and must stay as it is.")
    return record
