"""`pagebolt search`."""

import sys
from collections.abc import Generator
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

import click

from .connecting import EPILOG, Where, assignments, on_database, scope_options
from .terminal import print_json, tell

if TYPE_CHECKING:
    from ..connections import Connection

Page = dict[str, Any]

_RETRIEVE = "CALL db.retrieve($request) YIELD page"
_PIPED_PAGE = 100


@click.command(epilog=EPILOG)
@click.argument("words", metavar="QUERY...", nargs=-1, required=True)
@click.option("--label", "labels", metavar="LABEL", multiple=True, help="Only nodes with it. Repeatable.")
@click.option(
    "--filter",
    "filters",
    metavar="KEY=VALUE",
    multiple=True,
    callback=assignments,
    help="Only nodes with this property. The value is JSON, or else text. Repeatable.",
)
@click.option("--group-by", metavar="KEY", help="One result for each value, such as document_id.")
@click.option("-n", "--page-size", type=click.IntRange(1), metavar="N", help="Results on a page.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Stop after this many.  [default: all]")
@click.option(
    "--set",
    "extras",
    metavar="KEY=VALUE",
    multiple=True,
    callback=assignments,
    help="Any other key of a db.retrieve request, such as match=all_terms. Repeatable.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines even in a terminal.")
@scope_options
@click.option("--all-tenants", is_flag=True, help="Search every tenant's nodes.")
@on_database
def search(
    where: Where,
    words: tuple[str, ...],
    as_json: bool,
    page_size: int | None,
    extras: dict[str, Any],
    tenant: str | None,
    roles: tuple[str, ...],
    **options: Any,
) -> None:
    """Search by text, and by meaning too if the data was embedded.

    A terminal gets pages, with matches marked and each hit's source. A pipe gets every hit, as JSON Lines.

    \b
      pagebolt search reset my password
      pagebolt search refund --tenant acme --limit 20 | jq .citation
    """
    options |= {"labels": list(options["labels"]), "max_results": options.pop("limit")}
    request = {"query": " ".join(words), "matches": True, "citation": True}
    request |= {key: value for key, value in options.items() if value} | extras
    with where.connect(tenant=tenant, roles=roles) as connection:
        if sys.stdout.isatty() and not as_json:
            from .pager import fitting_page_size, show_pages

            with closing(_pages(connection, {"n": page_size or fitting_page_size()} | request)) as pages:
                show_pages(pages)
        else:
            with closing(_pages(connection, {"n": page_size or _PIPED_PAGE} | request)) as pages:
                for page in pages:
                    for hit in page["results"]:
                        print_json(hit)


def _pages(connection: "Connection", request: dict[str, Any]) -> Generator[Page, None, None]:
    from ..connections import Refused, Unavailable

    page = connection.value(_RETRIEVE, request=request)
    if page["fallback_reason"] not in (None, "no_embedder"):
        tell(f"warning: a model failed, so this search did without it ({page['fallback_reason']}).")
    qid = page["page_qid"]
    try:
        yield page
        while page["has_more"]:
            yield (page := connection.value(_RETRIEVE, request={"qid": page["qid"]}))
    finally:
        with suppress(Refused, Unavailable):  # Then it expires.
            connection.run(_RETRIEVE, request={"qid": qid, "discard": True})
