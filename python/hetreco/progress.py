"""A progress bar on standard error, if that is a terminal."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress_bar(doing: str, total: int, unit: str, items: Iterable[Any] | None = None) -> Any:
    return tqdm(items, desc=doing, total=total, unit=f" {unit}", leave=False, disable=None)
