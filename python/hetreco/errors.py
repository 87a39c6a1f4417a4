"""What goes wrong, in words that name the file and the cause."""

import difflib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class Error(Exception):
    """A file, an array or an argument that cannot be used."""


class WriteError(Error):
    """An output that cannot be written; another try may succeed."""


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Puts the subject before the message of an error that is raised inside."""
    try:
        yield
    except WriteError:
        raise
    except Error as error:
        raise Error(f"{subject}: {error}") from None


def cause_of(error: BaseException) -> str:
    """One line of a library's message, which may have many."""
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno)
    if from_hdf5 := re.search(r"errno = ([1-9]\d*)", str(error)):
        return os.strerror(int(from_hdf5[1]))
    return str(error).strip().partition("\n")[0] or type(error).__name__


def suggestion(name: str, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    by_lower_case = {each.lower(): each for each in valid}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.75)
    return f"; did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""
