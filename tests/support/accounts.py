"""Users and roles with names of their own, so that tests can share a server."""

from contextlib import contextmanager
from itertools import count

import neo4j
import pytest

from .server import PASSWORD

FORBIDDEN = "Neo.ClientError.Security.Forbidden"
UNAUTHORIZED = "Neo.ClientError.Security.Unauthorized"
ARGUMENT_ERROR = "Neo.ClientError.Statement.ArgumentError"

_numbers = count(1)


def unique(prefix):
    return f"{prefix}{next(_numbers)}"


def create_user(server, *roles, home=None, tenant=None):
    """The new user's name and password, as a driver takes them."""
    name = unique("user")
    command = "CREATE USER $name SET PASSWORD $password CHANGE NOT REQUIRED"
    command += " SET HOME DATABASE $home" * (home is not None) + " SET TENANT $tenant" * (tenant is not None)
    server.system.run(command, name=name, password=PASSWORD, home=home, tenant=tenant)
    for role in roles:
        server.system.run("GRANT ROLE $role TO $name", role=role, name=name)
    return name, PASSWORD


def create_role(server):
    name = unique("role")
    server.system.run("CREATE ROLE $name", name=name)
    return name


def scoped(query, tenant, **rest):
    """A query that carries a scope in its metadata."""
    return neo4j.Query(query, metadata={"pagebolt_scope": {"tenant": tenant, **rest}})


@contextmanager
def fails_with(code, match=None):
    with pytest.raises(neo4j.exceptions.Neo4jError, match=match) as caught:
        yield caught
    assert caught.value.code == code, caught.value
