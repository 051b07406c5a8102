"""Why a stream cannot be started or continued."""

from ..values.errors import ArgumentError, EntityNotFound, PageboltError, Unsupported


class InvalidQid(ArgumentError):
    """Malformed, forged or somebody else's: the answer does not say which."""

    def __init__(self) -> None:
        super().__init__(
            "`qid` is not valid here. "
            "Pass it unchanged, with the user, database, tenant and subject of its START."
        )


class StreamGone(EntityNotFound):
    def __init__(self, cause: str = "it has expired or was discarded") -> None:
        super().__init__(f"This qid's stream is gone: {cause}. Start the search again.")


class QuotaExceeded(PageboltError):
    code = "Neo.ClientError.Request.CursorQuotaExceeded"


class CapacityExceeded(PageboltError):
    # Not DatabaseUnavailable: on that, drivers drop the server from their routing tables.
    code = "Neo.TransientError.Request.CursorCapacityExceeded"


class CursorsDisabled(Unsupported):
    def __init__(self) -> None:
        super().__init__("Paging is turned off on this server (--cursor-max 0). One-shot calls still work.")
