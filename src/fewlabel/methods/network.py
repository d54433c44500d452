"""A fitted neural network, as plain arrays. It predicts without torch."""

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator

from fewlabel.arrays import Array
from fewlabel.methods.blend import Shaper


class Network(BaseEstimator):
    """Layers with ReLUs between them. Each of `weights` has a line for each input, and a last line of biases."""

    def __init__(self, shaper: Shaper, weights: list[Array]) -> None:
        self.shaper = shaper
        self.weights = weights

    def predict_proba(self, X: Array) -> Array:
        values = self.shaper.transform(X)
        for number, layer in enumerate(self.weights):
            values = (np.maximum(values, 0) if number else values) @ layer[:-1] + layer[-1]
        return softmax(values, axis=1)
