"""Inputs for the ecal plugin."""

from .events import product
from .extremes import SIZES, integers


def random_digis(random):
    events = [
        {"id": integers(random, n, 2**32), "samples": integers(random, (n, 16), 2**16, [4095])}
        for n in SIZES
    ]
    return {"ecal_digis": product("ecal.digis", events)}
