"""Which databases have had files: an empty file for each, outside the folders that it vouches for.

A database gets its folder when it is first used. Without this, one whose folder was lost would pass for one
that was never used, and be served as empty. A database is entered once its store is on disk, and struck off
before that is deleted, so a crash never leaves an entry without a store.

A `folder` is a database's, `DATA/databases/ID`.
"""

from pathlib import Path

from ..storage.environment import sync
from ..storage.tables import Damaged
from ..values.errors import PageboltError


def enter(folder: Path) -> None:
    if (entry := _entry(folder)).exists():
        return
    try:
        entry.parent.mkdir(mode=0o700, exist_ok=True)
        entry.touch(0o600)
        sync(entry.parent)
        sync(entry.parent.parent)
    except OSError as error:
        raise PageboltError(f"The database cannot be opened: {error}") from error


def strike_off(folder: Path) -> None:
    _entry(folder).unlink(missing_ok=True)


def require_not_lost(folder: Path) -> None:
    if _entry(folder).exists() and not (folder / "store").exists():
        raise Damaged("missing, and so is its folder")


def entered(databases: Path) -> list[Path]:
    """The folders that there should be in `DATA/databases`."""
    return [databases / entry.name for entry in databases.with_name("roster").glob("*")]


def _entry(folder: Path) -> Path:
    return folder.parent.with_name("roster") / folder.name
