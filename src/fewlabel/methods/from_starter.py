"""What `auto` is for a course: the starter, moved as far as the course's own outcomes can justify."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from fewlabel.arrays import Array, Seed
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.blend import Linear
from fewlabel.methods.member import Member
from fewlabel.methods.shares import share_weights
from fewlabel.methods.task import Task

# What is believed before any outcome is seen, in log-odds for one deviation of a column. Chosen on OULAD's 2013.
_STARTER_SLOPE, _STARTER_DOUBT = 1.2, 0.25
_OTHER_DOUBT = 0.025
_LEVEL_DOUBT = 2.0


class FromStarter(SelfLabelled):
    """A logistic regression whose prior is the starter, which must be the first of the standardised columns.

    `positive` is the class that the starter's risk stands for. A student's `rows_a_student` weeks count as one outcome.
    """

    def __init__(self, *, positive: int = 1, rows_a_student: float = 1.0, random_state: Seed = None) -> None:
        self.positive = positive
        self.rows_a_student = rows_a_student
        self.random_state = random_state

    def _learn(self, task: Task) -> list[Member]:
        rows, labels = task.labelled
        X = np.column_stack([task.X[rows], np.ones(len(rows))])
        prior = np.zeros((task.n_classes, X.shape[1]))
        prior[task.own_code[list(task.classes).index(self.positive)], 0] = _STARTER_SLOPE
        doubt = np.array([_STARTER_DOUBT, *[_OTHER_DOUBT] * (X.shape[1] - 2), _LEVEL_DOUBT])
        truth = np.eye(task.n_classes)[:, labels]  # a line for each class, since sums across short lines are slow

        def loss(flat: Array) -> tuple[float, Array]:
            """`flat` is each term's distance from its prior, in units of the doubt."""
            steps = flat.reshape(prior.shape)
            log_proba = log_softmax((prior + steps * doubt) @ X.T, axis=0)
            misfit = -(truth * log_proba).sum() / self.rows_a_student
            slope = (np.exp(log_proba) - truth) @ X * doubt / self.rows_a_student
            return misfit + (steps**2).sum() / 2, (slope + steps).ravel()

        model = Linear()
        model.terms_ = (
            prior + minimize(loss, np.zeros(prior.size), jac=True, method="L-BFGS-B").x.reshape(prior.shape) * doubt
        )
        # As in `auto`, each class is named about as often as it occurs.
        self.decision_weights_ = share_weights(model.predict_proba(task.X[~task.synthetic]), task.shares)[task.own_code]
        return [Member(model, np.arange(task.n_classes), task.n_classes)]
