"""CMSSW's trackingNtuple to LST's hits and seeds, and their truth."""

import warnings
from collections.abc import Sequence

import numpy as np

from ..table import Table, Values, count_where, offsets_of, owners_of, places_of
from .conversion import (
    NTUPLE_ROW,
    Conversion,
    Converted,
    column_shapes,
    id_shapes,
    read_columns,
    read_ids,
)
from .tree import INTEGER_LISTS, INTEGERS, Chunk, Shape, Tree

USUAL_ALGORITHMS = (4, 22)  # initialStep and highPtTripletStep
_PIXEL_HIT = 0
_OUT_OF_TIME_COLLISION = 0xFFFF
_ORIGIN_OF_PROCESS = {0: 0, 201: 1, 14: 2}  # primary, decay, conversion
_OTHER_ORIGIN = 3

_IDS = {"run": "run", "lumi": "lumi", "event": "event"}
_HITS = {"det_id": "ph2_detId", "x": "ph2_x", "y": "ph2_y", "z": "ph2_z"}
_SEEDS = {
    "px": "see_px",
    "py": "see_py",
    "pz": "see_pz",
    "dxy": "see_dxy",
    "dz": "see_dz",
    "pt_err": "see_ptErr",
    "eta_err": "see_etaErr",
    "last_x": "see_stateTrajGlbX",
    "last_y": "see_stateTrajGlbY",
    "last_z": "see_stateTrajGlbZ",
    "last_px": "see_stateTrajGlbPx",
    "last_py": "see_stateTrajGlbPy",
    "last_pz": "see_stateTrajGlbPz",
    "charge": "see_q",
}
_PARTICLES = {
    "pt": "sim_pt",
    "eta": "sim_eta",
    "phi": "sim_phi",
    "charge": "sim_q",
    "collision": "sim_event",
}
_VERTICES = {"vx": "simvtx_x", "vy": "simvtx_y", "vz": "simvtx_z"}
_TRUTH_INDICES = ("sim_bunchCrossing", "sim_parentVtxIdx", "simvtx_processType", "simhit_simTrkIdx")

_NO_TRUTH = "--no-truth converts an ntuple that has no simulation"


class TrackingNtuple(Conversion):
    trees = ("trackingNtuple/tree", "*")
    problems = {
        "outer_tracker_seed": "seeds were left out, since they have a hit outside the pixels",
        "short_seed": "seeds were left out, since they have fewer than three hits",
    }
    advice = {
        "ph2_detId": "hits need an ntuple of Phase-2 that was made with includeAllHits = True",
        "see_": "seeds need an ntuple that was made with includeSeeds = True",
        "sim": _NO_TRUTH,
        "pix_simHitIdx": _NO_TRUTH,
    }

    def __init__(self, algorithms: Sequence[int], *, with_truth: bool) -> None:
        self._algorithms = algorithms
        self._with_truth = with_truth
        self._has_pdg_ids = False

    def plan(self, tree: Tree) -> dict[str, Shape]:
        shapes = id_shapes(_IDS) | column_shapes("lst.hits", _HITS)
        shapes |= column_shapes("lst.seeds", _SEEDS) | {"see_algo": INTEGERS}
        shapes |= dict.fromkeys(["see_hitIdx", "see_hitType"], INTEGER_LISTS)
        if self._with_truth:
            shapes |= column_shapes("lst.particles", _PARTICLES | _VERTICES)
            shapes |= dict.fromkeys(_TRUTH_INDICES, INTEGERS)
            shapes |= dict.fromkeys(["ph2_simHitIdx", "pix_simHitIdx"], INTEGER_LISTS)
            self._has_pdg_ids = "sim_pdgId" in tree.branches
        return shapes | ({"sim_pdgId": INTEGERS} if self._has_pdg_ids else {})

    def convert(self, chunk: Chunk) -> Converted:
        hits, order = _sorted_hits(chunk)
        seeds, problems = _seeds(chunk, self._algorithms)
        products = {"lst_hits": hits, "lst_seeds": seeds}
        if self._with_truth:
            chunk.counts("ph2_detId", "ph2_simHitIdx")
            products["lst_particles"] = _particles(chunk, with_pdg_ids=self._has_pdg_ids)
            products |= _truth(chunk, "ph2_simHitIdx", "lst_hit", order)
            products |= _truth(chunk, "pix_simHitIdx", "lst_pixel_hit")
        return Converted(read_ids(chunk, _IDS), products, problems)


def _sorted_hits(chunk: Chunk) -> tuple[Table, Values]:
    """Also returns the chunk's rows in their new order."""
    counts = chunk.counts("ph2_detId")
    keys = owners_of(counts) << 32 | chunk.values("ph2_detId", "u4")
    order = np.argsort(keys, kind="stable")
    columns = read_columns(chunk, "lst.hits", _HITS, order)
    columns[NTUPLE_ROW] = places_of(counts)[order].astype("u4")
    return Table("lst.hits", counts, columns), order


def _seeds(chunk: Chunk, algorithms: Sequence[int]) -> tuple[Table, dict[str, Values]]:
    counts = chunk.counts("see_algo", "see_hitIdx", "see_hitType", "see_px")
    lengths, hits = chunk.lists("see_hitIdx")
    type_lengths, types = chunk.lists("see_hitType")
    chunk.refuse(lengths != type_lengths, counts, "see_hitIdx and see_hitType differ in length")

    is_wanted = np.isin(chunk.values("see_algo"), algorithms)
    if len(is_wanted) > 0 and not is_wanted.any():
        found = ", ".join(map(str, np.unique(chunk.values("see_algo"))))
        text = f"some events keep no seed, since their see_algo is {found}; see --seed-algos"
        warnings.warn(text, stacklevel=2)
    is_outer = is_wanted & (count_where(lengths, types != _PIXEL_HIT) > 0)
    is_short = is_wanted & ~is_outer & (lengths < 3)
    is_kept = is_wanted & ~is_outer & ~is_short
    kept_counts = count_where(counts, is_kept)

    # The first three hits and the last, which in a triplet is the third again.
    first = offsets_of(lengths)[:-1][is_kept]
    four_hits = hits[np.stack([first, first + 1, first + 2, first + lengths[is_kept] - 1], axis=1)]
    chunk.refuse((four_hits < 0).any(axis=1), kept_counts, "see_hitIdx has a negative index")

    columns = read_columns(chunk, "lst.seeds", _SEEDS, is_kept)
    columns["n_hits"] = np.minimum(lengths[is_kept], 4)
    columns["hits"] = four_hits
    columns[NTUPLE_ROW] = places_of(counts)[is_kept].astype("u4")
    problems = {
        "outer_tracker_seed": count_where(counts, is_outer),
        "short_seed": count_where(counts, is_short),
    }
    return Table("lst.seeds", kept_counts, columns), problems


def _particles(chunk: Chunk, *, with_pdg_ids: bool) -> Table:
    counts = chunk.counts("sim_pt", "sim_bunchCrossing", "sim_parentVtxIdx")
    chunk.counts("simvtx_x", "simvtx_processType")
    parents = chunk.values("sim_parentVtxIdx", "i8")
    vertices = chunk.follow("sim_parentVtxIdx", parents, counts, "simvtx_x")
    columns = read_columns(chunk, "lst.particles", _PARTICLES)
    columns |= read_columns(chunk, "lst.particles", _VERTICES, vertices)

    # The first collision of another bunch crossing is numbered 0 too, but is no hard scatter.
    is_impostor = (columns["collision"] == 0) & (chunk.values("sim_bunchCrossing") != 0)
    columns["collision"] = np.where(is_impostor, _OUT_OF_TIME_COLLISION, columns["collision"])
    processes = chunk.values("simvtx_processType")[vertices]
    columns["origin"] = np.full(len(processes), _OTHER_ORIGIN)
    for process, origin in _ORIGIN_OF_PROCESS.items():
        columns["origin"][processes == process] = origin
    if with_pdg_ids:
        chunk.counts("sim_pt", "sim_pdgId")
        columns["pdg_id"] = chunk.values("sim_pdgId", "i4")
    return Table("lst.particles", counts, columns)


def _links(chunk: Chunk, branch: str) -> tuple[Values, Values]:
    """For each link from a hit to a particle, the rows of both in the chunk."""
    counts = chunk.counts(branch)
    lengths, indices = chunk.lists(branch)
    link_counts = np.diff(offsets_of(lengths)[offsets_of(counts)])
    sim_hits = chunk.follow(branch, indices, link_counts, "simhit_simTrkIdx")
    particles = chunk.values("simhit_simTrkIdx", "i4")[sim_hits]
    is_known = particles >= 0
    known_counts = count_where(link_counts, is_known)
    rows = chunk.follow("simhit_simTrkIdx", particles[is_known], known_counts, "sim_pt")
    return owners_of(lengths)[is_known], rows


def _inverse(order: Values) -> Values:
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


def _truth(chunk: Chunk, branch: str, prefix: str, order: Values | None = None) -> dict[str, Table]:
    """A hit's label is its particle of the highest pT, and its other particles are links."""
    counts = chunk.counts(branch)
    hits, particle_rows = _links(chunk, branch)
    hits = hits if order is None else _inverse(order)[hits]
    by_pt = np.argsort(-chunk.values("sim_pt", "f4"), kind="stable")
    keys = np.sort(hits << 32 | _inverse(by_pt)[particle_rows])
    hits, particles = keys >> 32, places_of(chunk.counts("sim_pt"))[by_pt[keys & 0xFFFFFFFF]]
    is_best = np.diff(hits, prepend=-1) != 0
    is_further = ~is_best & (np.diff(keys, prepend=-1) != 0)

    labels = np.full(counts.sum(), -1, "i4")
    labels[hits[is_best]] = particles[is_best]
    shared = hits[is_further]
    link_counts = np.diff(np.searchsorted(shared, offsets_of(counts)))
    links = {"hit": places_of(counts)[shared], "particle": particles[is_further]}
    return {
        f"{prefix}_truth": Table("lst.truth_labels", counts, {"particle": labels}),
        f"{prefix}_links": Table("lst.truth_links", link_counts, links),
    }
