"""Who is asking, and which part of a graph they may see."""

from typing import Any, NamedTuple

from .errors import ArgumentError, Forbidden

SHARED = "*"  # The tenant of nodes that every tenant sees.


class Scope(NamedTuple):
    """A tenant, the roles held within it, and optionally the end user."""

    tenant: str
    roles: frozenset[str] = frozenset()
    subject: str | None = None

    def allows(self, tenant: Any, roles: Any) -> bool:
        """Whether a node with these tenant and roles properties is visible. Malformed values deny."""
        if type(tenant) is not str or tenant not in (self.tenant, SHARED):
            return False
        return roles is None or (
            type(roles) is list and all(type(r) is str for r in roles) and not self.roles.isdisjoint(roles)
        )


def narrow(
    outer: Scope | None, tenant: str | None, roles: frozenset[str] | None, subject: str | None
) -> Scope | None:
    """The scope that results when an inner one is stated inside `outer`. It can only narrow."""
    if outer is None:
        if tenant is None and (roles is not None or subject is not None):
            raise ArgumentError("`roles` and `subject` need a `tenant` to apply to.")
        return None if tenant is None else Scope(tenant, roles or frozenset(), subject)
    if tenant not in (None, outer.tenant):
        raise Forbidden("`tenant` differs from the caller's tenant: a scope can only be narrowed.")
    if roles is not None and not roles <= outer.roles:
        raise Forbidden("`roles` holds a role that the caller lacks: a scope can only be narrowed.")
    if outer.subject is not None and subject not in (None, outer.subject):
        raise Forbidden("`subject` differs from the caller's subject: a scope can only be narrowed.")
    return Scope(
        outer.tenant,
        outer.roles if roles is None else roles,
        outer.subject if subject is None else subject,
    )
