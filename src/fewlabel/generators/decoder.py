"""A fitted TVAE as plain arrays: weights and column statistics, with no row and no pickle."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewlabel.arrays import Array


@dataclass
class Decoder:
    layers: list[Array]  # weights and biases in turn
    noise: Array  # the learned deviation of each output
    columns: list[dict[str, Any]]

    def sample(self, n_rows: int, seed: int = 0) -> pd.DataFrame:
        random = np.random.default_rng(seed)
        signal = random.standard_normal((n_rows, self.layers[0].shape[1]))
        for depth, (weights, bias) in enumerate(zip(self.layers[::2], self.layers[1::2])):
            signal = (np.maximum(signal, 0) if depth else signal) @ weights.T + bias
        rows, at = {}, 0
        for column in self.columns:
            own = signal[:, at : at + column["width"]]
            if "levels" in column:
                rows[column["name"]] = pd.Series(column["levels"]).to_numpy()[own.argmax(axis=1)]
            else:  # a number is a place within one component of its column's Gaussian mixture
                place = np.clip(random.normal(np.tanh(own[:, 0]), self.noise[at]), -1, 1)
                mode = own[:, 1:].argmax(axis=1)
                values = place * np.take(column["spreads"], mode) + np.take(column["means"], mode)
                rows[column["name"]] = values.clip(*column["range"]).round(column["digits"])
            at += column["width"]
        return pd.DataFrame(rows)

    def save(self, path: Path) -> None:
        np.savez(path, *self.layers, noise=self.noise, columns=json.dumps(self.columns))

    @classmethod
    def load(cls, path: Path | str) -> "Decoder":
        with np.load(path, allow_pickle=False) as saved:
            layers = [saved[f"arr_{i}"] for i in range(len(saved.files) - 2)]
            return cls(layers, saved["noise"], json.loads(str(saved["columns"])))
