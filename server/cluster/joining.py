"""Makes a data directory ready to follow the log, before any of its databases is opened.

    the cluster     the directory           what happens
    does not exist  empty, or a server's    It founds the cluster: its files are the first snapshot.
    exists          empty                   It loads the latest snapshot.
    exists          a member's              It goes on from its place. If the log was trimmed past that, it
                                            loads the snapshot; if only its cursors were lost, just those.

All else is refused, and leaves the data as it was. A step that is cut short is taken again at the next start.
"""

import logging
import shutil
from contextlib import closing
from pathlib import Path
from uuid import uuid4

import msgspec

from ...continuation.cursor_file import STREAMS_FILE, CursorFile
from ...continuation.qid import KEYS_FILE, Signer, load_keys
from ...storage.environment import replace_file, sync
from ...values.control import Control
from .. import roster
from ..accounts.records import SYSTEM
from ..directory import CLUSTER_FILE, DataDirectory
from .errors import CannotFollow
from .link import Link
from .members import Heartbeat
from .snapshots import DRAFT, File, Manifest, Snapshots
from .stream import Stream

log = logging.getLogger(__name__)

_STORES = "*/store/data.mdb"


class Place(msgspec.Struct):
    """Where in which cluster's log a directory stands."""

    cluster: str
    position: int | None  # All entries up to here have been applied. None until a snapshot has been loaded.
    members: dict[int, Heartbeat] = {}  # Those that may have held a lease then.
    revisions: dict[str, int] = {}  # By database. A store that has less was put back from an older copy.

    @staticmethod
    def load(data: Path) -> "Place | None":
        try:
            return msgspec.json.decode((data / CLUSTER_FILE).read_bytes(), type=Place)
        except FileNotFoundError:
            return None
        except msgspec.DecodeError:
            raise CannotFollow(f"{data / CLUSTER_FILE} is damaged. Join with an empty directory.") from None

    def save(self, data: Path) -> "Place":
        replace_file(data / CLUSTER_FILE, msgspec.json.encode(self))
        return self


def log_stream(link: Link, cluster: str) -> Stream:
    """Named by the id, so that a server which missed a new founding cannot write to the new cluster."""
    return Stream(link, f"log-{cluster[:8]}")


def join(link: Link, snapshots: Snapshots, directory: DataDirectory) -> Place:
    place, manifest = Place.load(directory.path), snapshots.latest()
    founding = place is None or place.position == 0
    if manifest is None and founding:
        place, manifest = _found(link, snapshots, directory, place.cluster if place else str(uuid4()))
    if place is not None and (manifest is None or manifest.cluster != place.cluster):
        if not founding:
            raise CannotFollow(
                f"{directory.path} belongs to a cluster that this NATS does not hold under this name. "
                "If its log is lost, back this directory up, restore that, and found a new cluster from it."
            )
        link.run(log_stream(link, place.cluster).delete())  # Another server founded one first.
        (directory.path / CLUSTER_FILE).unlink()
        place = None
    assert manifest is not None
    if place is None:
        if any(directory.databases.glob(_STORES)):
            raise CannotFollow(
                f"{directory.path} has data of its own, and the cluster exists already. "
                "Join with an empty directory, or found another cluster with --cluster-name."
            )
        place = Place(manifest.cluster, None).save(directory.path)
    return _resume(link, snapshots, directory, place)


def _found(
    link: Link, snapshots: Snapshots, directory: DataDirectory, id: str
) -> tuple[Place, Manifest | None]:
    directory.cursors.mkdir(mode=0o700, exist_ok=True)
    Signer(directory.cursors / KEYS_FILE, longest_life=0)  # Makes the first key, if there is none.
    with closing(CursorFile(directory.cursors)) as cursors:
        cursors.label = id.encode()
    for folder in roster.entered(directory.databases):
        roster.require_not_lost(folder)
    paths = [
        *directory.databases.glob(_STORES),
        *(directory.cursors / name for name in (STREAMS_FILE, KEYS_FILE)),
    ]
    files = snapshots.upload(directory.path, paths, "first", Control())
    link.run(log_stream(link, id).create(echoed=True))
    place = Place(id, 0).save(directory.path)  # Up to here, it is still a lone server's directory.
    snapshots.publish(Manifest(id, 0, {}, files), after=0)
    return place, snapshots.latest()


def _resume(link: Link, snapshots: Snapshots, directory: DataDirectory, place: Place) -> Place:
    state = link.run(log_stream(link, place.cluster).state())
    manifest = snapshots.latest()  # After the log's state, so that the log reached back to its mark.
    if state is None or manifest is None or state.last_seq < (place.position or 0):
        raise CannotFollow(
            "JetStream has lost some or all of the cluster's log. "
            "Found a new cluster from a backup of the most advanced server."
        )
    at_mark = Place(place.cluster, manifest.mark, manifest.members)
    if place.position is None or place.position + 1 < state.first_seq:
        log.info("Loading the cluster's snapshot: %d bytes.", sum(file.size for file in manifest.files))
        draft = _download(snapshots, manifest, manifest.files, directory)
        Place(place.cluster, None).save(directory.path)
        _replace_stores(directory, draft)
        _replace_cursors(directory, draft)
        return at_mark.save(directory.path)
    if not _has_cursors(directory, place.cluster):
        log.info("Loading the cursors from the cluster's snapshot.")
        if manifest.mark < place.position:
            place = msgspec.structs.replace(at_mark, revisions=place.revisions).save(directory.path)
        files = [file for file in manifest.files if file.path.startswith("cursors/")]
        _replace_cursors(directory, _download(snapshots, manifest, files, directory))
    return place


def _has_cursors(directory: DataDirectory, cluster: str) -> bool:
    keys = directory.cursors / KEYS_FILE
    if not (keys.exists() and load_keys(keys)):
        return False
    with closing(CursorFile(directory.cursors)) as cursors:
        return cursors.label == cluster.encode()


def _download(snapshots: Snapshots, manifest: Manifest, files: list[File], directory: DataDirectory) -> Path:
    draft = directory.path / DRAFT
    shutil.rmtree(draft, ignore_errors=True)
    snapshots.download(manifest, files, draft)
    for folder in draft.glob("**"):
        folder.chmod(0o700)
        sync(folder)
    return draft


def _replace_stores(directory: DataDirectory, draft: Path) -> None:
    """The search indexes go too, and are built again. No other database is ever there without `system`."""
    old = {
        *roster.entered(directory.databases),
        *(path.parents[1] for path in directory.databases.glob(_STORES)),
    }
    for folder in sorted(old, key=lambda folder: folder.name == SYSTEM):
        roster.strike_off(folder)
        shutil.rmtree(folder, ignore_errors=True)
    for loaded in sorted(draft.glob("databases/*"), key=lambda folder: folder.name != SYSTEM):
        folder = loaded.replace(directory.databases / loaded.name)
        sync(directory.databases)
        roster.enter(folder)


def _replace_cursors(directory: DataDirectory, draft: Path) -> None:
    shutil.rmtree(directory.cursors, ignore_errors=True)
    (draft / "cursors").replace(directory.cursors)
    sync(directory.path)
    shutil.rmtree(draft)
