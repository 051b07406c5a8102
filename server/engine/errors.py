from ...values.errors import PageboltError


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
