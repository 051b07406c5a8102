"""Indexes and constraints in words: for errors, and as the Cypher that would make them again."""

import json

from ...storage.catalog import Constraint, Index
from .options import PROVIDERS

Rule = Index | Constraint

_CONSTRAINT_TYPES = {
    ("UNIQUE", "NODE"): "UNIQUENESS",
    ("UNIQUE", "RELATIONSHIP"): "RELATIONSHIP_UNIQUENESS",
    ("KEY", "NODE"): "NODE_KEY",
    ("KEY", "RELATIONSHIP"): "RELATIONSHIP_KEY",
    ("EXISTS", "NODE"): "NODE_PROPERTY_EXISTENCE",
    ("EXISTS", "RELATIONSHIP"): "RELATIONSHIP_PROPERTY_EXISTENCE",
}


def labels_of(rule: Rule) -> tuple[str, ...]:
    return rule.labels if isinstance(rule, Index) else (rule.label,)


def type_of(rule: Rule) -> str:
    return rule.kind if isinstance(rule, Index) else _CONSTRAINT_TYPES[rule.kind, rule.entity]


def schema_of(rule: Rule) -> str:
    inside = f":{':'.join(labels_of(rule))} {{{', '.join(rule.properties)}}}"
    if rule.entity == "NODE":
        return f"({inside if rule.properties else ':<any-labels>'})"
    return f"()-[{inside if rule.properties else ':<any-types>'}]-()"


def describe(rule: Rule) -> str:
    fields = f"id={rule.id}, name='{rule.name}', type='{type_of(rule)}', schema={schema_of(rule)}"
    if isinstance(rule, Index):
        return f"Index( {fields}, indexProvider='{PROVIDERS[rule.kind][0]}' )"
    return f"Constraint( {fields} )"


def create_statement(rule: Rule) -> str:
    variable = "n" if rule.entity == "NODE" else "r"
    labels = "|".join(map(_quoted, labels_of(rule)))
    inside = f"{variable}:{labels}" if labels else variable
    head = f"{_quoted(rule.name)} FOR {f'({inside})' if rule.entity == 'NODE' else f'()-[{inside}]-()'}"
    properties = ", ".join(f"{variable}.{_quoted(key)}" for key in rule.properties)
    if isinstance(rule, Constraint):
        requirement = {"UNIQUE": "UNIQUE", "KEY": f"{rule.entity} KEY", "EXISTS": "NOT NULL"}[rule.kind]
        return f"CREATE CONSTRAINT {head} REQUIRE ({properties}) IS {requirement}"
    indexed = {
        "LOOKUP": "EACH labels(n)" if rule.entity == "NODE" else "EACH type(r)",
        "FULLTEXT": f"EACH [{properties}]",
    }.get(rule.kind, f"({properties})")
    config = ",".join(
        f"`{name}`: {repr(value) if type(value) is str else json.dumps(value)}"
        for name, value in sorted(rule.options.items())
    )
    options = f" OPTIONS {{indexConfig: {{{config}}}}}" if config else ""
    return f"CREATE {rule.kind} INDEX {head} ON {indexed}{options}"


def _quoted(name: str) -> str:
    return f"`{name.replace('`', '``')}`"
