"""Cross-cleaning, which says which rows are lost, and the track candidates."""

import numpy as np

from .common import Rows

PT5, PT3, T5, PLS = 7, 5, 4, 8
NO_HIT = 0xFFFFFFFF


def is_near(rows, others, squared_distance):
    dphi = (rows.phi[:, None] - others.phi + np.pi) % (2 * np.pi) - np.pi
    return ((rows.eta[:, None] - others.eta) ** 2 + dphi**2 < squared_distance).any(axis=1)


def cross_clean_pt3(pls_of_pt3, pls_of_all_pt5, squared_distance=1e-5):
    return is_near(pls_of_pt3, pls_of_all_pt5, squared_distance)


def cross_clean_t5(t5, t5_of_all_pt5, t3_of_all_pt3):
    return is_near(t5, t5_of_all_pt5, 1e-3) | is_near(t5, t3_of_all_pt3, 1e-3)


def cross_clean_pls(pls, t5_candidates, pls_of_candidates):
    shares_a_hit = np.isin(pls.hits, pls_of_candidates.hits).any(axis=1)
    return shares_a_hit | is_near(pls, t5_candidates, 1e-3) | is_near(pls, pls_of_candidates, 1e-6)


def padded(hits, width):
    return np.pad(hits.astype(int), [(0, 0), (0, width - hits.shape[1])], constant_values=NO_HIT)


def with_seed(kind, pls, hits, pt):
    is_real = np.arange(4) < 3 + pls.is_quad[:, None]
    return Rows(
        type=np.full(len(pt), kind),
        seed=pls.seed,
        hits=padded(hits, 10),
        pixel_hits=np.where(is_real, pls.pixel_hits, NO_HIT),
        pt=pt,
        eta=pls.eta,
        phi=pls.phi,
        charge=pls.charge,
    )


def without_seed(t5, hits):
    return Rows(
        type=np.full(len(hits), T5),
        seed=np.full(len(hits), -1),
        hits=padded(hits, 10),
        pixel_hits=np.full((len(hits), 4), NO_HIT),
        pt=t5.pt,
        eta=t5.last_eta,
        phi=t5.first_phi,
        charge=t5.charge,
    )


def candidates(md, pt5, pt3, t5, pls):
    """Of the survivors of each kind. `pt5` and `pt3` are pairs: their pLS, and their pieces."""

    def hits_of(pieces):
        return md.hits[pieces.md].reshape(-1, 2 * pieces.md.shape[1])

    kinds = [
        with_seed(kind, seeds, hits_of(pieces), (seeds.pt + pieces.pt) / 2)
        for kind, (seeds, pieces) in [(PT5, pt5), (PT3, pt3)]
    ]
    kinds += [without_seed(t5, hits_of(t5)), with_seed(PLS, pls, pls.hits[:, :0], pls.pt)]
    tc = Rows(**{name: np.concatenate([vars(k)[name] for k in kinds]) for name in vars(kinds[0])})
    return tc.plus(
        n_hits=(tc.hits != NO_HIT).sum(axis=1), n_pixel_hits=(tc.pixel_hits != NO_HIT).sum(axis=1)
    )
