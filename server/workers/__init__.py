"""`--workers N`: several processes that serve one data directory on one address.

The `supervisor` holds the ports and the directory's lock, and runs no statement. It starts each `worker`,
deals connections to them, and replaces one that dies. A worker is a whole `Service`. The workers share what
is in files by opening the same files, and `ids` keeps their new ids in order. The little that no file holds
is kept by the supervisor, or asked for through it: `link` carries sockets between the two, `calls` carries
questions, and `totals` adds up the metrics.
"""
