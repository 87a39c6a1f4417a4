"""Gathers a report's sections, and writes it."""

import io
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from .. import paths
from ..events import Events
from ..progress import progress_bar
from ..selection import matching_labels
from . import ecal, hgcal, job, lst, pixel, spectra
from .content import Item, Picture, Sample
from .drawing import COLOURS, style
from .page import DOCTYPE, page

_DOTS_AN_INCH = 125
_SECTIONS = {
    "Contents": job.contents,
    "Pixel": pixel.pictures,
    "ECAL": ecal.pictures,
    "HGCal": hgcal.pictures,
    "LST": lst.items,
    "Spectra": spectra.pictures,
    "Sums": job.sums,
    "Problems": job.problems,
    "Time": job.times,
    "Provenance": job.provenance,
}


def make_samples(
    files: Mapping[str, Events], keep: Sequence[str] = (), max_events: int | None = None
) -> list[Sample]:
    labels = dict.fromkeys(label for each in files.values() for label in (*each.types, *each.sums))
    kept = matching_labels(list(labels), keep)
    short_names = [os.path.basename(name) for name in files]
    names = short_names if len(set(short_names)) == len(files) else list(files)
    return [
        Sample(name, colour, events[:max_events], len(events), kept)
        for name, colour, events in zip(names, COLOURS, files.values(), strict=False)
    ]


def gather(samples: Sequence[Sample]) -> dict[str, list[Item]]:
    sections: dict[str, list[Item]] = {
        name: list(make(samples)) for name, make in _SECTIONS.items()
    }
    return {name: items for name, items in sections.items() if items}


def write_report(samples: Sequence[Sample], output: Path, png_folder: Path | None) -> int:
    """Returns the number of pictures."""
    paths.refuse_input_as_output(output, (file for each in samples for file in each.events.files))
    with paths.staged(output, DOCTYPE.encode()) as temporary, style():
        if png_folder:
            with paths.writing(png_folder):
                png_folder.mkdir(parents=True, exist_ok=True)
        sections = gather(samples)
        total = sum(isinstance(item, Picture) for items in sections.values() for item in items)
        with progress_bar("drawing", total, "pictures") as bar:

            def render(picture: Picture) -> bytes:
                png = _render(picture, png_folder)
                bar.update()
                return png

            lines = page(" and ".join(each.name for each in samples), sections, render)
            with (
                paths.writing(output),
                temporary.open("w", encoding="utf-8", errors="replace") as file,
            ):
                file.writelines(f"{line}\n" for line in lines)
    return total


def _render(picture: Picture, folder: Path | None) -> bytes:
    buffer = io.BytesIO()
    picture.draw().savefig(buffer, format="png", dpi=_DOTS_AN_INCH)
    if folder:
        path = folder / (re.sub(r"[^\w.-]", "_", picture.name)[:200] + ".png")
        with paths.staged(path, b"\x89PNG") as temporary, paths.writing(path):
            temporary.write_bytes(buffer.getvalue())
    return buffer.getvalue()
