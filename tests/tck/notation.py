"""The TCK's notation for values, and one canonical text for what it expects and what a server returns."""

from dataclasses import dataclass

import lark
from neo4j import graph

from support.temporals import Temporal

GRAMMAR = r"""
?start: value
?value: WORD -> word | NUMBER -> number | STRING -> string | list | map | node | relationship | path
list: "[" (value ("," value)*)? "]"
map: "{" (entry ("," entry)*)? "}"
entry: KEY ":" value
node: "(" labels [map] ")"
labels: (":" KEY)*
relationship: "[" ":" KEY [map] "]"
path: "<" node (ARROW relationship ARROW node)* ">"
ARROW: "<-" | "->" | "-"
WORD: /null|true|false|NaN|-?Inf/
KEY: /\w+|`[^`]*`/
NUMBER: /-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?/
STRING: /'(\\.|[^'\\])*'/s
%ignore /\s+/
"""


@dataclass
class Element:
    """A node or a relationship, which the TCK knows only by its contents."""

    brackets: str
    labels: list
    properties: dict


@dataclass
class Path:
    parts: list  # Elements, with the two halves of an arrow around each relationship.


@lark.v_args(inline=True)
class _Values(lark.Transformer):
    def word(self, text):
        words = {"null": None, "true": True, "false": False}
        return words[text] if text in words else float(text)

    def number(self, text):
        return int(text) if text.lstrip("-").isdigit() else float(text)

    def string(self, text):
        return text[1:-1].replace("\\'", "'").replace("\\\\", "\\")

    def list(self, *items):
        return [*items]

    def map(self, *entries):
        return dict(entries)

    def entry(self, key, value):
        return key.strip("`"), value

    def node(self, labels, properties):
        return Element("()", labels, properties or {})

    def relationship(self, name, properties):
        return Element("[]", [name], properties or {})

    def path(self, *parts):
        return Path([*parts])

    labels = list


parse = lark.Lark(GRAMMAR, parser="lalr", transformer=_Values()).parse


def canonical(value, sort_lists=False):
    """Text that is the same for two values just when the TCK holds them equal."""
    match value:
        case list():
            items = [canonical(item, sort_lists) for item in value]
            return f"[{', '.join(sorted(items) if sort_lists else items)}]"
        case dict():
            return f"{{{', '.join(f'{key}: {canonical(value[key], sort_lists)}' for key in sorted(value))}}}"
        case Element():
            labels = "".join(f":{label}" for label in sorted(value.labels))
            return f"{labels} {canonical(value.properties, sort_lists)}".join(value.brackets)
        case Path():
            return "".join(part if isinstance(part, str) else canonical(part) for part in value.parts).join(
                "<>"
            )
        case graph.Node():
            return canonical(Element("()", value.labels, dict(value)), sort_lists)
        case graph.Relationship():
            return canonical(Element("[]", [value.type], dict(value)), sort_lists)
        case graph.Path():
            parts = [value.start_node]
            for relationship, node in zip(value.relationships, value.nodes[1:]):
                forward = relationship.start_node == parts[-1]
                parts += ["-", relationship, "->", node] if forward else ["<-", relationship, "-", node]
            return canonical(Path(parts))
        case Temporal():
            return repr(value.text)
        case float():
            return repr(value + 0.0)  # The TCK writes -0.0 as 0.0.
    return repr(value)
