"""One call of `db.retrieve`: a one-shot search, a START, a PULL or a DISCARD."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from hashlib import sha256
from time import perf_counter, time
from typing import Any, Protocol

import numpy as np

from ..search import Collector, Eligibility, Preparation, Search, Window
from ..search.collector import EXHAUSTED
from ..storage import Transaction
from ..storage.errors import SnapshotTooOld
from ..storage.records import pack
from ..values.errors import ArgumentError, Forbidden, ParameterMissing
from ..values.graph import Node
from ..values.scope import Scope, narrow
from ..values.temporal import DateTime
from . import request as requests
from .errors import CursorsDisabled, StreamGone
from .hits import Hit, Presenter
from .options import refuse
from .preparation import query_vectors, rerank
from .qid import Position, expiry
from .registry import Registry, binding_of
from .request import PAGE_SIZE, Request
from .stream import Slice, Stream

Page = dict[str, Any]

_INLINE_SECONDS = 0.005


class Predicate(Protocol):
    """A compiled `where`."""

    @property
    def parameter_names(self) -> Any: ...

    def bind(self, transaction: Transaction, parameters: Mapping[str, Any]) -> Callable[[Node], bool]: ...


@dataclass(slots=True)
class Retrieval:
    """`options` are what `options.read` made of a request. `defaults` stand in for those that it lacks."""

    registry: Registry
    search: Search
    transaction: Transaction  # The caller's. Only its snapshot and scope are used, never its writes.
    owner: str
    parameters: Mapping[str, Any]  # The statement's.
    compile: Callable[[str, Transaction], Predicate]
    tables: bool = False  # A page's `results` may be a `Table`.

    def rows(self, options: dict[str, Any], defaults: dict[str, Any]) -> list[Hit]:
        began, scope = perf_counter(), self._scope(options)
        stream, window, then = self._start(options, {"limit": PAGE_SIZE} | defaults, scope)
        presenter = Presenter(stream, then, self._at(None, scope))
        shared = _method(stream) | {"bounded": window.total != window.end or window.ending != EXHAUSTED}
        hits = [hit | shared for hit in presenter.hits(window.members, None)]
        self.registry.observer.page("one_shot", perf_counter() - began, len(hits), presenter.withheld)
        return hits

    def page(self, options: dict[str, Any], defaults: dict[str, Any]) -> Page:
        began, limits = perf_counter(), self.registry.limits
        if not limits.max_streams:
            raise CursorsDisabled
        size, qid, scope = options.get("n"), options.get("qid"), self._scope(options)
        if size is not None and size > limits.max_page:
            raise refuse("n", f"a whole number of at least 1 and at most {limits.max_page:,}")
        if options.get("discard"):
            return self._discard(options, scope)
        if qid is None:
            return self._first_page(options, defaults, scope, size or min(PAGE_SIZE, limits.max_page), began)
        position = self.registry.verify(qid, binding_of(self.owner, scope))
        try:
            stream = self.registry.stream(position.stream, self.search.store.id)
            stream.request.check_repeated(options)
            if options.get("where") is not None:
                requests.check_parameters(stream.request, stream.parameters, self.parameters)
            position = position._replace(page_size=size) if size else position
            return self._page("pull", stream, position, None, scope, began)
        except (StreamGone, SnapshotTooOld) as error:
            self.registry.observer.outcome("expired")
            raise error if isinstance(error, StreamGone) else StreamGone() from None

    def _discard(self, options: dict[str, Any], scope: Scope | None) -> Page:
        if "qid" not in options:
            raise ArgumentError("`discard` needs the `qid` of the stream to free.")
        if options["qid"] is not None:
            position = self.registry.verify(options["qid"], binding_of(self.owner, scope))
            self.registry.discard(position.stream, self.search.store.id)
            self.registry.observer.outcome("discarded")
        return _RELEASED.copy()

    def _scope(self, options: dict[str, Any]) -> Scope | None:
        roles = options.get("roles")
        roles = None if roles is None else frozenset(roles)
        return narrow(self.transaction.scope, options.get("tenant"), roles, options.get("subject"))

    def _at(self, revision: int | None, scope: Scope | None) -> Transaction:
        return self.search.store.begin(scope, self.transaction.control, revision)

    # Starting

    def _start(
        self, options: dict[str, Any], defaults: dict[str, Any], scope: Scope | None
    ) -> tuple[Stream, Window, Transaction]:
        """Prepare a stream, and compute its first window."""
        then, models = self._at(self.transaction.revision, scope), self.search.models
        then.control.prolong(_INLINE_SECONDS)
        fixed = requests.fixed(options, defaults)
        request = Request(**fixed)
        requests.check(request, then.catalog)
        self._check_reach(request, then)
        parameters = self._parameters(request, then)
        vectors, fallback = query_vectors(request, then, models)
        method = requests.search_method(request, has_vectors=vectors is not None)
        preparation = Preparation(vectors)
        collector = self._collector(request, parameters, preparation, then)
        if request.rerank:

            def leaders() -> np.ndarray:
                with self._building(then):
                    return collector.leaders(request.rerank_top_k)

            failure = rerank(request, then, models, leaders, preparation)
            method, fallback = method if failure else f"{method}+rerank", fallback or failure
        with self._building(then):
            window = collector.first_window(request.limit)
        index_ids = [index.id for index in request.declared(then.catalog) if index]
        roles = sorted(scope.roles) if scope else []
        stream = Stream(
            then.store.id, then.revision, roles, fixed, parameters, index_ids, method, fallback, preparation
        )
        stream.request = request
        return stream, window, then

    def _check_reach(self, request: Request, then: Transaction) -> None:
        if request.all_tenants and self.transaction.scope is not None:
            raise Forbidden("`all_tenants` would widen the caller's scope, which can only be narrowed.")
        if request.all_tenants and then.scope is not None:
            raise ArgumentError("`all_tenants` and `tenant` contradict each other.")
        if then.scope is None and not request.all_tenants and then.has_tenants():
            raise ArgumentError(
                "This database has tenants, so a search needs a scope: "
                "give `tenant`, or say `all_tenants: true`."
            )

    def _parameters(self, request: Request, then: Transaction) -> dict[str, Any]:
        """Those that `where` reads, which are all of the statement's that a stream keeps."""
        if request.where is None:
            return {}
        available = {**self.parameters, **(request.params or {})}
        names = self.compile(request.where, then).parameter_names
        if missing := sorted(set(names) - available.keys()):
            raise ParameterMissing(f"Expected parameter(s): {', '.join(missing)}")
        used = {name: available[name] for name in names}
        try:
            pack([used, request.params])
        except ValueError:
            raise refuse("params", "free of nodes, relationships and paths; pass their ids instead") from None
        return used

    def _collector(
        self, request: Request, parameters: dict[str, Any], preparation: Preparation, then: Transaction
    ) -> Collector:
        where = None if request.where is None else self.compile(request.where, then).bind(then, parameters)
        return Collector(Eligibility(self.search, then, request, where), preparation)

    def _building(self, then: Transaction) -> AbstractContextManager[None]:
        holder = self.owner if then.scope is None else (then.store.id, then.scope.tenant)
        return self.registry.building(holder, then.control)

    def _first_page(
        self, options: dict[str, Any], defaults: dict[str, Any], scope: Scope | None, size: int, began: float
    ) -> Page:
        limits, ttl = self.registry.limits, options.get("ttl")
        if ttl is not None and ttl > limits.max_ttl:
            raise refuse("ttl", f"at most the history window of {limits.max_ttl:g} seconds")
        self.registry.prepare_to_write(self.transaction.control)
        stream, window, then = self._start(options, {"ttl": float(limits.ttl)} | defaults, scope)
        slices = [Slice.of(window).cut(0, size)]
        if window.total is not None and window.total <= min(size, window.end):
            return self._page("start", stream, Position(b"", 0, size), slices, scope, began)
        # In an explicit transaction, the snapshot may already be on its way out of the history window.
        expires = min(time() + stream.request.ttl, self.search.store.readable_until(then.revision))
        id = self.registry.add(stream, window, self.owner, scope, expires)
        try:
            known = slices if size <= window.end else None
            page = self._page("start", stream, Position(id, 0, size), known, scope, began)
        except BaseException:
            self.registry.discard(id, stream.database)  # Nobody has its qid.
            raise
        if not page["has_more"]:
            self.registry.discard(id, stream.database)
            page["page_qid"] = page["expires_at"] = None
        return page

    # Pages

    def _page(
        self,
        operation: str,
        stream: Stream,
        position: Position,
        slices: list[Slice] | None,
        scope: Scope | None,
        began: float,
    ) -> Page:
        registry, request, now = self.registry, stream.request, self._at(None, scope)
        if stream.index_ids and not {index.id for index in now.catalog.indexes.values()}.issuperset(
            stream.index_ids
        ):
            raise StreamGone("an index that it searched was dropped")
        then = now if now.revision == stream.revision else self._at(stream.revision, scope)

        def compute(start: int, size: int) -> Window:
            if stream.preparation.nominated is not None:  # It was too large to scan at START.
                now.control.blocking()
            now.control.prolong(_INLINE_SECONDS)
            # Membership is that of START's roles, whatever the caller's are now.
            original = scope and Scope(scope.tenant, frozenset(stream.roles), scope.subject)
            snapshot = self._at(stream.revision, original)
            collector = self._collector(request, stream.parameters, stream.preparation, snapshot)
            with self._building(snapshot):
                return collector.window(start, size)

        slices = slices or registry.slices(position, compute, now.control)
        presenter = Presenter(stream, then, now)
        if self.tables and len(slices) == 1 and request.group_by is None and not registry.observer.tracing:
            hits = presenter.table(slices[0].members)
            returned = hits.length
        else:
            hits = [hit for piece in slices for hit in presenter.hits(piece.members, piece.groups)]
            returned = len(hits)

        id, end, window = position.stream, slices[-1].end, slices[-1].window
        has_more, binding = window.total is None or end < window.total, binding_of(self.owner, scope)
        seconds, milliseconds = divmod(expiry(id), 1000)
        page = {
            "results": hits,
            "returned": returned,
            "withheld": presenter.withheld,
            "position": position.offset,
            "qid": registry.signer.sign(Position(id, end, position.page_size), binding) if has_more else None,
            "page_qid": registry.signer.sign(position, binding) if id else None,
            "has_more": has_more,
            "expires_at": DateTime(seconds, milliseconds * 1_000_000, 0) if id else None,
            "completion": "more_results" if has_more else window.ending,
            "collection_exhausted": not has_more and window.ending == EXHAUSTED,
            "ranked_pool_exhausted": window.ranked_end is not None and end >= window.ranked_end,
            "total": window.total,
            "eligible_count": window.eligible_count,
            "ranked_count": window.ranked_count,
            "discovered": window.end,
            "mode": request.mode,
            "revision": stream.revision,
            **_method(stream),
            "released": False,
        }
        observer = registry.observer
        observer.outcome("pulled" if operation == "pull" else "started")
        if not has_more:
            observer.outcome("exhausted")
        observer.page(operation, perf_counter() - began, returned, presenter.withheld)
        if observer.tracing:
            observer.trace(_trace(operation, stream, position, page, now))
        return page


def _method(stream: Stream) -> dict[str, Any]:
    return {
        "order": stream.request.order,
        "approximate": stream.preparation.nominated is not None,
        "search_method": stream.search_method,
        "fallback_triggered": stream.fallback_reason is not None,
        "fallback_reason": stream.fallback_reason,
    }


def _trace(
    operation: str, stream: Stream, position: Position, page: Page, now: Transaction
) -> dict[str, Any]:
    """Enough to audit a page, with no qid, query or text in it."""
    request = stream.request
    shown = [(p["node"].id, p["revision"]) for hit in page["results"] for p in hit.get("passages", [hit])]
    age = time() - (expiry(position.stream) / 1000 - request.ttl) if position.stream else 0.0
    return {
        "operation": operation,
        "query_hash": sha256(pack([stream.database, request.query, request.embedding])).hexdigest(),
        "policy_version": now.catalog.version,
        "revision": stream.revision,
        "candidate_count": page["discovered"],
        "position": position.offset,
        "page_size": position.page_size,
        "returned": page["returned"],
        "withheld": page["withheld"],
        "cursor_age": round(max(age, 0.0), 3),
        "digest": sha256(pack(shown)).hexdigest(),
    }


_RELEASED: Page = {
    "results": [],
    **dict.fromkeys(("returned", "withheld"), 0),
    **dict.fromkeys(("has_more", "collection_exhausted", "ranked_pool_exhausted", "approximate"), False),
    **dict.fromkeys(("position", "qid", "page_qid", "expires_at", "completion", "total", "eligible_count")),
    **dict.fromkeys(("ranked_count", "discovered", "mode", "revision", "order", "search_method")),
    "fallback_triggered": False,
    "fallback_reason": None,
    "released": True,
}
