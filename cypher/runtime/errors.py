"""Errors that only a running statement raises. The codes are those that Neo4j gives."""

from ...values.errors import PageboltError


class ExecutionFailed(PageboltError):
    code = "Neo.DatabaseError.Statement.ExecutionFailed"


class ExternalResourceFailed(PageboltError):
    code = "Neo.ClientError.Statement.ExternalResourceFailed"


class TokenNameError(PageboltError):
    code = "Neo.ClientError.Schema.TokenNameError"


class TransactionStartFailed(PageboltError):
    code = "Neo.DatabaseError.Transaction.TransactionStartFailed"
