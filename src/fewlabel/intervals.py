"""How sure a counted share is."""

from statistics import NormalDist

import numpy as np

from fewlabel.arrays import Array


def wilson(count: Array | float, total: Array | int, confidence: float = 0.95) -> tuple[Array, Array]:
    """The interval for `count / total`. Unlike the normal one, it keeps a width at a share of 0 or 1."""
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    centre = (count + z**2 / 2) / (total + z**2)
    spread = np.maximum(count * (total - count), 0) / total
    half_width = z * np.sqrt(spread + z**2 / 4) / (total + z**2)
    return np.maximum(centre - half_width, 0), np.minimum(centre + half_width, 1)
