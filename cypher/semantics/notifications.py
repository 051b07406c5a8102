from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Notification:
    code: str
    title: str
    description: str
    severity: str  # WARNING INFORMATION
    category: str  # DEPRECATION UNRECOGNIZED PERFORMANCE SCHEMA HINT GENERIC
    gql_status: str
    position: tuple[int, int, int] | None = None  # offset, line, column
