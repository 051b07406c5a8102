"""The fields of a page."""

from hashlib import sha256
from time import time
from typing import Any

from ..search.collector import EXHAUSTED
from ..storage.records import pack
from ..values.table import Table
from ..values.temporal import DateTime
from .hits import Presenter
from .qid import Position, Signer, expiry
from .stream import Slice, Stream

Page = dict[str, Any]

RELEASED: Page = {
    "results": [],
    **dict.fromkeys(("returned", "withheld"), 0),
    **dict.fromkeys(("has_more", "collection_exhausted", "ranked_pool_exhausted", "approximate"), False),
    **dict.fromkeys(("position", "qid", "page_qid", "expires_at", "completion", "total", "eligible_count")),
    **dict.fromkeys(("ranked_count", "discovered", "mode", "revision", "order", "search_method")),
    "fallback_triggered": False,
    "fallback_reason": None,
    "released": True,
}


def page_of(
    stream: Stream,
    position: Position,
    slices: list[Slice],
    presenter: Presenter,
    signer: Signer,
    binding: bytes,
    as_table: bool,
) -> Page:
    if as_table and len(slices) == 1 and slices[0].groups is None:
        hits = presenter.table(slices[0].members)
        returned = hits.length
    else:
        hits = [hit for piece in slices for hit in presenter.hits(piece.members, piece.groups)]
        returned = len(hits)
    id, end, window = position.stream, slices[-1].end, slices[-1].window
    has_more = window.total is None or end < window.total
    seconds, milliseconds = divmod(expiry(id), 1000)
    return {
        "results": hits,
        "returned": returned,
        "withheld": presenter.withheld,
        "position": position.offset,
        "qid": signer.sign(Position(id, end, position.page_size), binding) if has_more else None,
        "page_qid": signer.sign(position, binding) if id else None,
        "has_more": has_more,
        "expires_at": DateTime(seconds, milliseconds * 1_000_000, 0) if id else None,
        "completion": "more_results" if has_more else window.ending,
        "collection_exhausted": not has_more and window.ending == EXHAUSTED,
        "ranked_pool_exhausted": window.ranked_end is not None and end >= window.ranked_end,
        "total": window.total,
        "eligible_count": window.eligible_count,
        "ranked_count": window.ranked_count,
        "discovered": window.end,
        "mode": stream.request.mode,
        "revision": stream.revision,
        **method_of(stream),
        "released": False,
    }


def method_of(stream: Stream) -> dict[str, Any]:
    return {
        "order": stream.request.order,
        "approximate": stream.preparation.nominated is not None,
        "search_method": stream.search_method,
        "fallback_triggered": stream.fallback_reason is not None,
        "fallback_reason": stream.fallback_reason,
    }


def trace_of(
    operation: str, stream: Stream, position: Position, page: Page, policy_version: int
) -> dict[str, Any]:
    """Enough to audit a page, with no qid, query or text in it."""
    request, results = stream.request, page["results"]
    hits = results.maps() if type(results) is Table else results
    shown = [(p["node"].id, p["revision"]) for hit in hits for p in hit.get("passages", [hit])]
    age = time() - (expiry(position.stream) / 1000 - request.ttl) if position.stream else 0.0
    return {
        "operation": operation,
        "query_hash": sha256(pack([stream.database, request.query, request.embedding])).hexdigest(),
        "policy_version": policy_version,
        "revision": stream.revision,
        "candidate_count": page["discovered"],
        "position": position.offset,
        "page_size": position.page_size,
        "returned": page["returned"],
        "withheld": page["withheld"],
        "cursor_age": round(max(age, 0.0), 3),
        "digest": sha256(pack(shown)).hexdigest(),
    }
