"""A shard of the output FILE is a folder of parts: FILE.shard03of10/part0000-last.h5."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from .errors import Error

MAX_SHARDS = 100_000


@dataclass(frozen=True)
class Shard:
    index: int
    count: int

    def __str__(self) -> str:
        return f"shard{self.index:0{len(str(self.count))}}of{self.count}"

    def share_of(self, total: int) -> range:
        return range(total * self.index // self.count, total * (self.index + 1) // self.count)

    def only_part(self, output: Path) -> Path:
        return output.with_name(f"{output.name}.{self}") / "part0000-last.h5"


def output_of(name: str) -> str:
    """The output that this is a shard of, or a part of a shard; or else the name itself."""
    return re.sub(r"\.shard\d+of\d+(/part\d+[^/]*|/?)$", "", name)


def event_files(names: Iterable[str]) -> list[Path]:
    """Each shard's folder stands for its parts."""
    files: list[Path] = []
    shards: dict[Path, list[Shard]] = {}
    for path in map(Path, names):
        match = re.fullmatch(r"(.*)\.shard(\d+)of(\d+)", path.name)
        if match and path.is_dir():
            output = path.parent / match[1]
            shards.setdefault(output, []).append(Shard(int(match[2]), int(match[3])))
            files += _parts_in(path)
        else:
            files.append(path)
    for output, its_shards in shards.items():
        _check_division(output, its_shards)
    return files


def _parts_in(folder: Path) -> list[Path]:
    matches = (re.match(r"part(\d+)", path.name) for path in folder.iterdir())
    parts = sorted((int(match[1]), match.string) for match in matches if match)
    numbers = [number for number, _ in parts]
    if not parts or numbers != list(range(len(parts))) or "-last" not in parts[-1][1]:
        raise Error(
            f"the shard {folder} is unfinished, or has lost a part; "
            "to read what it has, name the parts themselves"
        )
    return [folder / name for _, name in parts]


def _check_division(output: Path, shards: Sequence[Shard]) -> None:
    count = shards[0].count
    for shard in shards:
        if shard.count != count:
            raise Error(
                f"{output}.{shards[0]} and {output}.{shard} are of different divisions, "
                "so events would be read twice"
            )
    present = {shard.index for shard in shards}
    if len(present) < count:
        first = Shard(next(index for index in range(count) if index not in present), count)
        warnings.warn(
            f"{count - len(present)} of the {count} shards are not among the inputs, "
            f"such as {output}.{first}",
            stacklevel=4,
        )


def check_succession(parts: Iterable[tuple[Path, Mapping[str, str]]]) -> None:
    """Takes each file's provenance. A shard left from an earlier job would pass for one of this."""
    for (_, before), (path, after) in pairwise(parts):
        if _is_next(before, after) and not (
            before.get("part.ends") == after.get("part.begins")
            and all(before.get(key) == after.get(key) for key in ("shard.recipe", "shard.output"))
        ):
            raise Error(
                f"{path} does not go on from the part before it: "
                "they are from different jobs or runs"
            )


def _is_next(before: Mapping[str, str], after: Mapping[str, str]) -> bool:
    place = f"{before.get('shard')} {before.get('part')}"
    match = re.fullmatch(r"(\d+)/(\d+) (\d+)(, the last)?", place)
    if not match:
        return False
    shard, count, part = map(int, match.groups()[:3])
    shard, part = (shard + 1, 0) if match[4] else (shard, part + 1)
    number = after.get("part", "").partition(",")[0]
    return (after.get("shard"), number) == (f"{shard}/{count}", str(part))
