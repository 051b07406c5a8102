"""Backing up and restoring a data directory.

A backup is a folder with a copy of each store and a manifest of their checksums. It has no search indexes,
which are derived, and no cursors or signing keys, so that a restore voids every qid.

Both ways, the file that makes the folder usable is written last, once all else is on disk. So a copy that was
cut short is never taken for a whole one.
"""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import lmdb

from ..storage import Store
from ..storage.environment import sync
from ..values.errors import PageboltError
from . import roster
from .accounts.records import SYSTEM, Database, Records
from .directory import FORMAT, check_format
from .settings import StartupError

_MANIFEST = "backup.json"
_STORES = "databases/*/store/data.mdb"


def back_up(data: Path, target: Path) -> list[str]:
    """Copy a directory that may be in use, each database at one revision. Gives their names."""
    require_data(data)
    with _filling(target):
        while (names := _copy_stores(data, target)) is None:
            shutil.rmtree(target / "databases")
        _seal(target / _MANIFEST, json.dumps({"format": FORMAT, "files": _digests(target)}, indent=2))
    return sorted(names.values())


def restore(backup: Path, data: Path) -> list[str]:
    """Make a new data directory from a backup. Gives the names of its databases."""
    try:
        manifest = json.loads((backup / _MANIFEST).read_bytes())
        format, listed = manifest["format"], dict(manifest["files"])
    except (OSError, ValueError, KeyError, TypeError):
        raise StartupError(f"{backup} is not a finished backup: it has no readable {_MANIFEST}.") from None
    if format not in range(1, FORMAT + 1):
        raise StartupError(f"The backup has format {format}, and this release reads format {FORMAT}.")
    with _filling(data):
        for path in backup.glob(_STORES):  # Not the manifest's paths, which could lead anywhere.
            copy = data / path.relative_to(backup)
            copy.parent.mkdir(parents=True)
            shutil.copyfile(path, copy)
        if damaged := listed.items() ^ _digests(data).items():
            raise StartupError(
                f"The backup is damaged: {min(damaged)[0]} is not as it was written. Nothing was restored."
            )
        for path in data.glob(_STORES):
            Store(path.parent).close()  # With this and its entry, its loss would be noticed.
            roster.enter(path.parents[1])
        names = database_names(data)
        _seal(data / "format", f"{FORMAT}\n")
    return sorted(names.values())


def require_data(data: Path) -> None:
    # Its own release may be running, and opening would upgrade it.
    if check_format(data) not in (None, FORMAT):
        raise StartupError(
            f"{data} has an earlier format, and was left untouched. Use the release that wrote it, "
            "or upgrade it by running `pagebolt serve` on it once."
        )
    if not store_path(data, SYSTEM).exists():
        raise StartupError(f"{data} is not a Pagebolt data directory.")


def store_path(data: Path, id: str) -> Path:
    """It exists once the database has been used."""
    return data / "databases" / id / "store"


def database_names(data: Path) -> dict[str, str]:
    """By id."""
    with closing(Store(store_path(data, SYSTEM))) as system:
        return {database.id: database.name for database in Records(system.begin()).all(Database)}


def _copy_stores(data: Path, target: Path) -> dict[str, str] | None:
    """Their names by id. None if one was dropped meanwhile: it may have lost its files before the copy."""
    _copy_store(data, target, SYSTEM)
    names = database_names(target)
    for id in names.keys() - {SYSTEM}:
        try:
            _copy_store(data, target, id)
        except PageboltError as error:
            if id in database_names(data):
                raise PageboltError(f"`{names[id]}`: {error}") from error
    return names if names.keys() <= database_names(data).keys() else None


def _copy_store(data: Path, target: Path, id: str) -> None:
    roster.require_not_lost((path := store_path(data, id)).parent)
    if path.exists():
        with closing(Store(path)) as store:
            store.copy(store_path(target, id))


def _digests(folder: Path) -> dict[str, str]:
    def digest(path: Path) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    return {path.relative_to(folder).as_posix(): digest(path) for path in sorted(folder.glob(_STORES))}


@contextmanager
def _filling(folder: Path) -> Iterator[None]:
    """A private, empty folder, which is empty again if the work fails. It may be a mount point."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if any(path.name != "lost+found" for path in folder.iterdir()):
            raise StartupError(f"{folder} is not empty. Nothing was changed.")
        folder.chmod(0o700)
        (folder / "databases").mkdir()  # Of two at once, only one gets past this.
        try:
            yield
        except BaseException:
            for made in ("databases", "roster"):
                shutil.rmtree(folder / made, ignore_errors=True)
            raise
    except (OSError, lmdb.Error, PageboltError) as error:
        raise StartupError(f"Cannot copy to {folder}: {error}") from error


def _seal(marker: Path, text: str) -> None:
    """Put the stores beside `marker` on disk, and then `marker` itself."""
    databases = marker.with_name("databases")
    draft = databases / marker.name
    draft.write_text(text)
    for path in (*databases.rglob("*"), databases):
        path.chmod(0o700 if path.is_dir() else 0o600)
        sync(path)
    draft.replace(marker)
    sync(marker.parent)
    sync(marker.absolute().parent.parent)
