"""Lists of input files, and outputs that appear only when they are whole."""

import glob
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from .errors import Error, WriteError, cause_of

PathLike: TypeAlias = str | os.PathLike[str]


def is_url(name: str) -> bool:
    return "://" in name


def expand(patterns: Iterable[PathLike], *, may_be_missing: bool = False) -> list[str]:
    """In sorted order for each pattern. A name that exists is no pattern. For a shard, a file of
    another shard may be missing."""
    names = []
    for pattern in (os.path.expanduser(each) for each in patterns):
        is_literal = is_url(pattern) or os.path.exists(pattern)
        is_literal |= may_be_missing and not re.search(r"[*?[]", pattern)
        matches = [pattern] if is_literal else sorted(glob.glob(pattern))
        if not matches:
            raise Error(f"{pattern}: no such file")
        names += matches
    if not names:
        raise Error("no file is given")
    return names


def refuse_repeats(names: Iterable[PathLike]) -> None:
    seen = set()
    for name in (os.fspath(each) for each in names):
        key = name if is_url(name) else os.path.realpath(name)
        if key in seen:
            raise Error(f"{name} is listed twice, so its events would count twice")
        seen.add(key)


def read_text(path: Path) -> str:
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise Error(f"{path}: {cause_of(error)}") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Error(f"{path}: it is not text in UTF-8")
    return text


def read_list(path: Path) -> list[str]:
    """A name or a pattern on each line, relative to the list, or a comment after #."""
    lines = (line.strip() for line in read_text(path).splitlines())
    names = [os.path.expanduser(line) for line in lines if line and not line.startswith("#")]
    if not names:
        raise Error(f"{path}: it lists no file")
    return [name if is_url(name) else _under(path.parent, name) for name in names]


def _under(folder: Path, name: str) -> str:
    exists = os.path.exists(folder / name)
    return os.path.join(folder if exists else glob.escape(str(folder)), name)


def refuse_input_as_output(output: Path, inputs: Iterable[PathLike]) -> None:
    if os.path.exists(output):
        for each in inputs:
            if os.path.exists(each) and output.samefile(each):
                raise Error(f"the output {output} is also an input")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns what the system or a library says of a failed write into our error."""
    try:
        yield
    except (OSError, RuntimeError) as error:
        raise WriteError(f"cannot write {path}: {cause_of(error)}") from None


@contextmanager
def staged(path: Path, signature: bytes) -> Iterator[Path]:
    """Gives a temporary file, which becomes `path` if all goes well. It replaces only a file that
    begins with the same signature, so that a slip on the command line destroys no data."""
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f"{target.name}.{secrets.token_hex(4)}.tmp")
    with writing(path):
        if target.exists():
            _check_replaceable(path, signature)
        temporary.touch(exist_ok=False)
    try:
        yield temporary
        with writing(path):
            with temporary.open("rb") as file:
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _check_replaceable(path: Path, signature: bytes) -> None:
    if not path.is_file():
        raise Error(f"the output {path} is not a regular file")
    with path.open("r+b") as file:
        if file.read(len(signature)) not in (b"", signature):
            raise Error(f"the output {path} exists, and is another kind of file; it is left alone")
