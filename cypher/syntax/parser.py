"""Query text in, syntax tree out."""

from .tree import Expression, Statement


def parse(text: str) -> Statement:
    raise NotImplementedError


def parse_expression(text: str) -> Expression:
    raise NotImplementedError
