"""An engine in this process. It opens no port and asks for no password: who may read the files has it all."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...bolt.backend import Client, Options
from ...search.models import Embedder, ModelError, Models, load_embedder, load_models
from ...values.control import Control
from ...values.errors import PageboltError
from ..engine import Engine
from ..engine.result import Result
from ..settings import Settings, StartupError
from .connection import Connection, Refused, Rows, Unavailable

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"

_FETCH = 1000


class _Embedders(Mapping[str, Embedder]):
    """Loads a model when it is first needed, so a search uses the one that is recorded with the data."""

    def __init__(self, given: Mapping[str, Embedder]) -> None:
        self._loaded = dict(given)

    def __getitem__(self, name: str) -> Embedder:
        if not name:
            raise KeyError(name)
        if name not in self._loaded:
            try:
                self._loaded[name] = load_embedder(name)
            except ModelError as error:
                raise ModelError(f"{error} Say where `{name}` is with --embedder.") from error
        return self._loaded[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._loaded)

    def __len__(self) -> int:
        return len(self._loaded)


class LocalConnection(Connection):
    def __init__(self, data: Path, database: str | None, metadata: Mapping[str, Any], embedder: str | None):
        self._options = Options(database=database, metadata=metadata, implicit=True)
        try:
            models = Models(_Embedders(load_models([embedder] if embedder else []).embedders))
            self._engine = Engine(Settings(data=data, auth="none", result_cache=0), models)
        except (StartupError, ModelError) as error:
            hint = " Reach a running server with --uri." if "locked" in str(error) else ""
            raise Unavailable(f"{error}{hint}") from error
        self._session = self._engine.login({}, Client("command-line", "127.0.0.1", 0))

    @contextmanager
    def stream(self, query: str, parameters: dict[str, Any]) -> Iterator[Rows]:
        try:
            transaction = self._session.begin(self._options, Control())
            try:
                result = transaction.run(query, parameters)
                rows = Rows(result.columns, _values(result))
                yield rows
                summary = result.finish()
                transaction.commit()
            finally:
                transaction.rollback()
        except PageboltError as error:
            raise Refused(error.code, error.message) from error
        rows.counters = {name: count for name, count in (summary.counters or {}).items() if count}
        rows.warnings = [each.description for each in summary.notifications if each.severity == "WARNING"]
        rows.plan = summary.profile or summary.plan

    def embedders(self) -> list[str]:
        return list(self._engine.models.embedders) or [DEFAULT_EMBEDDER]

    def close(self) -> None:
        self._engine.close()


def _values(result: Result) -> Iterator[Sequence[Any]]:
    more = True
    while more:
        batch, more = result.fetch(_FETCH)
        yield from batch
