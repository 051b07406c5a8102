"""The syntax tree: immutable nodes that compare and hash by structure, wherever they were written.

The parser makes it and `semantics` rewrites it to a normal form, in the same node types. A field marked
"analysed" is filled in by that phase, and a node marked "parsed only" never survives it.
"""

from .administration import *  # noqa: F403
from .clauses import *  # noqa: F403
from .commands import *  # noqa: F403
from .expressions import *  # noqa: F403
from .node import *  # noqa: F403
from .patterns import *  # noqa: F403
