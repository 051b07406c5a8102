"""`pagebolt check`: what is wrong with each database of a data directory, which may be in use."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import lmdb

from ..bolt.packer import pack_node
from ..search.checkpoint import intact_manifest
from ..storage import verify
from ..storage.errors import SnapshotTooOld
from ..storage.records import WireEncoder
from ..storage.tables import Damaged
from ..values.errors import PageboltError
from . import roster
from .accounts.records import SYSTEM
from .backup import database_names, require_data, store_path
from .settings import StartupError

_MOST_PROBLEMS = 20  # For one database.


@dataclass(frozen=True, slots=True)
class Report:
    database: str
    problems: list[str]
    notes: list[str]  # What needs nothing from the operator.

    def __str__(self) -> str:
        verdict = f"{self.database}: {'DAMAGED' if self.problems else 'ok'}"
        return "\n  ".join([verdict, *self.problems, *self.notes])


def check(data: Path) -> Iterator[Report]:
    require_data(data)
    yield (system := _report(data, SYSTEM, SYSTEM))
    if not system.problems:  # It alone knows the others.
        for id, name in database_names(data).items():
            if id != SYSTEM:
                report = _report(data, id, name)
                if not report.problems or id in database_names(data):  # Or it was dropped meanwhile.
                    yield report


def _report(data: Path, id: str, name: str) -> Report:
    store = store_path(data, id)
    try:
        roster.require_not_lost(store.parent)
    except Damaged as error:
        return Report(name, [str(error)], [])
    if not store.exists():
        return Report(name, [], ["It has never been used, and has no files."])
    with ProcessPoolExecutor(1) as process:  # Reading a damaged LMDB file can kill the reader.
        try:
            problems = process.submit(_problems, store, None if id == SYSTEM else pack_node).result()
        except BrokenProcessPool:
            problems = ["Reading its store crashed the reader."]
    indexes = [path for path in store.with_name("search").glob("*") if not path.suffix]
    damaged = [index.name for index in indexes if not intact_manifest(index)]
    return Report(name, problems, [f"The search index {index} will be rebuilt." for index in damaged])


def _problems(store: Path, wire: WireEncoder | None) -> list[str]:
    try:
        return list(islice(verify.problems(store, wire), _MOST_PROBLEMS))
    except SnapshotTooOld:
        raise StartupError(
            "The check took longer than the server's history window. Check a restored backup instead."
        ) from None
    except (Damaged, lmdb.Error) as error:
        return [str(error)]
    except PageboltError as error:  # No permission, say, or a newer format: that is not damage.
        raise StartupError(error.message) from None
    except Exception as error:  # Damage can make a decoder raise anything.
        return [f"Its store cannot be read ({type(error).__name__})."]
