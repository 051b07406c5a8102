"""`--workers N`: several processes that serve one data directory on one address.

The workers share what is in files by opening the same files. The little that no file holds is kept by the
supervisor, or asked for through it.

    supervisor  holds the ports and the directory's lock, deals connections, replaces a `child` that dies
    exchange    its answers: writers' turns, logins, the `totals` of the metrics, and passing questions on
    worker      a whole `Service`, and its engine's `Peers`
    ids         one sequence of new ids for all workers
    link        the socket between the two, which carries other sockets
    calls       questions and answers over those
"""
