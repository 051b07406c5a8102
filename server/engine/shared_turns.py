"""Turns among the writers of several processes. One process keeps the queues, and the others ask it.

A writer's *tenure* runs from its first turn to its release. The keeper cannot see whether a holder is at
work, so each process reports that several times within `PATIENCE`. One that has died reports nothing, and its
writers are passed over like any that are idle. Turns are only advice, so if the keeper fails, writers go on
without them.
"""

from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from threading import Event, Lock, Thread
from time import monotonic
from typing import Any

from ...values.control import Control
from ...values.errors import PageboltError
from .peers import Answerer
from .turns import PATIENCE, Turns, Writer

_REPORT_SECONDS = PATIENCE / 5
_FORGOTTEN_SECONDS = 60  # A holder that has been idle for this long has most likely died.


class _Tenure:
    """Stands in for a writer in the keeper's queues."""

    def __init__(self) -> None:
        self.control = Control()
        self.idle_since: float | None = None  # None while it queues.
        self.released = False


class TurnKeeper:
    def __init__(self) -> None:
        self.answers: dict[str, Answerer] = {"take turns": self._take, "report turns": self._hear}
        self._turns = Turns()
        self._tenures: dict[int, _Tenure] = {}
        self._lock = Lock()
        self._swept = monotonic()

    def _take(self, control: Control, id: int, database: str, keys: list[Any]) -> None:
        with self._lock:
            tenure = self._tenures.setdefault(id, _Tenure())
            tenure.control, tenure.idle_since = control, None
        try:
            self._turns.take(tenure, ((database, tuple(key) if type(key) is list else key) for key in keys))
        finally:
            with self._lock:
                tenure.idle_since = monotonic()
                if tenure.released:
                    self._turns.release(tenure)

    def _hear(self, _: Control, idle_seconds: list[tuple[int, float]], released: list[int]) -> None:
        with self._lock:
            now = monotonic()
            for id, seconds in idle_seconds:
                if (tenure := self._tenures.get(id)) and tenure.idle_since is not None:
                    tenure.idle_since = max(tenure.idle_since, now - seconds)
            if now - self._swept > _FORGOTTEN_SECONDS:
                quiet = (id for id, each in self._tenures.items() if (each.idle_since or now) < self._swept)
                released, self._swept = [*released, *quiet], now
            for id in released:
                if tenure := self._tenures.pop(id, None):
                    tenure.released = True
                    if tenure.idle_since is not None:  # Otherwise it leaves once it has stopped queueing.
                        self._turns.release(tenure)


class TurnClient:
    """A process's side. `ask` puts a question to the keeper, and no other process has any of the `ids`."""

    def __init__(self, ask: Callable[..., Any], ids: Iterable[int]) -> None:
        self._ask = ask
        self._ids = iter(ids)
        self._tenures: dict[tuple[str, Writer], int] = {}
        self._released: list[int] = []
        self._lock = Lock()
        self._news = Event()
        self._busy = Event()  # Set while there are tenures.
        Thread(target=self._report, name="turns", daemon=True).start()

    def of(self, database: str) -> "DatabaseTurns":
        return DatabaseTurns(self, database)

    def take(self, database: str, writer: Writer, keys: list[Hashable]) -> None:
        with self._lock:
            id = self._tenures.setdefault((database, writer), next(self._ids))
            self._busy.set()
        try:
            self._ask(writer.control, "take turns", id, database, keys)
        except PageboltError:
            writer.control.check()

    def release(self, database: str, writer: Writer) -> None:
        with self._lock:
            if (id := self._tenures.pop((database, writer), None)) is not None:
                self._released.append(id)
                self._news.set()

    def _report(self) -> None:
        due = 0.0
        while self._busy.wait():
            self._news.wait(_REPORT_SECONDS)
            with self._lock:
                self._news.clear()
                released, self._released, now = self._released, [], monotonic()
                idle = []
                if now >= due:
                    due = now + _REPORT_SECONDS
                    idle = [(id, now - (each.idle_since or now)) for (_, each), id in self._tenures.items()]
                if not self._tenures:
                    self._busy.clear()
            active = [(id, seconds) for id, seconds in idle if seconds < PATIENCE]
            if active or released:
                with suppress(PageboltError):
                    self._ask(Control(), "report turns", active, released)


class DatabaseTurns:
    def __init__(self, client: TurnClient, database: str) -> None:
        self._client = client
        self._database = database

    def take(self, writer: Writer, keys: Iterable[Hashable]) -> None:
        if wanted := list(keys):
            self._client.take(self._database, writer, wanted)

    def release(self, writer: Writer) -> None:
        self._client.release(self._database, writer)
