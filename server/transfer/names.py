"""The names of columns and fields, as people write them."""

import re


def loosely(name: str) -> str:
    """`Allowed Roles` and `allowedRoles` must not pass for other names, and so leave data open to all."""
    return re.sub("(?<=.)[ _-]", "", name.strip().casefold())
