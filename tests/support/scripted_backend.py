"""An engine for Bolt's own tests. A statement is one of a few words, and every call is logged."""

import threading
from dataclasses import dataclass
from itertools import islice

from pagebolt.bolt.backend import Summary
from pagebolt.values.errors import CypherSyntaxError, DatabaseNotFound, Unauthorized

AUTH = ("ada", "secret")


@dataclass
class Notification:
    severity: str
    category: str
    gql_status: str
    position: tuple | None = None
    code: str = "Neo.ClientNotification.Test"
    title: str = "A title"
    description: str = "A description"


NOTIFICATIONS = (
    Notification("INFORMATION", "PERFORMANCE", "03N90"),
    Notification("WARNING", "UNRECOGNIZED", "01N50", (4, 1, 5)),
)


class Backend:
    agent = "Neo4j/5.26.0"
    credentials_expired = False

    def __init__(self):
        self.log = []
        self.options = None  # Of the latest transaction.
        self.canned = None  # What the statement `canned` returns.
        self.rows_made = 0
        self.waiting = threading.Event()  # The statement `wait` has begun,
        self.release = threading.Event()  # and may end.
        self.rolled_back = threading.Event()

    def login(self, token, client):
        if (token.get("principal"), token.get("credentials")) != AUTH:
            raise Unauthorized("Wrong password.")
        return self

    def discovery(self, address):
        return {"bolt_direct": f"bolt://{address}"}

    def routes(self):
        return []

    def allows_origin(self, origin, address):
        return origin == "http://friend.test"

    def route(self, options, control):
        if options.database not in (None, "home", "other"):
            raise DatabaseNotFound("No such database.")
        return options.database or "home"

    def begin(self, options, control):
        self.options = options
        return Transaction(self, self.route(options, control), control)


class Transaction:
    def __init__(self, backend, database, control):
        self.backend, self.database, self.control = backend, database, control
        self.wrote = False

    def run(self, query, parameters):
        backend = self.backend
        match query:
            case "echo":
                return Result(self, list(parameters), [list(parameters.values())])
            case "canned":
                return Result(self, ["value"], [[backend.canned]])
            case "count":
                return Result(self, ["n", "padding"], self._count(**parameters), lazy=True)
            case "write":
                self.control.blocking()
                self.wrote = True
                backend.log.append("write")
                return Result(self, [], [], Summary("w", {"nodes-created": 1, "labels-added": 0}))
            case "notify":
                return Result(self, ["n"], [[1]], Summary("r", notifications=NOTIFICATIONS))
            case "wait":
                self.control.blocking()
                backend.waiting.set()
                while not backend.release.wait(0.001):
                    self.control.check()
                return Result(self, ["n"], [[1]])
            case "crash":
                raise RuntimeError("a secret of the server")
        raise CypherSyntaxError("Invalid input.")

    def _count(self, to, padding=""):
        for number in range(1, to + 1):
            self.backend.rows_made += 1
            yield [number, padding]

    def commit(self):
        if self.wrote:
            self.control.blocking()
        self.backend.log.append("commit")
        return "bookmark"

    def rollback(self):
        self.backend.log.append("rollback")
        self.backend.rolled_back.set()


class Result:
    def __init__(self, transaction, columns, rows, summary=None, lazy=False):
        self.transaction, self.columns, self.lazy = transaction, columns, lazy
        self.summary = summary or Summary("r")
        self.rows = iter(rows)
        self.ahead = list(islice(self.rows, 1))

    def fetch(self, limit):
        if self.lazy:
            self.transaction.control.blocking()
        rows = self.ahead + list(islice(self.rows, limit))
        self.ahead = rows[limit:]
        return rows[:limit], bool(self.ahead)

    def finish(self):
        self.transaction.backend.log.append("finish")
        return self.summary
