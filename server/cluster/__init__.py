"""Several servers, each with all the data, kept equal by one log in NATS JetStream.

JetStream orders and keeps the entries; there is no consensus here. From the bottom:

    link        the connection, on a thread of its own
    stream      one JetStream stream: appends that are safe to send again, reads, trimming
    log         entries of any size, taken in order
    members     heartbeats, leases, and why a request anywhere sees what was acknowledged anywhere
    follower    applies one database's entries to its `storage.replica.Replica`
    journal     that replica's commits: conditional appends, and their outcomes
    cursors     streams, windows, discards, quotas and signing keys
    questions   what is asked of another server directly: turns, its open transactions
    snapshots   a copy of all files at a mark in the log, from which
    joining     a server starts, and behind which
    upkeep      the log is trimmed
    cluster     all of it, as the engine's `Peers`
"""

from .cluster import Cluster

__all__ = ["Cluster"]
