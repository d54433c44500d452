"""FixMatch (Sohn and others, 2020)."""

from typing import TYPE_CHECKING

from fewlabel import params
from fewlabel.arrays import Seed
from fewlabel.methods.deep import DeepMethod, Step

if TYPE_CHECKING:
    from torch import Tensor


class FixMatch(DeepMethod):
    """A network that learns to give a strongly disturbed row the class that it is sure of in a weakly disturbed one.

    Parameters
    ----------
    threshold : float, default=0.95
        The least probability for a pseudo-label.
    unlabelled_weight : float, default=1.0
        The weight of the loss on the unlabelled rows.
    corruption : float, default=0.1
        The share of a row's cells that the strong disturbance replaces by another row's.
    steps : int, default=800
        The batches that it trains on.
    jitter : float, default=0.25
        The deviation of the noise on every cell, in deviations of its column.
        The weak disturbance has a quarter of this and of `corruption`.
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
    Sohn and others (2020). FixMatch: simplifying semi-supervised learning with consistency and confidence.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from fewlabel import FixMatch
    >>> X, truth = make_blobs(100, n_features=4, centers=2, random_state=0)
    >>> y = truth.copy()
    >>> y[20:] = -1  # only the first 20 rows are labelled
    >>> FixMatch(random_state=0).fit(X, y).score(X[20:], truth[20:]) > 0.9
    True
    """

    weak = 0.25

    def __init__(
        self,
        *,
        threshold: float = 0.95,
        unlabelled_weight: float = 1.0,
        corruption: float = 0.1,
        steps: int = 800,
        jitter: float = 0.25,
        ema_decay: float = 0.9,
        gpu: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.threshold = threshold
        self.unlabelled_weight = unlabelled_weight
        self.corruption = corruption
        self.steps = steps
        self.jitter = jitter
        self.ema_decay = ema_decay
        self.gpu = gpu
        self.random_state = random_state

    def check_parameters(self) -> None:
        super().check_parameters()
        params.between("unlabelled_weight", self.unlabelled_weight, 0, 1000)

    def _unlabelled_loss(self, step: Step) -> Tensor:
        confidence, guesses = step.student(step.noise(step.rows, self.weak)).detach().softmax(dim=1).max(dim=1)
        log_proba = step.student(step.noise(step.rows)).log_softmax(dim=1)
        losses = -log_proba.gather(1, guesses[:, None])[:, 0]
        return self.unlabelled_weight * (losses * (confidence >= self.threshold)).mean()
