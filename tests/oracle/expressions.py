"""Random expressions and patterns. A scope is a dict from variable to type, as `forms` names types."""

import re
from itertools import count

from oracle.forms import FORMS, LITERALS, OF_ANY_TYPE, WORDS
from oracle.graphs import PROPERTIES

HOLE = re.compile(r"<([a-z]+|[TU])(!?)((?: [xy]:[a-z]+)*)>")
VALUE_TYPES = (*LITERALS, "any", *("int", "str", "bool", "ints", "float") * 3)
PARAMETERS = {
    "int": [0, 1, 2, 3, -1, None],
    "float": [0.5, 2.0],
    "str": ["a", "ab", "", None],
    "bool": [True, False, None],
    "ints": [[], [1, 2], [2, None]],
    "strs": [["a", "b"]],
    "map": [{}, {"i": 1, "s": "a"}],
}


class Expressions:
    """Writes the parts of one query, and gathers its parameters."""

    def __init__(self, random):
        self.random = random
        self.parameters = {}
        self.subqueries_left = 2
        self.fanout = 1  # A rough count of the rows that the patterns so far can make.
        # Neo4j refuses `:A:B` and `[*]` in a clause that has label operators or quantifiers.
        self.classic = self.chance(0.4)
        self._numbers = count()

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *options):
        return self.random.choice(options)

    def word(self, kind):
        if kind == "labels" and self.classic:
            return self.pick("A", "A", "B", "B", "C", "A:B")
        if kind == "types" and self.classic:
            return self.pick("R", "R", "S", "R|S", "S|T")
        return self.pick(*WORDS[kind])

    def name(self, kind):
        return f"{kind}{next(self._numbers)}"

    def variable(self, scope, *kinds):
        names = [name for name, kind in scope.items() if kind in kinds]
        return self.pick(*names) if names else None

    def parameter(self, value):
        name = self.name("p")
        self.parameters[name] = value
        return f"${name}"

    def constant(self, kind):
        if kind == "any":
            return self.constant(self.pick(*LITERALS))
        if kind in PARAMETERS and self.chance(0.15):
            return self.parameter(self.pick(*PARAMETERS[kind]))
        return "null" if kind not in LITERALS or self.chance(0.03) else self.pick(*LITERALS[kind])

    def expression(self, kind, scope, depth=None):
        depth = self.pick(0, 0, 1, 1, 1, 2, 2, 3) if depth is None else depth
        if kind == "instant":
            return f"coalesce({self.expression('datetime', scope, depth)}, datetime('2000-01-01'))"
        if depth <= 0 or kind not in FORMS or self.chance(0.15):
            return self._leaf(kind, scope)
        generic = kind != "bag" and self.chance(0.12)
        return self.fill(OF_ANY_TYPE if generic else FORMS[kind], scope, depth - 1, kind)

    def _leaf(self, kind, scope):
        variable = self.variable(scope, kind)
        if variable and (kind not in LITERALS or self.chance(0.6)):
            return variable
        keys = [key for key, (key_kind, _) in PROPERTIES.items() if key_kind == kind]
        if keys and (entity := self.variable(scope, "node", "rel")) and self.chance(0.75):
            return f"{entity}.{self.pick(*keys)}"
        if kind in ("nodes", "rels") and (path := self.variable(scope, "path")):
            return f"{'nodes' if kind == 'nodes' else 'relationships'}({path})"
        return self.constant("ints" if kind == "bag" else kind)

    def fill(self, forms, scope, depth, kind=None):
        """One of `forms` that the scope allows, with its holes filled."""
        form = next((form for form in self.random.choices(forms, k=20) if self._allows(form, scope)), None)
        if form is None:
            return self._leaf(kind, scope)
        names = {"x": self.name("x"), "y": self.name("y")}
        kinds = {"T": kind, "U": self.pick(*VALUE_TYPES)}

        def fill_hole(hole):
            wanted = kinds.get(hole[1], hole[1])
            if wanted in names:
                return names[wanted]
            if wanted in WORDS:
                return self.word(wanted)
            if hole[2]:
                return self.variable(scope, wanted)
            if wanted in ("exists", "count", "collect", "comprehension"):
                self.subqueries_left -= 1
                return getattr(self, f"_{wanted}")(scope)
            bound = {names[binding[0]]: binding[2:] for binding in hole[3].split()}
            text = self.expression(wanted, scope | bound, depth)
            return f"({text})" if text[0] in "-0123456789" and form[hole.end() :][:1] in tuple(".[") else text

        return HOLE.sub(fill_hole, form)

    def _allows(self, form, scope):
        present = set(scope.values())
        for kind, is_variable, _ in HOLE.findall(form):
            if is_variable or kind in ("node", "rel"):
                sources = {kind}
            elif kind in ("nodes", "rels"):
                sources = {kind, "path"}
            elif kind in ("exists", "count", "collect", "comprehension") and self.subqueries_left <= 0:
                return False
            else:
                continue
            if not sources & present:
                return False
        return True

    def predicate(self, scope):
        entity = self.variable(scope, "node", "rel")
        if not entity or self.chance(0.45):
            return self.expression("bool", scope, self.pick(1, 1, 2, 2, 3))
        return self.indexable_predicate(entity, scope)

    def indexable_predicate(self, entity, scope):
        tests = [self._property_test(entity, scope) for _ in range(self.pick(1, 1, 1, 2, 2, 3))]
        return self.pick(" AND ", " OR ").join(tests)

    def _property_test(self, entity, scope):
        key = self.pick(*PROPERTIES, "i", "s", "m")
        target, compare = f"{entity}.{key}", self.word("compare")
        first, second = self.value_for(key, scope), self.value_for(key, scope)
        return self.pick(
            f"{target} {compare} {first}",
            f"{target} {compare} {first}",
            f"{first} {compare} {target}",
            f"NOT {target} {compare} {first}",
            f"{first} {self.pick('<', '<=')} {target} {self.pick('<', '<=')} {second}",
            f"{target} IN [{first}, {second}]",
            f"{target} IS {self.word('not')}NULL",
            f"{entity}.{self.pick('s', 'm')} {self.word('matches')} {self.constant('str')}",
        )

    def value_for(self, key, scope):
        """Something that the property may well equal."""
        kind, values = PROPERTIES[key]
        if self.chance(0.1) and kind in ("int", "float", "any"):
            return self.pick("1", "1.0", "2", "2.0", "[1.0, 2.0]", "9007199254740992.0")
        return self.pick(*values) if self.chance(0.65) else self.expression(kind, scope, self.pick(0, 0, 1))

    def where(self, scope, probability):
        if not self.chance(probability):
            return ""
        # Most random predicates are rarely true, and a query without rows shows little.
        form = self.pick("{}", "{}", "{}", "{}", "NOT ({})", "coalesce(NOT ({}), true)")
        return " WHERE " + form.format(self.predicate(scope))

    def _subquery_pattern(self, scope, **options):
        inner, fanout = dict(scope), self.fanout
        self.fanout *= 4
        text = self.pattern(inner, **options)
        self.fanout = fanout
        return text, inner

    def _exists(self, scope):
        if (node := self.variable(scope, "node")) and self.chance(0.35):
            detail = self.pick(
                "", f"[:{self.pick('R', 'S', 'R|T')}]", "[{j: 1}]", *["[*1..2]", "[:R*]"] * self.classic
            )
            other = self.pick("", f":{self.word('label')}", self.variable(scope, "node"))
            return f"exists(({node}){self._arrow(detail)}({other}))"
        return f"EXISTS {{ {self._subquery(scope)} }}"

    def _count(self, scope):
        return f"COUNT {{ {self._subquery(scope)} }}"

    def _subquery(self, scope):
        pattern, inner = self._subquery_pattern(scope)
        body = pattern + self.where(inner, 0.4)
        if self.chance(0.6):
            return self.pick("", "MATCH ") + body
        value, name = self.expression("int", inner, 1), self.name("int")
        return self.pick(
            f"MATCH {body} RETURN {self.pick('', 'DISTINCT ')}{value} AS {name}",
            f"OPTIONAL MATCH {body} RETURN {value} AS {name} {self.pick('SKIP', 'LIMIT')} 1",
            f"MATCH {body} WITH count(*) AS {name} WHERE {name} > 1 RETURN {name}",
            f"MATCH {body} RETURN {value} AS {name} {self.pick('UNION', 'UNION ALL')} RETURN 1 AS {name}",
        )

    def _collect(self, scope):
        pattern, inner = self._subquery_pattern(scope)
        name = self.name("int")
        returned = f"{self.pick('', '', 'DISTINCT ')}{self.expression('int', inner, 1)} AS {name}"
        order = f"ORDER BY {name}{self.pick('', ' DESC')}{self.pick('', ' LIMIT 2')}"
        return f"COLLECT {{ MATCH {pattern}{self.where(inner, 0.3)} RETURN {returned} {order} }}"

    def _comprehension(self, scope):
        pattern, inner = self._subquery_pattern(scope, plain=True)
        return f"[{pattern}{self.where(inner, 0.3)} | {self.expression('int', inner, 1)}]"

    def pattern(self, scope, plain=False):
        """A path pattern. Its new variables are added to `scope`. A `plain` one has no quantifiers."""
        outer = dict(scope)
        quantified = not plain and not self.classic and self.chance(0.3)
        text = self._node(scope, outer, reuse=0.75, start=True)
        for _ in range(
            self.pick(1, 1, 2) if plain or quantified else self.pick(0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 3)
        ):
            if quantified and self.chance(0.8):
                text += self._quantified(scope, outer)
            else:
                text += self._relationship(scope, outer, variable_length=self.classic and self.chance(0.35))
            text += self._node(scope, outer, reuse=0.06)
        return f"{self.declare(scope, 'path')} = {text}" if self.chance(0.2) else text

    def shortest(self, scope):
        """A pattern with a selector, or a shortest path function. It must be alone in its MATCH."""
        outer = dict(scope)
        start, end = self._node(scope, outer, reuse=0.5, start=True), self._node(scope, outer, reuse=0)
        self.fanout *= 5
        types = self.pick("", "", ":R", ":R|S")
        every = self.chance(0.5)
        if self.classic:
            function = "allShortestPaths" if every else "shortestPath"
            hops = self._arrow(f"[{types}*0..{self.pick('', '2', '3')}]")
            text = f"{function}({start}{hops}{end})"
            return f"{self.declare(scope, 'path' if every else 'route')} = {text}"
        selector = self.pick("ALL SHORTEST", "SHORTEST 2 GROUPS") if every else "ANY SHORTEST"
        selector = selector if every else self.pick(selector, "SHORTEST 1", "SHORTEST 2")
        hops = self._arrow(f"[{types}]") + self.pick("+", "*", "{1,3}", "{2,4}")
        return f"{self.declare(scope, 'path' if every else 'route')} = {selector} {start}{hops}{end}"

    def declare(self, scope, kind):
        name = self.name(kind)
        scope[name] = kind
        return name

    def _node(self, scope, outer, reuse, start=False):
        name = (
            self.variable(scope, "node") if self.chance(reuse if self.fanout < 100 else reuse * 2) else None
        )
        if name and self.chance(0.85):
            return f"({name})"
        if not name:
            self.fanout *= 5 if start else 1
            name = self.declare(scope, "node") if self.chance(0.8) else ""
        return f"({name}{self._filter(name, 'node', outer, 'labels', 0.5 if start else 0.15)})"

    def _filter(self, name, kind, outer, tokens, probability, length=""):
        text = (f":{self.word(tokens)}" if self.chance(probability) else "") + length
        if self.chance(0.05):
            key = self.pick("i", "j", "j", "b", "s", "m")
            text += f" {{{key}: {self.value_for(key, outer)}}}"
        if name and not length and self.chance(0.04):
            text += f" WHERE {self.predicate(outer | {name: kind})}"
        return text

    def _relationship(self, scope, outer, variable_length=False, reuse=0.08):
        self.fanout *= 5 if variable_length else 1.5
        length = ""
        if variable_length:
            length = self.pick(
                "*0..1", "*1..2", "*2", "*..2", "*0", "*0..2", "*2..1", "*2..3", "*", "*0..", "*2.."
            )
        name = self.variable(outer, "rel") if not length and self.chance(reuse) else None
        name = name or (self.declare(scope, "rels" if length else "rel") if self.chance(0.55) else "")
        detail = name + self._filter(name, "rel", outer, "types", 0.35, length)
        return self._arrow(f"[{detail}]" if detail else "", directed=length.endswith(("*", "..")))

    def _arrow(self, detail, directed=False):
        return self.pick(f"-{detail}->", f"-{detail}->", f"<-{detail}-", *[f"-{detail}-"] * (not directed))

    def _quantified(self, scope, outer):
        self.fanout *= 5
        group = {}
        hop = self._relationship(group, outer, reuse=0)
        unbounded = ("+", "*", "{2,}") if hop.startswith("<") or hop.endswith(">") else ()
        quantifier = self.pick("{1,2}", "{0,1}", "{2}", "{,2}", "{1,3}", *unbounded)
        if self.chance(0.6):
            first, last = self._node(group, outer, reuse=0), self._node(group, outer, reuse=0.05)
            if self.chance(0.15):
                last += self._arrow("", directed=True) + self._node(group, outer, reuse=0)
            hop = f" ({first}{hop}{last}{self.where(outer | group, 0.3)})"
        scope.update({name: f"{kind}s" for name, kind in group.items()})
        return f"{hop}{quantifier} "
