"""How `auto` estimates the classes' shares, and draws its line."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

from fewlabel.methods.shares import best_f1_weights, estimated_shares


def test_the_pool_corrects_shares_that_few_labels_miscounted():
    random = np.random.default_rng(0)
    chance = random.beta(0.3, 0.7, 2000)
    proba, y = np.column_stack([1 - chance, chance]), (random.random(2000) < chance).astype(int)
    samples = [random.choice(2000, 20) for _ in range(300)]
    counted = np.array([y[rows].mean() for rows in samples])
    estimated = np.array([estimated_shares(y[rows], proba[rows], proba)[1] for rows in samples])
    assert np.abs(estimated - y.mean()).mean() < 0.8 * np.abs(counted - y.mean()).mean()


@pytest.mark.parametrize("sizes", [[3, 0.3], [3, 0.6, 0.2]])
def test_no_other_weights_give_a_clearly_better_macro_f1(sizes):
    random = np.random.default_rng(0)
    proba = random.dirichlet(sizes, 20_000)
    y = (proba.cumsum(axis=1) < random.random((20_000, 1))).sum(axis=1)

    def f1(weights):
        return f1_score(y, (proba * weights).argmax(axis=1), average="macro")

    others = np.exp(random.normal(size=(100, len(sizes))))
    assert f1(best_f1_weights(proba)) > max(map(f1, others)) - 0.005
    assert f1(best_f1_weights(proba)) > f1(np.ones(len(sizes))) + 0.02
