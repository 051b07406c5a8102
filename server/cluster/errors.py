"""What can go wrong between a server and its cluster."""

from ...values.errors import PageboltError


class Unavailable(PageboltError):
    """No commit was made. On this code, drivers drop the server from their routing tables and try another."""

    code = "Neo.TransientError.General.DatabaseUnavailable"

    def __init__(self, cause: str) -> None:
        super().__init__(f"This server is out of touch with its cluster: {cause}. Try again, or try another.")


class Unanswered(Unavailable):
    """A message was sent, and JetStream may or may not have stored it."""


class Refused(Exception):
    """A conditional append found another message last on its subject."""

    def __init__(self, last: int, in_doubt: bool) -> None:
        self.last = last  # 0 if all of the subject's messages have been trimmed.
        self.in_doubt = in_doubt  # An earlier copy went unanswered, and may be what it found.


class CannotFollow(Exception):
    """This server can no longer keep its data equal to the others', and must stop. The message says why."""
