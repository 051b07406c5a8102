"""Random queries of several clauses, whose outcome Cypher defines.

SKIP and LIMIT follow a total order. A write does not depend on the order of its rows: a clause sets one
variable, to values that are the same for every row that holds that entity. Nothing deleted stays in scope.
"""

import re

from oracle.expressions import VALUE_TYPES, Expressions
from oracle.forms import AGGREGATES, HAZARDS
from oracle.graphs import LABELS, PROPERTIES, TYPES

ENTITY_TYPES = ("node", "rel", "nodes", "rels", "path")
UNDEFINED_TYPES = ("bag", "route")  # Not fit to group or sort by.
ELEMENT_TYPES = {"ints": "int", "strs": "str", "bag": "int", "nodes": "node", "rels": "rel"}


class Queries(Expressions):
    def __init__(self, random):
        super().__init__(random)
        self.written = False  # From then on, `uid` may not tell entities apart.
        self.ordered = False
        self.merges_numbers = False  # It may keep either of two equal numbers, such as 1 and 1.0.

    def read(self):
        if self.chance(0.07):
            return self._union({}, {}, "")
        scope = {}
        clauses = self._reading(scope, self.pick(1, 1, 1, 2, 2, 3, 3, 4, 5))
        if self.chance(0.06):
            return f"{clauses} RETURN {self.fill(HAZARDS, scope, 0)} AS risky"
        return f"{clauses} {self._projection('RETURN', scope)}"

    def write(self):
        scope = {}
        clauses = [self._reading(scope, self.pick(0, 1, 1, 1, 2, 2))]
        for _ in range(self.pick(1, 1, 1, 2, 2, 3)):
            self.written = True
            clauses.append(self._update(scope))
            if reads_on := self.chance(0.3):
                clauses += [self._carry(scope), self._reading(scope, 1)]
        if reads_on or self.chance(0.6) or clauses[-1].endswith(("AS carried", "WITH *")):
            clauses.append(self._projection("RETURN", scope))
        return " ".join(filter(None, clauses))

    def _reading(self, scope, length):
        clauses = []
        for _ in range(length):
            if self.fanout > 400:
                self.fanout = 10
                clauses.append(self._projection("WITH", scope, summarise=True))
            kinds = [self._match] * 8 + [self._unwind] * 2 + [self._call]
            kinds += [self._call] + [lambda scope: self._projection("WITH", scope)] * 5 if scope else []
            clauses.append(self.pick(*kinds)(scope))
        return " ".join(clauses)

    def _carry(self, scope):
        return "WITH *" if scope else f"WITH 1 AS {self.declare(scope, 'int')}"

    def _match(self, scope):
        keyword = "OPTIONAL MATCH" if self.chance(0.4 if scope else 0.05) else "MATCH"
        if self.chance(0.08):
            # A predicate on the path itself would steer the search for it.
            pattern = self.shortest(scope)
            ends = {name: kind for name, kind in scope.items() if kind not in ("path", "route")}
            return f"{keyword} {pattern}{self.where(ends, 0.3)}"
        patterns = [self.pattern(scope)]
        if self.fanout < 40 and self.chance(0.18):
            patterns.append(self.pattern(scope))
        return f"{keyword} {', '.join(patterns)}{self.where(scope, 0.38)}"

    def _unwind(self, scope):
        self.fanout *= 2
        if self.chance(0.35):
            kind = self.pick(*VALUE_TYPES)
            source = f"[{', '.join(self.expression(kind, scope, self.pick(0, 0, 1)) for _ in range(3))}]"
        else:
            lists = self.pick(
                "ints", "ints", "strs", *(kind for kind in scope.values() if kind in ELEMENT_TYPES)
            )
            source, kind = self.expression(lists, scope), ELEMENT_TYPES[lists]
        return f"UNWIND {source} AS {self.declare(scope, kind)}"

    def _imports(self, scope):
        """What a subquery sees, the text between CALL and its brace, and the text that opens each branch."""
        inner = {name: kind for name, kind in scope.items() if self.chance(0.7)}
        names = ", ".join(inner)
        if self.chance(0.1):
            return dict(scope), "(*) ", ""
        if self.chance(0.6):
            return inner, f"({names}) ", ""
        return inner, "", f"WITH {names} " if inner else ""

    def _call(self, scope):
        inner, header, opening = self._imports(scope)
        if self.chance(0.25):
            body = self._union(inner, scope, opening)
        else:
            body = f"{opening}{self._reading(inner, self.pick(1, 1, 2))} "
            body += self._projection("RETURN", inner, rename=True)
            scope.update(inner)
        return f"{self.pick('', '', '', 'OPTIONAL ')}CALL {header}{{ {body} }}"

    def _union(self, imported, result, opening):
        kinds = [self.pick("int", "int", "str", "node", "any") for _ in range(self.pick(1, 2))]
        self.merges_numbers |= "any" in kinds
        columns = {self.name(kind): kind for kind in kinds}
        branches, fanout = [], self.fanout
        for _ in range(self.pick(2, 2, 3)):
            scope, self.fanout = dict(imported), fanout
            clauses = self._reading(scope, self.pick(0, 1, 1, 2))
            items = [f"{self.expression(kind, scope)} AS {name}" for name, kind in columns.items()]
            branches.append(f"{opening}{clauses} RETURN {', '.join(items)}")
        result.update(columns)
        self.ordered, self.fanout = False, self.fanout * 2
        return self.pick(" UNION ", " UNION ALL ").join(branches)

    def _projection(self, keyword, scope, rename=False, summarise=False):
        """Replaces the contents of `scope` with the columns."""
        aggregating = summarise or self.chance(0.3)
        distinct = not aggregating and self.chance(0.2)
        grouping = aggregating or distinct
        items, columns = self._items(
            scope, keyword, rename, grouping, (0 if summarise else 2) if aggregating else 3
        )
        self.merges_numbers |= grouping and any(kind in ("any", "float", "map") for kind in columns.values())
        for _ in range(self.pick(1, 1, 2) if aggregating else 0):
            kind = self.pick(*AGGREGATES, "int", "int", "int", "bag")
            self.merges_numbers |= kind in ("any", "float")
            items.append(
                f"{self.fill(AGGREGATES[kind], scope, self.pick(0, 0, 1))} AS {self.declare(columns, kind)}"
            )
        if not items:
            items.append(f"{self.expression('int', scope)} AS {self.declare(columns, 'int')}")
        visible = columns if grouping else scope | columns
        text = f"{keyword} {'DISTINCT ' * distinct}{', '.join(items)}"
        # Neo4j refuses to sort by a path that is a grouping key.
        sortable = not (grouping and "path" in columns.values())
        order = self._order(columns, visible) if sortable and self.chance(0.35) else ""
        self.ordered = bool(order)
        text += order + (self.where(columns, 0.25) if keyword == "WITH" else "")
        scope.clear()
        scope.update(columns)
        if keyword == "WITH" and order and (name := self.variable(scope, "int", "str")) and self.chance(0.3):
            kind = f"{scope[name]}s"
            scope.clear()
            text += f" WITH collect({name}) AS {self.declare(scope, kind)}"
        return text

    def _items(self, scope, keyword, rename, grouping, most):
        hidden = UNDEFINED_TYPES if grouping else ("route",) if keyword == "RETURN" else ()
        usable = {name: kind for name, kind in scope.items() if kind not in hidden}
        items, columns = [], {}
        if scope and usable == scope and not rename and most > 2 and self.chance(0.15):
            items, columns = ["*"], dict(scope)
        else:
            for name in self.random.sample(list(usable), min(len(usable), self.random.randint(0, most))):
                alias = self.name(usable[name]) if rename or self.chance(0.15) else name
                items.append(name if alias == name else f"{name} AS {alias}")
                columns[alias] = usable[name]
        for _ in range(self.random.randint(0, min(most, 2))):
            entities = [kind for kind in scope.values() if kind in ENTITY_TYPES[:4]]
            kind = self.pick(*VALUE_TYPES, *entities, *["bag"] * 2 * (not grouping))
            items.append(f"{self.expression(kind, scope)} AS {self.declare(columns, kind)}")
        return items, columns

    def _order(self, columns, visible):
        """ORDER BY every column, so that rows which tie are the same; nothing if one cannot be sorted."""
        kinds = set(columns.values())
        if kinds & set(UNDEFINED_TYPES) or (self.written and kinds & set(ENTITY_TYPES)):
            return ""
        self.merges_numbers |= bool(kinds & {"any", "float", "map"})
        by_uid = {
            **dict.fromkeys(("node", "rel"), "{0}.uid"),
            **dict.fromkeys(("nodes", "rels"), "[e IN {0} | e.uid]"),
            "path": "[e IN nodes({0}) + relationships({0}) | e.uid]",
        }
        keys = [by_uid.get(kind, "{0}").format(name) for name, kind in columns.items()]
        self.random.shuffle(keys)
        if self.chance(0.4):
            keys.insert(
                0, self.expression(self.pick("int", "str", "any", "bool"), visible, self.pick(0, 0, 1))
            )
        text = " ORDER BY " + ", ".join(
            key + self.pick("", "", " DESC", " ASC", " DESCENDING") for key in keys
        )
        for keyword, probability in ((self.pick("SKIP", "SKIP", "OFFSET"), 0.25), ("LIMIT", 0.5)):
            if self.chance(probability):
                amount = self.pick(0, *[1, 2, 3, 5] * 3)
                text += f" {keyword} {self.parameter(amount) if self.chance(0.2) else amount}"
                text += " + 1" * self.chance(0.1)
        return text

    def _update(self, scope):
        kinds = [self._create, self._create, self._merge, self._merge, self._foreach, self._unit_call]
        if self.variable(scope, "node", "rel"):
            kinds += [self._set] * 4 + [self._remove, self._delete, self._delete, self._set_from_rows]
        return self.pick(*kinds)(scope)

    def _stored_value(self, key, scope, depth=1):
        """It reads nothing of the graph but what `scope` holds."""
        kind, values = PROPERTIES[key]
        if kind in ("any", "ints") or self.chance(0.3):
            return self.pick(*values)
        left, self.subqueries_left = self.subqueries_left, 0
        value = self.expression(kind, scope, self.random.randint(0, depth))
        self.subqueries_left = left
        return value

    def _properties(self, scope, depth=1):
        keys = self.random.sample(list(PROPERTIES), self.pick(0, 1, 1, 2))
        return "{" + ", ".join(f"{key}: {self._stored_value(key, scope, depth)}" for key in keys) + "}"

    def _labels(self, least=0):
        labels = self.random.sample(LABELS, self.pick(least, 1, 1, 2))
        return "".join(f":{label}" for label in labels)

    def _new_pattern(self, scope, merging):
        """The pattern, and the variables in it that were bound before."""
        values = {name: kind for name, kind in scope.items() if not merging or kind not in ENTITY_TYPES}
        before, bound = dict(scope), []

        def node(may_be_bound):
            if may_be_bound and self.chance(0.75) and (name := self.variable(before, "node")):
                bound.append(name)
                return f"({name})"
            if self.chance(0.06):
                return f"({self.declare(scope, 'node')}:C {{uid: {self.pick(0, 1, 2, 50)}}})"
            labels = f":$('{self.word('label')}')" if self.chance(0.05) else self._labels()
            return f"({self.declare(scope, 'node')}{labels} {self._properties(values, 1 - merging)})"

        hops = self.pick(0, 1, 1) if merging else self.pick(0, 1, 1, 2)
        text = node(hops > 0)
        for _ in range(hops):
            properties = self._properties(values, 1 - merging) if self.chance(0.5) else ""
            detail = f"[{self.declare(scope, 'rel')}:{self.pick(*TYPES)} {properties}]"
            text += self._arrow(detail, directed=not merging or self.fanout > 1) + node(True)
        return (f"{self.declare(scope, 'path')} = {text}" if self.chance(0.1) else text), bound

    def _guarded(self, clause, bound):
        """A relationship to a null node is an error, which is worth meeting only now and then."""
        if not bound or self.chance(0.15):
            return clause
        return f"WITH * WHERE {' AND '.join(f'{name} IS NOT NULL' for name in bound)} {clause}"

    def _create(self, scope):
        pattern, bound = self._new_pattern(scope, merging=False)
        if self.chance(0.05) and not set("=$") & set(pattern):
            return self._guarded("INSERT " + re.sub(r"(:[A-Z]):", r"\1&", pattern), bound)
        return self._guarded(f"CREATE {pattern}", bound)

    def _merge(self, scope):
        before = set(scope)
        pattern, bound = self._new_pattern(scope, merging=True)
        target = self.variable({name: scope[name] for name in scope if name not in before}, "node", "rel")
        actions = [
            f" ON CREATE SET {target}.made = {self.constant('int')}",
            f" ON MATCH SET {target}.seen = coalesce({target}.seen, 0) + 1",
            f" ON CREATE SET {target}:New" if scope[target] == "node" else "",
        ]
        self.fanout *= 3
        return self._guarded(
            f"MERGE {pattern}{''.join(self.random.sample(actions, self.pick(0, 1, 2)))}", bound
        )

    def _set(self, scope):
        target = self.variable(scope, "node", "rel")
        own = {target: scope[target]}
        items = []
        for _ in range(self.pick(1, 1, 2, 3)):
            key = self.pick(*PROPERTIES)
            options = [
                *[f"{target}.{key} = {self._stored_value(key, own)}"] * 3,
                f"{target}.i = {target}.i + 1",
                f"{target}.{key} = null",
                f"{target}['{key}'] = {self._stored_value(key, own)}",
                f"{target} += {self._properties(own)}",
                f"{target} += {self.parameter({'i': 5, 's': None})}",
                f"{target} = {self._properties(own)}",
            ]
            if scope[target] == "node":
                options += [f"{target}{self._labels(1)}"] * 2 + [f"{target}:$(['A', 'New'])"]
            items.append(self.pick(*options))
        return f"SET {', '.join(items)}"

    def _set_from_rows(self, scope):
        target = self.variable(scope, "node", "rel")
        kind, key = self.pick(("int", "i"), ("int", "j"), ("str", "s"))
        value, name = self.fill(AGGREGATES[kind], scope, 1), self.name(kind)
        kept = {target: scope[target], name: kind}
        scope.clear()
        scope.update(kept)
        return f"WITH {target}, {value} AS {name} SET {target}.{key} = {name}"

    def _remove(self, scope):
        target = self.variable(scope, "node", "rel")
        options = [
            f"{target}.{self.word('key')}",
            f"{target}.{self.word('key')}",
            f"{target}['{self.word('key')}']",
        ]
        if scope[target] == "node":
            options += [f"{target}{self._labels(1)}", f"{target}:$('{self.word('label')}')"]
        return f"REMOVE {', '.join(self.random.sample(options, self.pick(1, 1, 2)))}"

    def _deletion(self, scope):
        targets = [self.variable(scope, "node", "rel", "path") for _ in range(self.pick(1, 1, 2))]
        return f"{self.pick('DETACH ', 'DETACH ', 'DETACH ', '', 'NODETACH ')}DELETE {', '.join(targets)}"

    def _delete(self, scope):
        text = self._deletion(scope)
        for name in [name for name, kind in scope.items() if kind in (*ENTITY_TYPES, "route")]:
            del scope[name]
        return f"{text} WITH {', '.join([*scope, '0 AS carried'])}"

    def _inner_update(self, scope):
        """Rows take turns at this, so it must not read what another row's turn writes."""
        values = {name: kind for name, kind in scope.items() if kind not in ENTITY_TYPES}
        if self.variable(scope, "node", "rel") and self.chance(0.6):
            return self.pick(self._set, self._set, self._remove)(scope)
        return self.pick(self._create, self._merge)(values)

    def _foreach(self, scope):
        lists = self.pick("ints", "strs", *(kind for kind in scope.values() if kind in ELEMENT_TYPES))
        inner, name = dict(scope), self.name("each")
        # The list is fixed first, in case the body changes what it is made from.
        source = self.variable(scope, lists) or self.constant(lists)
        inner[name] = ELEMENT_TYPES[lists]
        return f"FOREACH ({name} IN {source} | {self._inner_update(inner)})"

    def _unit_call(self, scope):
        call = f"{self._carry(scope)} CALL"
        inner, header, opening = self._imports(scope)
        body = self._inner_update(inner)
        if self.chance(0.3):
            body += f" RETURN {self.constant('int')} AS {self.declare(scope, 'int')} "
            return f"{call} {header}{{ {opening}{body}}} WITH *"
        return f"{call} {header}{{ {opening}{body} }}"

    def batched_write(self):
        scope = {}
        clauses = self._reading(scope, self.pick(1, 1, 2))
        self.written = True
        inner, header, opening = self._imports(scope)
        deleting = self.variable(inner, "rel") and self.chance(0.3)
        body = f"DELETE {self.variable(inner, 'rel')}" if deleting else self._inner_update(inner)
        size = self.pick("", " OF 1 ROW", " OF 2 ROWS", " OF 3 ROWS")
        ending = self.pick("", " RETURN count(*) AS total")
        return f"{clauses} CALL {header}{{ {opening}{body} }} IN TRANSACTIONS{size}{ending}"
