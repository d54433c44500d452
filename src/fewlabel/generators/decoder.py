"""A fitted TVAE as plain arrays: weights and column statistics, with no row and no pickle."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from fewlabel.arrays import Array


@dataclass
class Decoder:
    """The part of a fitted `fewlabel.TVAE` that samples, in NumPy alone.

    Get one as `TVAE.decoder_`, or from a stored file with `load`.

    Parameters
    ----------
    layers : list of ndarray
        Each layer's weights and then its biases, in turn.
    noise : ndarray
        The learned standard deviation of each output.
    columns : list of dict
        For each column, its "name" and its "width" in outputs. A category has its "levels". A number has the
        "means" and "spreads" of its mixture's components, its "range" and its "digits".

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.generators.decoder import Decoder
    >>> weights, biases = np.zeros((2, 1)), np.array([0.0, 1.0])  # the second output always wins
    >>> support = {"name": "support", "width": 2, "levels": ["none", "tutor"]}
    >>> Decoder([weights, biases], np.zeros(2), [support]).sample(2)
      support
    0   tutor
    1   tutor
    """

    layers: list[Array]
    noise: Array
    columns: list[dict[str, Any]]

    def sample(self, n_rows: int, seed: int = 0) -> pd.DataFrame:
        """Make `n_rows` synthetic rows. The same seed gives the same rows."""
        random = np.random.default_rng(seed)
        latent = random.standard_normal((n_rows, self.layers[0].shape[1]))
        outputs = self._forward(latent)
        rows, start = {}, 0
        for column in self.columns:
            own = outputs[:, start : start + column["width"]]
            if "levels" in column:
                levels = pd.Series(column["levels"]).to_numpy()
                rows[column["name"]] = levels[own.argmax(axis=1)]
            else:  # a number is a place within one component of its column's Gaussian mixture
                place = random.normal(np.tanh(own[:, 0]), self.noise[start]).clip(-1, 1)
                component = own[:, 1:].argmax(axis=1)
                values = place * np.take(column["spreads"], component) + np.take(column["means"], component)
                rows[column["name"]] = values.clip(*column["range"]).round(column["digits"])
            start += column["width"]
        return pd.DataFrame(rows)

    def _forward(self, signal: Array) -> Array:
        """Run the network: linear layers with a ReLU between each two."""
        for depth, (weights, bias) in enumerate(zip(self.layers[::2], self.layers[1::2])):
            if depth > 0:
                signal = np.maximum(signal, 0)
            signal = signal @ weights.T + bias
        return signal

    def save(self, path: Path | str | BinaryIO) -> None:
        """Write the decoder to an .npz file."""
        np.savez(path, *self.layers, noise=self.noise, columns=json.dumps(self.columns))

    @classmethod
    def load(cls, path: Path | str) -> Decoder:
        """Read a file that `save` wrote. Nothing in it is unpickled."""
        with np.load(path, allow_pickle=False) as saved:
            n_layers = len(saved.files) - 2  # all but `noise` and `columns`
            layers = [saved[f"arr_{i}"] for i in range(n_layers)]
            return cls(layers, saved["noise"], json.loads(str(saved["columns"])))
