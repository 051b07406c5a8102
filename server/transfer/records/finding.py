"""Finding nodes by key. Keys are a tenant's own, so two tenants may use the same one."""

import re
from collections.abc import Iterable

from ...connections import quoted
from ..target import Target
from .rows import Key

Identity = tuple[str, str | None]  # A key as text, and its tenant.

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")


def find_nodes(target: Target, label: str, key: str, wanted: Iterable[Identity]) -> dict[Identity, list[str]]:
    """Their element ids. The keys 7 and '7' are one, since CSV cannot tell them apart; '007' is not."""
    tenant = quoted(target.settings.tenant_property)
    owned, unowned = [], []
    for text, owner in set(wanted):
        forms: list[Key] = [text, int(text)] if _WHOLE.fullmatch(text) else [text]
        (unowned if owner is None else owned).extend([form, owner] for form in forms)
    found: dict[Identity, list[str]] = {}
    for keys, indexed, condition in (
        (owned, [key, target.settings.tenant_property], f"n.{tenant} = each[1]"),
        (unowned, [key], f"n.{tenant} IS NULL"),
    ):
        if keys:
            target.index(label, dict.fromkeys(indexed))
            query = (
                f"UNWIND $keys AS each MATCH (n:{quoted(label)}) "
                f"WHERE n.{quoted(key)} = each[0] AND {condition} RETURN each, elementId(n)"
            )
            for (form, owner), element_id in target.connection.run(query, keys=keys):
                found.setdefault((str(form), owner), []).append(element_id)
    return found
