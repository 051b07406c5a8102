"""How an operator names a model: `MODEL[,option=value]...`, quoted like a line of CSV."""

import csv
from collections.abc import Collection
from dataclasses import dataclass, field
from math import inf

from .interface import ModelError

# Options that say where and how patiently a model is reached. All others change what it computes.
CONNECTION_OPTIONS = ("url", "key_env", "timeout", "retries", "batch_size")


@dataclass(frozen=True, slots=True)
class Spec:
    model: str
    options: dict[str, str] = field(repr=False)  # A URL may hold a secret.

    @classmethod
    def parse(cls, text: str) -> "Spec":
        model, *pairs = next(csv.reader([text])) or [""]
        if not model or "://" in model or not all("=" in pair for pair in pairs):
            raise ModelError("A model is given as MODEL[,option=value]..., and an endpoint as MODEL,url=URL.")
        return cls(model, dict(pair.split("=", 1) for pair in pairs))

    def allow(self, known: Collection[str]) -> None:
        for option in self.options:
            if option not in known:
                raise ModelError(f"{self.model}: unknown option `{option}`. It takes: {', '.join(known)}.")

    def count(self, option: str, default: int, *, least: int = 1) -> int:
        text = self.options.get(option, str(default))
        if not text.isdecimal() or int(text) < least:
            raise ModelError(f"{self.model}: `{option}` must be a whole number, at least {least}.")
        return int(text)

    def seconds(self, option: str, default: float) -> float:
        text = self.options.get(option, str(default))
        if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) < inf:
            raise ModelError(f"{self.model}: `{option}` must be a positive number of seconds.")
        return float(text)

    def name(self, model: str) -> str:
        """`model` with the options that change its output, in a fixed order."""
        options = sorted(item for item in self.options.items() if item[0] not in CONNECTION_OPTIONS)
        return ",".join([model, *(f"{option}={value}" for option, value in options)])
