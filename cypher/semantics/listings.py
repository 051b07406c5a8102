"""Rewrites SHOW and TERMINATE as procedure calls, so that YIELD, WHERE and RETURN are ordinary clauses."""

from dataclasses import replace

from ..commands.listings import LISTINGS
from ..syntax import tree
from ..syntax.source import Fault
from ..syntax.tree import Clause, Item, Show, Variable


def lower_listings(query: tree.Query) -> tree.Query:
    """Leaves alone a query that has none, or has one in the wrong place."""
    clauses = query.parts[0].clauses
    use = clauses[:1] if isinstance(clauses[0], tree.Use) else ()
    ending = [clause for clause in clauses[-1:] if isinstance(clause, tree.Return)]
    shows = [clause for clause in clauses if isinstance(clause, Show)]
    if not shows or len(query.parts) > 1 or len(clauses) != len(use) + len(shows) + len(ending):
        return query
    if (ending or len(shows) > 1) and not (ending and all(show.yields for show in shows)):
        raise Fault(
            "When SHOW or TERMINATE is followed by another clause, YIELD and RETURN are required", shows[0]
        )
    lowered: list[Clause] = []
    columns: list[str] = []
    for show in shows:
        lowered += _lower(show, columns)
    last = ending[0] if ending else tree.Return((), star=True)
    if last.star:  # Here it keeps the order of the columns.
        last = replace(last, items=(*_items(columns), *last.items), star=False)
    return tree.query_of(*use, *lowered, last)


def _items(names: list[str]) -> tuple[Item, ...]:
    return tuple(Item(Variable(name), name) for name in names)


def _lower(show: Show, columns: list[str]) -> list[Clause]:
    """Adds the names that it yields to `columns`."""
    listing = LISTINGS[show.subject]
    projection = show.yields or tree.With(_items(list(listing.brief)))
    if projection.star:
        projection = replace(projection, items=_items([column.name for column in listing.procedure.columns]))
    yields = tuple(
        tree.Yield(item.expression.name, item.name, span=item.span)
        for item in projection.items
        if isinstance(item.expression, Variable)
    )
    columns += (each.variable for each in yields)
    # ORDER BY and WHERE may use a column's own name as well as its alias.
    aliases = {
        Variable(each.column): Variable(each.variable) for each in yields if each.column not in columns
    }
    projection = replace(projection, items=_items(columns), where=show.where, star=False)
    call = tree.ProcedureCall(
        show.subject, show.arguments, yields, procedure=listing.procedure, span=show.span
    )
    return [
        call,
        tree.rewrite(projection, lambda node: aliases.get(node) if type(node) is Variable else None),
    ]
