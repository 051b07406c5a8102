"""Wires the layers into a server.

cli, settings       the `pagebolt` command and its options
process             the interpreter, the log and signals
service             one `engine` with its listeners, on the `ports` and with the `certificates`
engine, accounts    running statements, and who may
http, grpc          those listeners, with what they share in `gateway`; `console` and `metrics` are served
                    over HTTP, which `lazy_http` starts
workers, cluster    more processes on one directory, and more servers on one log
directory, roster   the data directory; `backup` and `checking` work on its files
commands            the subcommands that are clients: they use `connections`, and `transfer` for files
client              what a Python program imports
"""
