"""What the supervisor does for its workers: it keeps what they have in common, and passes questions on."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Any

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from ...values.control import Control
from ...values.errors import TimedOut
from ..accounts.logins import Logins
from ..engine.peers import Absent, Answerer, Gone
from ..engine.shared_turns import TurnKeeper
from .calls import Caller
from .totals import Totals

_SCRAPE_SECONDS = 2  # A worker that is stuck must not take the metrics with it.


class Exchange:
    def __init__(self) -> None:
        self.replaced = 0  # Workers.
        self._workers: dict[int, Caller] = {}
        self._logins = Logins()
        self._turns = TurnKeeper()
        self._totals = Totals()

    def join(self, number: int, worker: Caller) -> None:
        self._workers[number] = worker

    def leave(self, number: int) -> None:
        self._workers.pop(number, None)

    def answers(self, asker: int) -> dict[str, Answerer]:
        return self._turns.answers | {
            "ask": self._ask,
            "ask others": partial(self._ask_others, asker),
            "log in": self._log_in,
            "total figures": self._total_figures,
        }

    def _ask(self, control: Control, number: int, *question: Any) -> Any:
        if (worker := self._workers.get(number)) is None:
            raise Absent("There is no such worker.")
        return worker.ask(control, *question)

    def _ask_others(self, asker: int, control: Control, *question: Any) -> list[Any]:
        return list(self._ask_each(self._workers.copy().keys() - {asker}, control, question, Gone).values())

    def _ask_each(
        self, numbers: set[int], control: Control, question: tuple[Any, ...], *excuses: type[Exception]
    ) -> dict[int, Any]:
        answers = {}
        with ThreadPoolExecutor(len(numbers) or 1, "asking") as pool:
            asked = {number: pool.submit(self._ask, control, number, *question) for number in sorted(numbers)}
        for number, answer in asked.items():
            with suppress(*excuses):
                answers[number] = answer.result()
        return answers

    def _log_in(self, _: Control, *attempt: Any) -> None:
        if slow_step := self._logins.attempt(*attempt):
            slow_step()

    def _total_figures(self, control: Control) -> list[Metric]:
        control.deadline = monotonic() + _SCRAPE_SECONDS
        figures = self._ask_each(set(self._workers.copy()), control, ("figures",), Gone, TimedOut)
        return [
            *self._totals.update(figures),
            GaugeMetricFamily("pagebolt_workers", "Workers that answered this scrape.", len(figures)),
            CounterMetricFamily(
                "pagebolt_workers_replaced", "Workers started in another's place.", self.replaced
            ),
        ]
