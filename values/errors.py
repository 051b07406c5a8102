"""Errors, each with the Neo4j status code that drivers act on."""

from typing import ClassVar


class PageboltError(Exception):
    """An error whose message is meant for the client. Any other exception is a fault of ours."""

    code: ClassVar[str] = "Neo.DatabaseError.General.UnknownError"
    gql_status: ClassVar[str] = "50N42"

    @property
    def message(self) -> str:
        return str(self)


class CypherSyntaxError(PageboltError):
    code = "Neo.ClientError.Statement.SyntaxError"


class SemanticError(PageboltError):
    code = "Neo.ClientError.Statement.SemanticError"


class CypherTypeError(PageboltError):
    code = "Neo.ClientError.Statement.TypeError"


class ArgumentError(PageboltError):
    code = "Neo.ClientError.Statement.ArgumentError"


class CypherArithmeticError(PageboltError):
    code = "Neo.ClientError.Statement.ArithmeticError"


class ParameterMissing(PageboltError):
    code = "Neo.ClientError.Statement.ParameterMissing"


class EntityNotFound(PageboltError):
    code = "Neo.ClientError.Statement.EntityNotFound"


class Unsupported(PageboltError):
    code = "Neo.ClientError.Statement.UnsupportedOperation"


class ProcedureNotFound(PageboltError):
    code = "Neo.ClientError.Procedure.ProcedureNotFound"


class ProcedureCallFailed(PageboltError):
    code = "Neo.ClientError.Procedure.ProcedureCallFailed"


class Unauthorized(PageboltError):
    code = "Neo.ClientError.Security.Unauthorized"


class Forbidden(PageboltError):
    code = "Neo.ClientError.Security.Forbidden"


class InvalidRequest(PageboltError):
    code = "Neo.ClientError.Request.Invalid"


class DatabaseNotFound(PageboltError):
    code = "Neo.ClientError.Database.DatabaseNotFound"


class Terminated(PageboltError):
    code = "Neo.ClientError.Transaction.Terminated"


class TimedOut(PageboltError):
    code = "Neo.ClientError.Transaction.TransactionTimedOutClientConfiguration"


class MemoryLimitExceeded(PageboltError):
    code = "Neo.ClientError.General.TransactionOutOfMemoryError"
