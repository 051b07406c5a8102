"""How large a value one operator or function may build."""

from .errors import CypherArithmeticError, MemoryLimitExceeded

MIN_INTEGER = -(2**63)
MAX_INTEGER = 2**63 - 1
MAX_LIST_SIZE = 10_000_000
MAX_STRING_SIZE = 100_000_000


def checked_integer(number: int) -> int:
    if MIN_INTEGER <= number <= MAX_INTEGER:
        return number
    raise CypherArithmeticError("long overflow")


def check_list_size(size: int) -> None:
    """Call before building the list."""
    if size > MAX_LIST_SIZE:
        raise MemoryLimitExceeded(f"A list of {size:,} elements is over the limit of {MAX_LIST_SIZE:,}.")


def check_string_size(size: int) -> None:
    """Call before building the string."""
    if size > MAX_STRING_SIZE:
        raise MemoryLimitExceeded(
            f"A string of {size:,} characters is over the limit of {MAX_STRING_SIZE:,}."
        )
