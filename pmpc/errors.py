"""The one kind of error that users see."""

from collections.abc import Iterator
from contextlib import contextmanager


class UserError(ValueError):
    """A mistake that the user can mend. Commands print it as one line, with no traceback."""


@contextmanager
def located(where: str) -> Iterator[None]:
    """Puts a place, such as a file and line, in front of any mistake within the block."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{where}: {error}") from error
