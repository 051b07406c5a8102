"""Result streams and the cursors that page through them. Nothing here knows a protocol.

A `Stream` is a prepared request, a revision, and windows of ordered ids. The `Registry` signs qids, admits
streams and keeps them in the cursor file. A `Retrieval` carries out one call of `db.retrieve`: it reads the
`options`, and shows a slice of a window as `hits` and `pages`.
"""

from .registry import Limits, Observer, Registry
from .retrieval import Retrieval

__all__ = ["Limits", "Observer", "Registry", "Retrieval"]
