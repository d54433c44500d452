"""Names for the types that every layer uses."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Seed = int | np.random.RandomState | None  # what `random_state` takes
