"""Mean Teacher and FixMatch, beyond the contract that every method meets."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from helpers import ROLES, course
from sklearn.datasets import make_moons

from fewlabel import FixMatch, MeanTeacher, api
from fewlabel.methods.deep import Noise

both = pytest.mark.parametrize("kind", [MeanTeacher, FixMatch])


@both
def test_the_pool_helps_on_two_moons(kind):
    gains = []
    for seed in range(10, 16):
        X, truth = make_moons(1000, noise=0.08, random_state=seed)
        y = np.full(1000, -1)
        for label in (0, 1):
            y[np.flatnonzero(truth == label)[:4]] = label
        method = kind(random_state=seed)
        gains.append(method.fit(X, y).score(X, truth) - method.fit_without_pool(X, y).score(X, truth))
    assert np.mean(gains) > 0.01


def test_a_replaced_cell_comes_from_its_own_column():
    rows = torch.arange(2000.0).reshape(200, 10)
    disturbed = Noise(rows, 0.3, 0, np.random.default_rng(0))(rows)
    assert (disturbed % 10 == rows % 10).all()
    assert (disturbed != rows).float().mean() == pytest.approx(0.3, abs=0.04)


@both
def test_a_stored_model_takes_synthetic_rows_and_predicts_without_torch(kind):
    state = torch.get_rng_state()
    runs = api.train(course(), **ROLES, method=kind(steps=100), generator="resample", folds=2)
    assert torch.equal(torch.get_rng_state(), state)
    course(seed=1).to_csv("term.csv", index=False)
    best = api.predict(api.register(runs, name="deep"), "term.csv")["StudentID"][0]
    script = (
        "import sys; from fewlabel import api; ranked = api.predict('models:/deep/1', 'term.csv'); "
        f"assert ranked['StudentID'][0] == '{best}' and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@both
def test_a_gpu_is_used_when_asked(kind):
    X, y = make_moons(200, noise=0.1, random_state=0)
    method = kind(gpu=True, random_state=0)
    if torch.cuda.is_available():
        assert method.fit(X, y).score(X, y) > 0.9
        assert torch.cuda.max_memory_allocated() > 0
    else:
        with pytest.raises(ValueError, match="no CUDA device"):
            method.fit(X, y)
