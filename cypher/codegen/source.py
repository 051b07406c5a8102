"""The text of one program, as it is written.

A program is one outer function. It sets up what a run shares, and defines all other functions side by side.
Those take the slots that they read but do not bind as parameters, which are found as they are written.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any

from ...values.running import checkpoint
from ..functions import Function
from ..planner.operators import Call, Delete, InTransactions, writes
from ..planner.terms import IdOf, Slot
from ..runtime.memory import Hold, Memory
from ..runtime.rows import refuel
from ..syntax import tree


@dataclass(slots=True)
class Routine:
    name: str
    parameters: dict[Slot, None] = field(default_factory=dict)
    bound: dict[Slot, None] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    depth: int = 0
    looping: bool = False


class Source:
    def __init__(self, root: tree.Node, functions: Mapping[str, Function], profiled: bool = False) -> None:
        nodes = list(tree.walk(root))
        self.functions = functions
        self.profiled = profiled
        self.writes = writes(root)
        self.deletes = self.writes and any(isinstance(node, Delete | Call) for node in nodes)
        self._batched = any(isinstance(node, InTransactions) for node in nodes)
        self._mentions = Counter(node for node in nodes if isinstance(node, Slot))
        self._id_mentions = Counter(node.slot for node in nodes if isinstance(node, IdOf))
        self._numbers = count()
        self._namespace: dict[str, Any] = {}
        self._constants: dict[Any, str] = {}
        self._shared: dict[str, str] = {}
        self._setup: list[str] = []
        self._variables: dict[Slot, str] = {}
        self._routines: list[Routine] = []
        self.routine = Routine("")

    # Names

    def temporary(self) -> str:
        return f"t{next(self._numbers)}"

    def constant(self, value: Any) -> str:
        if value is None or type(value) in (bool, int):
            return repr(value)
        key = value if type(value) is str else id(value)
        if key not in self._constants:
            name = self._constants[key] = f"c{next(self._numbers)}"
            self._namespace[name] = value
        return self._constants[key]

    def call(self, function: Callable[..., Any], *arguments: str) -> str:
        checkpoint()
        return f"{self.constant(function)}({', '.join(arguments)})"

    def once(self, code: str) -> str:
        """A name for what `code` gives at the start of a run."""
        name = f"s{next(self._numbers)}"
        self._setup.append(f"{name} = {code}")
        return name

    def shared(self, code: str) -> str:
        """Like `once`, with one value for all who ask."""
        if code not in self._shared:
            self._shared[code] = self.once(code)
        return self._shared[code]

    def of_transaction(self, suffix: str = "") -> str:
        """The transaction or, as in '.written_nodes', a part of it. Batches replace it as they run."""
        code = "context.transaction" + suffix
        return code if self._batched else self.shared(code)

    @property
    def memory(self) -> str:
        return self.shared(self.call(Memory, "context.settings.memory_limit"))

    def hold(self) -> str:
        """A function that counts a row as held, until the current routine ends."""
        return self.prepare(self.call(Hold, self.memory) + ".add")

    # Slots

    def is_used(self, slot: Slot) -> bool:
        return self._mentions[slot] > 1

    def is_id(self, slot: Slot) -> bool:
        """Whether its variable holds just the id, since the plan wants no more of it."""
        return 0 < self._id_mentions[slot] == self._mentions[slot]

    def _variable(self, slot: Slot) -> str:
        return self._variables.setdefault(slot, f"v{len(self._variables)}")

    def read(self, slot: Slot) -> str:
        if slot not in self.routine.bound:
            self.routine.parameters[slot] = None
        return self._variable(slot)

    def read_id(self, entity: IdOf) -> str:
        return self.read(entity.slot) + ("" if self.is_id(entity.slot) else ".id")

    def bind(self, slot: Slot) -> str:
        self.routine.bound[slot] = None
        return self._variable(slot)

    def bind_row(self, slots: Iterable[Slot]) -> str:
        return row_of(map(self.bind, slots))

    def bind_node(self, node: IdOf, id: str) -> None:
        value = id if self.is_id(node.slot) else f"{self.of_transaction()}.endpoint({id})"
        self.line(f"{self.bind(node.slot)} = {value}")

    # Statements

    def line(self, code: str) -> None:
        self.routine.lines.append("    " * self.routine.depth + code)

    def prepare(self, code: str) -> str:
        """A name for what `code` gives at the start of the current routine."""
        name = self.temporary()
        self.routine.lines.insert(0, f"{name} = {code}")
        return name

    def open(self, header: str) -> None:
        self.line(header + ":")
        self.routine.depth += 1

    @contextmanager
    def block(self, header: str | None = None) -> Iterator[None]:
        """Closes whatever is opened within it."""
        depth, looping = self.routine.depth, self.routine.looping
        if header is not None:
            self.open(header)
        yield
        self.routine.depth, self.routine.looping = depth, looping

    def loop(self, target: str, iterable: str) -> None:
        """All that follows is done for each item. Every loop can be stopped."""
        self.open(f"for {target} in {iterable}")
        self.routine.looping = True
        self.line(f"if (fuel := fuel - 1) < 0: fuel = {self.call(refuel, 'context.control')}")

    def guard(self, condition: str) -> None:
        """All that follows is done only if `condition` holds."""
        if self.routine.looping:
            self.line(f"if not ({condition}): continue")
        else:
            self.open(f"if {condition}")
            self.line("pass")

    def close_loops(self) -> None:
        self.routine.depth, self.routine.looping = 0, False

    # Routines

    def begin(self) -> Routine:
        """Start a new routine. Gives the one that was being written."""
        previous, self.routine = self.routine, Routine(f"f{next(self._numbers)}")
        self._routines.append(self.routine)
        return previous

    def define(self, write: Callable[[], None]) -> Routine:
        """The routine that `write` fills in, or the last of them if it begins others."""
        outer = self.begin()
        write()
        inner, self.routine = self.routine, outer
        return inner

    def invoke(self, routine: Routine) -> str:
        return f"{routine.name}({', '.join(map(self.read, routine.parameters))})"

    def callback(self, routine: Routine, *given: Slot) -> str:
        """`routine` as a function of just the `given` slots."""
        captured = [slot for slot in routine.parameters if slot not in given]
        routine.parameters = dict.fromkeys((*captured, *given))
        return self.call(partial, routine.name, *map(self.read, captured)) if captured else routine.name

    def compile(self, result: str) -> Callable[..., Any]:
        """The outer function, which gives `result`."""
        lines = ["fuel = 100", *self._setup]
        for routine in self._routines:
            lines.append(f"def {routine.name}({', '.join(map(self._variable, routine.parameters))}):")
            lines += ["    " + line for line in ("nonlocal fuel", *routine.lines)]
        lines.append(f"return {result}")
        text = "\n    ".join(("def program(context, writer=None, counts=None):", *lines))
        exec(compile(text, "<plan>", "exec"), self._namespace)
        return self._namespace.pop("program")


def row_of(items: Iterable[str]) -> str:
    return f"({''.join(item + ', ' for item in items)})"
