"""Random values that lean towards the edges."""

import numpy as np

# Around every vector width, tile, lane count and block size.
SIZES = [0, 1, 31, 32, 33, 63, 64, 65, 0, 127, 128, 129, 255, 256, 257, 1023, 1024, 1025]
ODD_FLOATS = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-42, -1e-42, 3e38, -3e38]


def sprinkle(random, values, extremes, share=0.1):
    values = np.array(values)
    chosen = random.random(values.shape) < share
    values[chosen] = random.choice(np.array(extremes, values.dtype), chosen.sum())
    return values


def integers(random, size, limit, extremes=()):
    return sprinkle(random, random.integers(0, limit, size), [0, limit - 1, *extremes])
