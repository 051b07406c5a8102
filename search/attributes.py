"""One property of many nodes, as codes for its distinct values: what filters, groups and orders read."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from threading import Lock
from typing import Any

import numpy as np

from ..storage import Transaction
from ..storage.records import pack, unpack
from ..values import order
from ..values.control import Control
from ..values.order import group_key, sort_key
from .columns import NO_ROWS
from .derived import DerivedIndex
from .rows import Batch, FrozenRows, View

MISSING = 0  # The code of no value.

BOUNDS = {"gt": order.greater, "gte": order.greater_or_equal, "lt": order.less, "lte": order.less_or_equal}

_FEW_NEW = 1000  # Values that are put in order one by one, rather than by sorting all again.


class Values:
    """Distinct values, numbered as they come. Values that Cypher groups together share a code."""

    def __init__(self, values: Iterable[Any] = ()) -> None:
        self.by_code: list[Any] = [None]
        self._codes: dict[Any, int] = {None: MISSING}
        self._containing: dict[Any, list[int]] = {}  # For an element, the lists that hold it.
        self._order = self._ranks = NO_ROWS  # Codes by value, and its inverse.
        self._ordering = Lock()
        self.wants_order = False
        self.encode(values)

    def encode(self, values: Iterable[Any]) -> np.ndarray:
        return np.fromiter(map(self._code, values), np.int32)

    def _code(self, value: Any) -> int:
        key = group_key(value)
        code = self._codes.get(key)
        if code is None:
            code = len(self.by_code)
            self.by_code.append(value)
            self._codes[key] = code
            if type(value) is list:
                for element in value:
                    self._containing.setdefault(group_key(element), []).append(code)
        return code

    def orderable(self, codes: np.ndarray, control: Control) -> tuple[np.ndarray, "Values"]:
        """These codes, or the same values under others, where `ordered` is about as quick as they are few."""
        self.wants_order = True
        if len(self._order) == len(self.by_code):
            return codes, self
        if len(codes) > _FEW_NEW:
            control.blocking()
        if 8 * len(codes) > len(self.by_code):
            return codes, self
        present, places = np.unique(codes, return_inverse=True)
        values = Values()
        return values.encode(map(self.by_code.__getitem__, present.tolist()))[places], values

    def satisfy(self, codes: np.ndarray, condition: Any) -> np.ndarray:
        """Which codes meet a filter's condition: a value, a list of them, or a map of bounds and `not`."""
        if type(condition) is not dict:
            return self._among(codes, condition)
        bounds = {name: bound for name, bound in condition.items() if name != "not"}
        mask = self._within(codes, bounds) if bounds else np.ones(len(codes), bool)
        return mask & ~self._among(codes, condition["not"]) if "not" in condition else mask

    def _among(self, codes: np.ndarray, wanted: Any) -> np.ndarray:
        found = []
        for value in wanted if type(wanted) is list else [wanted]:
            key = group_key(value)
            if value == value:  # NaN equals nothing.
                found += [self._codes.get(key, -1), *self._containing.get(key, ())]
        return codes == found[0] if len(found) == 1 else np.isin(codes, found)

    def _within(self, codes: np.ndarray, bounds: dict[str, Any]) -> np.ndarray:
        ordered, ranks = self.ordered()
        value_of = self.by_code.__getitem__
        low, high = 0, len(ordered)
        for name, bound in bounds.items():
            # Values that satisfy a bound lie together: from the bound to the end of its type, or the start.
            test, upwards = BOUNDS[name], name.startswith("g")
            search = bisect_left if name in ("gte", "lt") else bisect_right
            edge = search(ordered, sort_key(bound), key=lambda code: sort_key(value_of(code)))

            def past(code: int, test: Any = test, bound: Any = bound, upwards: bool = upwards) -> bool:
                return bool(test(value_of(code), bound)) != upwards

            far = bisect_left(ordered, True, *((edge, len(ordered)) if upwards else (0, edge)), key=past)
            low, high = max(low, min(edge, far)), min(high, max(edge, far))
        mask = (ranks[codes] >= low) & (ranks[codes] < high)
        if self._containing:
            lists = [code for code in np.unique(codes).tolist() if type(value_of(code)) is list]
            tests = [(BOUNDS[name], bound) for name, bound in bounds.items()]
            passing = [
                c for c in lists if any(all(test(e, bound) for test, bound in tests) for e in value_of(c))
            ]
            mask |= np.isin(codes, passing)
        return mask

    def ordered(self) -> tuple[np.ndarray, np.ndarray]:
        """The codes in the order of ORDER BY, and each code's place in it."""
        with self._ordering:
            known, count = len(self._order), len(self.by_code)
            if known < count:

                def key(code: int) -> Any:
                    return sort_key(self.by_code[code])

                if count - known > _FEW_NEW:
                    self._order = np.array(sorted([*self._order.tolist(), *range(known, count)], key=key))
                else:
                    new = sorted(range(known, count), key=key)
                    places = [bisect_left(self._order, key(code), key=key) for code in new]
                    self._order = np.insert(self._order, places, new)
                self._ranks = np.empty(count, np.int64)
                self._ranks[self._order] = np.arange(count)
            return self._order, self._ranks


class AttributeIndex(DerivedIndex["AttributeView"]):
    def _restore(self, saved: dict[str, Any] | None) -> None:
        self._values = Values(unpack(saved["values"]) if saved else ())

    def _extract(self, entity: Any) -> Any:
        return entity.get(self.definition.properties[0])

    def _add(self, contents: list[Any], first_row: int, batch: Batch) -> np.ndarray:
        return self._values.encode(contents)

    def _view(self, rows: FrozenRows, contents: Any, transaction: Transaction) -> "AttributeView":
        view = AttributeView(rows, transaction, self.definition.kind)
        view.values = self._values
        return view

    def tend(self, control: Control) -> None:
        if self._values.wants_order:
            self._values.ordered()

    def _saved(self) -> dict[str, Any]:
        return {"values": pack(self._values.by_code)}


class AttributeView(View):
    values: Values

    def codes_of(self, ids: np.ndarray) -> np.ndarray:
        rows = self.rows_of(ids)
        return np.where(rows >= 0, self.sizes[rows], MISSING) if self.count else np.full(len(ids), MISSING)
