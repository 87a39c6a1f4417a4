"""The rec hits of HGCal's simulation, from reco-ntuples or nanoML, to those that CLUE takes."""

import numpy as np

from ..table import Table, Values, count_where, places_of
from .conversion import (
    NANO_IDS,
    NTUPLE_ROW,
    Conversion,
    Converted,
    column_shapes,
    id_shapes,
    read_columns,
    read_ids,
)
from .tree import INTEGERS, Chunk, Shape, Tree

_EE, _HEF, _SCINTILLATOR = 8, 9, 10
_EE_PLANES, _PLANES, _WAFER_TYPES = 26, 47, 3

# The V16 geometry. These are the defaults of hgcal.place_rechits, and a test holds them to that.
_MEV_PER_MIP = [0, 9.205, *[11.13] * 16, *[13.2] * 8, 35.745, 59.665, *[60.7] * 9]
_MEV_PER_MIP += [71.89, 83.08, 83.255, 83.52, *[83.61] * 7]
_NOISE_FC = (0.32041012, 0.384492144, 0.32041012)
_FC_PER_MIP = (2.06, 3.43, 5.15)
_EE_THICKNESS_CORRECTION = (0.75, 0.76, 0.75)
_HEF_THICKNESS_CORRECTION = (0.85, 0.85, 0.84)


class HgcalRechits(Conversion):
    trees = ("ana/hgc", "Events", "*")
    problems = {"scintillator_hit": "hits were left out, since they are in scintillator"}
    advice = {
        "rechit_": "rec hits need an ntuple that was made with rawRecHits = True",
        "RecHitHGC_detId": "the layer and the noise of a hit come from its DetId",
    }

    def __init__(self, ecut: float) -> None:
        self._ecut = np.float32(ecut)
        self._noise = _noise_table()

    def plan(self, tree: Tree) -> dict[str, Shape]:
        is_nano = any(name.startswith("RecHitHGC_") for name in tree.branches)
        prefix = "RecHitHGC" if is_nano else "rechit"
        self._ids = NANO_IDS if is_nano else NANO_IDS | {"lumi": "lumi"}
        self._det_id = "RecHitHGC_detId" if is_nano else "rechit_detid"
        self._copied = {name: f"{prefix}_{name}" for name in ("x", "y", "z", "energy", "time")}
        shapes = id_shapes(self._ids) | {self._det_id: INTEGERS}
        return shapes | column_shapes("hgcal.clue_hits", self._copied)

    def convert(self, chunk: Chunk) -> Converted:
        counts = chunk.counts(self._det_id, self._copied["energy"])
        ids = chunk.values(self._det_id)
        # nanoML has signed ids, which are all negative.
        ids = ids.view("u4") if ids.dtype == "i4" else chunk.values(self._det_id, "u4")
        is_tile = ids >> 28 == _SCINTILLATOR
        silicon = np.flatnonzero(~is_tile)
        planes, types = self._decode(chunk, ids[silicon], count_where(counts, ~is_tile))

        noise = self._noise[planes, types]
        energy = chunk.values(self._copied["energy"], "f4")[silicon]
        # A NaN stays, for the job to report.
        passes = ~(energy < self._ecut * noise)
        rows = silicon[passes]
        columns = read_columns(chunk, "hgcal.clue_hits", self._copied, rows)
        columns |= {
            "det_id": ids[rows],
            "layer": planes[passes] - 1 + _PLANES * (columns["z"] > 0),
            "sigma_noise": noise[passes],
            "time_error": np.full(len(rows), -1, "f4"),
            NTUPLE_ROW: places_of(counts)[rows].astype("u4"),
        }
        kept_counts = np.diff(np.searchsorted(rows, np.cumsum(counts)), prepend=0)
        return Converted(
            read_ids(chunk, self._ids),
            {"clue_hits": Table("hgcal.clue_hits", kept_counts, columns)},
            {"scintillator_hit": count_where(counts, is_tile)},
        )

    def _decode(self, chunk: Chunk, ids: Values, counts: Values) -> tuple[Values, Values]:
        detectors, types, layers = ids >> 28, ids >> 26 & 3, (ids >> 20 & 31).astype(np.int64)
        planes = layers + _EE_PLANES * (detectors == _HEF)
        fits = (detectors == _EE) & (planes <= _EE_PLANES) | (detectors == _HEF) & (
            planes <= _PLANES
        )
        fits &= (layers > 0) & (types < _WAFER_TYPES)
        if not fits.all():
            at = fits.argmin()
            cause = (
                f"{self._det_id} {ids[at]:#x} (detector {detectors[at]}, layer {layers[at]}, wafer "
                f"type {types[at]}) is not in the V16 geometry, of 26 + 21 layers and 3 wafer types"
            )
            chunk.refuse(~fits, counts, cause)
        return planes, types


def _noise_table() -> Values:
    """In GeV, by plane and wafer type. It is rounded where the C module rounds."""
    is_ee = (np.arange(_PLANES + 1) <= _EE_PLANES)[:, np.newaxis]
    corrections = np.where(is_ee, _EE_THICKNESS_CORRECTION, _HEF_THICKNESS_CORRECTION)
    mip_charge = np.array(_FC_PER_MIP, "f4") * corrections.astype("f4")
    noise = 0.001 * np.array(_NOISE_FC, "f4").astype("f8")
    table: Values = noise * np.array(_MEV_PER_MIP, "f4")[:, np.newaxis] / mip_charge
    return table.astype("f4")
