"""One call of `db.retrieve`: a one-shot search, a START, a PULL or a DISCARD."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from math import inf
from time import perf_counter, time
from typing import Any, Protocol

import numpy as np

from ..search import Collector, Eligibility, Preparation, Search, Window
from ..search.collector import EXHAUSTED
from ..storage import Transaction
from ..storage.errors import SnapshotTooOld
from ..storage.records import pack
from ..values.control import Ahead
from ..values.errors import ArgumentError, Forbidden, ParameterMissing
from ..values.graph import Node
from ..values.scope import Scope, narrow
from . import request as requests
from .errors import CursorsDisabled, StreamGone
from .hits import Hit, Presenter
from .options import refuse
from .pages import RELEASED, Page, method_of, page_of, trace_of
from .preparation import query_vectors, rerank
from .qid import Position
from .registry import Registry, binding_of
from .request import PAGE_SIZE, Request
from .stream import Slice, Stream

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
    ahead: Ahead | None = None  # Left by a PULL: makes the page that is to follow.

    def rows(self, options: dict[str, Any], defaults: dict[str, Any]) -> list[Hit]:
        began, scope = perf_counter(), self._scope(options)
        stream, window, then = self._start(options, {"limit": PAGE_SIZE} | defaults, scope)
        presenter = Presenter(stream, then, self._at(None, scope))
        shared = method_of(stream) | {"bounded": window.total != window.end or window.ending != EXHAUSTED}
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
            return self._pull(stream, position, scope, began)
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
        return RELEASED.copy()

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
        slices, now = [Slice.of(window).cut(0, size)], self._at(None, scope)
        if window.total is not None and window.total <= min(size, window.end):
            position = Position(b"", 0, size)
            return self._observed(
                "start", stream, position, self._page(stream, position, slices, now), now, began
            )
        # In an explicit transaction, the snapshot may already be on its way out of the history window.
        expires = min(time() + stream.request.ttl, self.search.store.readable_until(then.revision))
        id = self.registry.add(stream, window, self.owner, scope, expires)
        position = Position(id, 0, size)
        try:
            page = self._page(stream, position, slices if size <= window.end else None, now)
        except BaseException:
            self.registry.discard(id, stream.database)  # Nobody has its qid.
            raise
        if not page["has_more"]:
            self.registry.discard(id, stream.database)
            page["page_qid"] = page["expires_at"] = None
        return self._observed("start", stream, position, page, now, began)

    # Pages

    def _pull(self, stream: Stream, position: Position, scope: Scope | None, began: float) -> Page:
        """While a client takes in one page, the server may make the next.

        A page follows from its position, the caller's scope and the latest revision, so one that was made
        ahead serves only a PULL with those three, and only once. It is made only after a PULL that was
        foreseen: where writes or other clients come between pages, and the work would be lost, it stops.
        """
        foreseen, now = self.registry.foreseen, self._at(None, scope)
        pull = position, scope, now.revision
        expected = self.tables and pull in foreseen
        if expected and (page := foreseen.get(pull)):
            self.registry.check_live(position.stream)
        else:
            page = self._page(stream, position, None, now)
        foreseen.pop(pull, None)
        if self.tables and page["has_more"]:
            following = Position(position.stream, position.offset + position.page_size, position.page_size)
            foreseen.add((following, scope, now.revision), None)
            end = min(following.offset + following.page_size, page["total"] or inf)
            if expected and end <= page["discovered"]:  # No window is computed ahead.
                self.ahead = partial(self._make_ahead, stream, following, now)
        return self._observed("pull", stream, position, page, now, began)

    def _make_ahead(
        self, stream: Stream, position: Position, now: Transaction, get_ready: Callable[[Page], bool]
    ) -> None:
        if get_ready(page := self._page(stream, position, None, now)):
            self.registry.foreseen.add((position, now.scope, now.revision), page)

    def _page(self, stream: Stream, position: Position, slices: list[Slice] | None, now: Transaction) -> Page:
        registry, scope = self.registry, now.scope
        if stream.index_ids and not {index.id for index in now.catalog.indexes.values()}.issuperset(
            stream.index_ids
        ):
            raise StreamGone("an index that it searched was dropped")
        then = now if now.revision == stream.revision else self._at(stream.revision, scope)
        slices = slices or registry.slices(position, partial(self._window, stream, scope), now.control)
        presenter, binding = Presenter(stream, then, now), binding_of(self.owner, scope)
        return page_of(stream, position, slices, presenter, registry.signer, binding, self.tables)

    def _window(self, stream: Stream, scope: Scope | None, start: int, size: int) -> Window:
        control = self.transaction.control
        if stream.preparation.nominated is not None:  # It was too large to scan at START.
            control.blocking()
        control.prolong(_INLINE_SECONDS)
        # Membership is that of START's roles, whatever the caller's are now.
        then = self._at(
            stream.revision, scope and Scope(scope.tenant, frozenset(stream.roles), scope.subject)
        )
        collector = self._collector(stream.request, stream.parameters, stream.preparation, then)
        with self._building(then):
            return collector.window(start, size)

    def _observed(
        self, operation: str, stream: Stream, position: Position, page: Page, now: Transaction, began: float
    ) -> Page:
        observer = self.registry.observer
        observer.outcome("pulled" if operation == "pull" else "started")
        if not page["has_more"]:
            observer.outcome("exhausted")
        observer.page(operation, perf_counter() - began, page["returned"], page["withheld"])
        if observer.tracing:
            observer.trace(trace_of(operation, stream, position, page, now.catalog.version))
        return page
