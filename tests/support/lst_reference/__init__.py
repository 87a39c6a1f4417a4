"""A twin of the stages of Line Segment Tracking, in double precision and by brute force.

It follows TrackLooper of May 2024 with no network and no caps, and shares nothing with the plugin.
A stage tests every combination that the links and maps allow, all at once as arrays. A transverse
position or momentum is a complex number. Units are cm, GeV and rad.

Each kind of piece has two functions: one describes given rows, whoever has built them, and one
builds the rows from the pieces of the stage before.
"""

from .candidates import candidates, cross_clean_pls, cross_clean_pt3, cross_clean_t5
from .common import Rows, Tracker
from .doublets import build_ls, build_md, describe_md
from .quintuplets import build_t5, describe_t5
from .seeded import build_pls, build_pt3, build_pt5, describe_pls
from .triplets import build_t3, describe_t3

__all__ = [
    "Rows", "Tracker", "build_ls", "build_md", "build_pls", "build_pt3", "build_pt5", "build_t3",
    "build_t5", "candidates", "cross_clean_pls", "cross_clean_pt3", "cross_clean_t5", "describe_md",
    "describe_pls", "describe_t3", "describe_t5",
]  # fmt: skip
