"""The option --keep."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from .errors import Error, suggestion


def matching_labels(labels: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """All, if there is no pattern. Each pattern must match."""
    for pattern in patterns:
        if not any(fnmatchcase(label, pattern) for label in labels):
            hint = suggestion(pattern, labels) or f"; there are {', '.join(labels) or 'none'}"
            raise Error(f"--keep: no product matches '{pattern}'{hint}")
    return [label for label in labels if any(fnmatchcase(label, each) for each in patterns or "*")]
