"""How each error is answered over HTTP and gRPC."""

from typing import NamedTuple

from ...continuation.errors import CapacityExceeded, CursorsDisabled, InvalidQid, QuotaExceeded, StreamGone
from ...search.models import ModelError
from ...values.errors import DatabaseNotFound, Forbidden, PageboltError, TimedOut, Unauthorized
from ..accounts.errors import AuthorizationExpired, CredentialsExpired, TooManyLogins


class Failure(NamedTuple):
    name: str
    http: int
    grpc: str


_BY_CLASS: dict[type, Failure] = {
    InvalidQid: Failure("continuation_invalid", 400, "INVALID_ARGUMENT"),
    StreamGone: Failure("continuation_gone", 410, "NOT_FOUND"),
    QuotaExceeded: Failure("continuation_quota", 429, "RESOURCE_EXHAUSTED"),
    CapacityExceeded: Failure("continuation_saturated", 503, "RESOURCE_EXHAUSTED"),
    CursorsDisabled: Failure("continuation_disabled", 409, "FAILED_PRECONDITION"),
    Unauthorized: Failure("unauthorized", 401, "UNAUTHENTICATED"),
    AuthorizationExpired: Failure("unauthorized", 401, "UNAUTHENTICATED"),
    TooManyLogins: Failure("too_many_logins", 429, "RESOURCE_EXHAUSTED"),
    CredentialsExpired: Failure("forbidden", 403, "PERMISSION_DENIED"),
    Forbidden: Failure("forbidden", 403, "PERMISSION_DENIED"),
    DatabaseNotFound: Failure("database_not_found", 404, "NOT_FOUND"),
    ModelError: Failure("model_failed", 502, "UNAVAILABLE"),
    TimedOut: Failure("timed_out", 504, "DEADLINE_EXCEEDED"),
}

# Any other error goes by the second word of its status code.
_BY_CLASSIFICATION = {
    "ClientError": Failure("invalid_request", 400, "INVALID_ARGUMENT"),
    "TransientError": Failure("unavailable", 503, "UNAVAILABLE"),
    "DatabaseError": Failure("internal_error", 500, "INTERNAL"),
}

FAILURES = (*_BY_CLASS.values(), *_BY_CLASSIFICATION.values())


def classify(error: PageboltError) -> Failure:
    for kind in type(error).__mro__:
        if kind in _BY_CLASS:
            return _BY_CLASS[kind]
    return _BY_CLASSIFICATION[error.code.split(".")[1]]
