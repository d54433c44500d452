"""Mean Teacher (Tarvainen and Valpola, 2017)."""

from typing import TYPE_CHECKING

import numpy as np

from fewlabel import params
from fewlabel.arrays import Seed
from fewlabel.methods.deep import DeepMethod, Step

if TYPE_CHECKING:
    from torch import Tensor

_RAMP_UP = 0.4  # the share of the steps over which the consistency cost grows to its full weight


class MeanTeacher(DeepMethod):
    """A network that learns to agree with the moving average of itself, on two disturbed copies of each row.

    Parameters
    ----------
    consistency : float, default=10.0
        The weight of the squared difference between the two networks' probabilities.
    corruption : float, default=0.1
        The share of a row's cells that are replaced by another row's.
    steps : int, default=800
        The batches that it trains on.
    jitter : float, default=0.15
        The deviation of the noise on every cell, in deviations of its column.
    ema_decay : float, default=0.9
        How slowly the averaged network follows the trained one.
    gpu : bool, default=False
        Train on a CUDA device.
    random_state : int, RandomState or None, default=None
        The same integer gives the same model.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    members_ : list of Member
        One member, which holds the averaged network as plain arrays.

    References
    ----------
    Tarvainen and Valpola (2017). Mean teachers are better role models.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from fewlabel import MeanTeacher
    >>> X, truth = make_blobs(100, n_features=4, centers=2, random_state=0)
    >>> y = truth.copy()
    >>> y[20:] = -1  # only the first 20 rows are labelled
    >>> MeanTeacher(random_state=0).fit(X, y).score(X[20:], truth[20:]) > 0.9
    True
    """

    def __init__(
        self,
        *,
        consistency: float = 10.0,
        corruption: float = 0.1,
        steps: int = 800,
        jitter: float = 0.15,
        ema_decay: float = 0.9,
        gpu: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.consistency = consistency
        self.corruption = corruption
        self.steps = steps
        self.jitter = jitter
        self.ema_decay = ema_decay
        self.gpu = gpu
        self.random_state = random_state

    def check_parameters(self) -> None:
        super().check_parameters()
        params.between("consistency", self.consistency, 0, np.inf)

    def _unlabelled_loss(self, step: Step) -> Tensor:
        by_student = step.student(step.noise(step.rows)).softmax(dim=1)
        by_teacher = step.teacher(step.noise(step.rows)).softmax(dim=1)
        ramp = np.exp(-5 * (1 - min(step.progress / _RAMP_UP, 1)) ** 2)
        return self.consistency * ramp * ((by_student - by_teacher) ** 2).mean()
