"""The engine's own errors, and what a client is told of a fault."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

from ...values.errors import PageboltError

log = logging.getLogger(__name__)

T = TypeVar("T")


class InvalidBookmark(PageboltError):
    code = "Neo.ClientError.Transaction.InvalidBookmark"


class BookmarkNotReached(PageboltError):
    code = "Neo.TransientError.Transaction.BookmarkTimeout"


class IdleTooLong(PageboltError):
    code = "Neo.ClientError.Transaction.TransactionTimedOut"


class BusyTooLong(PageboltError):
    code = IdleTooLong.code


class TransactionClosed(PageboltError):
    code = "Neo.ClientError.Transaction.TransactionNotFound"


def guarded(function: Callable[..., T], *arguments: Any) -> T:
    try:
        return function(*arguments)
    except PageboltError:
        raise
    except Exception as fault:
        log.exception("A request failed unexpectedly.")
        raise PageboltError("The request failed unexpectedly. The server's log has the details.") from fault
