"""What can go wrong in storage."""

from ..values.errors import PageboltError


class Conflict(PageboltError):
    """Another commit got there first. Nothing was written, and the same work may be tried again."""

    code = "Neo.TransientError.Transaction.Outdated"


class SnapshotTooOld(PageboltError):
    code = "Neo.TransientError.Transaction.Outdated"

    def __init__(self) -> None:
        super().__init__("This snapshot has left the history window, and can no longer be read.")


class ConstraintViolation(PageboltError):
    code = "Neo.ClientError.Schema.ConstraintValidationFailed"


class ConstraintCreationFailed(PageboltError):
    code = "Neo.DatabaseError.Schema.ConstraintCreationFailed"


class MixedTransaction(PageboltError):
    code = "Neo.ClientError.Transaction.ForbiddenDueToTransactionType"


class CommitFailed(PageboltError):
    code = "Neo.DatabaseError.Transaction.TransactionCommitFailed"


class OutcomeUnknown(PageboltError):
    """Not transient, so that no driver runs the transaction again."""

    code = "Neo.DatabaseError.Transaction.TransactionOutcomeUnknown"
    gql_status = "08007"

    def __init__(self, cause: str = "The commit was sent to the cluster's log, and no answer came.") -> None:
        super().__init__(f"{cause} It may or may not take effect: look before you run it again.")


class UnknownFormat(PageboltError):
    code = "Neo.DatabaseError.General.StorageDamageDetected"
