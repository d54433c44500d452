"""The whole recipe as one estimator: encoding, synthetic rows, a method, and the decision."""

import copy
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from fewlabel import params
from fewlabel.arrays import Array
from fewlabel.data.encoding import Encoder
from fewlabel.data.splits import LabelledKFold
from fewlabel.errors import UserError, unknown
from fewlabel.labels import UNLABELLED, encode_labels
from fewlabel.methods.auto import AutoSSL
from fewlabel.methods.base import ScoresLabelledRows
from fewlabel.methods.views import view_positions

_CHUNK_CELLS = 4_000_000  # encoded at a time when predicting


class Assessment(NamedTuple):
    proba: Array
    predicted: Array  # places in `classes_`
    margin: Array  # log-odds of the positive class, over the row's threshold
    priority: Array  # what rows are ranked by: the margin under group thresholds, else the positive score


class FewLabelClassifier(ScoresLabelledRows, BaseEstimator):
    """A method (by default `AutoSSL`) on a raw table, whose text columns are categories.

    generator: its rows join the unlabelled pool.
    fairness: a `GroupThresholds`. `fit` and `predict` then need `sensitive`.
    positive: the class that `fairness`, `prevalence` and the margin are about; by default the last.
    prevalence: the true share of that class, where the known outcomes are not a random sample.
    random_state: if given, it replaces the method's and the generator's.
    """

    __metadata_request__fit = {"sensitive": True}  # noqa: RUF012

    def __init__(
        self,
        method: Any = None,
        generator: Any = None,
        fairness: Any = None,
        *,
        positive: Any = None,
        prevalence: float | None = None,
        flag_missing: bool = False,
        random_state: Any = None,
    ) -> None:
        self.method = method
        self.generator = generator
        self.fairness = fairness
        self.positive = positive
        self.prevalence = prevalence
        self.flag_missing = flag_missing
        self.random_state = random_state

    def _seeded(self, estimator: Any) -> Any:
        estimator = clone(estimator)
        if self.random_state is not None:
            settings = estimator.get_params()
            names = (
                ["random_state"] if "random_state" in settings else [n for n in settings if n.endswith("random_state")]
            )
            estimator.set_params(**dict.fromkeys(names, self.random_state))
        return estimator

    def draw_synthetic(self, X: pd.DataFrame, y: Any) -> pd.DataFrame:
        """Fit `generator_` and return its rows. They depend on no method, so several fits can share them."""
        self.generator_ = self._seeded(self.generator)
        return self.generator_.draw(X, y)

    def fit(self, X: Any, y: Any, sensitive: Any = None, synthetic_rows: pd.DataFrame | None = None) -> Self:
        X = self._frame(X, reset=True)
        self.classes_, codes = encode_labels(y)
        check_consistent_length(X, codes, sensitive)
        if self.positive is not None and self.positive not in list(self.classes_):
            raise unknown("positive class", self.positive, self.classes_)
        if self.prevalence is not None:
            params.between("prevalence", self.prevalence, 0.001, 0.999)
        self.positive_ = len(self.classes_) - 1 if self.positive is None else list(self.classes_).index(self.positive)
        self.encoder_ = Encoder(self.flag_missing).fit(X)
        real = self.encoder_.transform(X)
        self.typical_ = real.mean(axis=0)
        method = self._with_encoded_views(self._seeded(AutoSSL() if self.method is None else self.method), X)
        if synthetic_rows is None and self.generator is not None and getattr(method, "takes_synthetic_rows", True):
            synthetic_rows = self.draw_synthetic(X, y)
        extra = real[:0] if synthetic_rows is None else self.encoder_.transform(synthetic_rows[X.columns])
        pool = np.vstack([real, extra]) if len(extra) else real
        marked = {"synthetic": np.arange(len(pool)) >= len(real)} if has_fit_parameter(method, "synthetic") else {}
        self.method_ = method.fit(pool, np.append(codes, np.full(len(extra), UNLABELLED)), **marked)
        self.shift_, self.threshold_ = 0.0, 0.0
        self.fairness_: Any = None
        self.referee_: Any = None  # calibrated scores for group thresholds, where the method has none
        if self.prevalence is not None or self.fairness is not None:
            self._fit_decision(real, codes, sensitive)
        return self

    def _with_encoded_views(self, method: Any, X: pd.DataFrame) -> Any:
        """Views name the table's columns, and a category has become several."""
        if (views := getattr(method, "views", None)) is None:
            return method
        positions = view_positions(views, X.columns, X.shape[1])
        encoded = [np.flatnonzero(np.isin(self.encoder_.source_, view)).tolist() for view in positions]
        return method.set_params(views=encoded)

    def _fit_decision(self, real: Array, codes: Array, sensitive: Any) -> None:
        proba = unseen_proba(self.method_, real, codes)
        judged = ~np.isnan(proba[:, 0])
        if self.prevalence is not None:
            # Known outcomes count as they are; the other rows make up the rest of the expected share.
            hidden = codes[judged] == UNLABELLED
            expected = self.prevalence * len(codes) - (codes == self.positive_).sum()
            use_all = hidden.mean() < 0.5
            share = self.prevalence if use_all else float(np.clip(expected / hidden.sum(), 0.001, 0.999))
            sample = proba[judged][hidden | use_all]
            odds = _log_odds(sample[:, self.positive_])
            self.shift_ = brentq(lambda shift: expit(odds + shift).mean() - share, -50, 50)
            self.threshold_ = float(np.quantile(self._margin(sample)[0], 1 - share))
        if self.fairness is not None:
            groups = _groups(sensitive, len(codes))
            calibrated = proba
            if not isinstance(self.method_, AutoSSL):
                self.referee_ = self._seeded(AutoSSL()).fit(real, codes)
                calibrated = unseen_proba(self.referee_, real, codes)
            chance = self._shifted(calibrated[judged])[:, self.positive_]
            chance = np.where(codes[judged] == UNLABELLED, chance, codes[judged] == self.positive_)
            margin = self._margin(proba[judged])[0] - self.threshold_
            margin += 0 if self.referee_ is None else self._nudge(calibrated[judged])
            self.fairness_ = clone(self.fairness).fit(margin, chance, sensitive=groups[judged])

    def _nudge(self, calibrated: Array) -> Array:
        """Too small to reorder rows, but a threshold can then part those that a tree scores alike."""
        return 1e-4 * _log_odds(calibrated[:, self.positive_])

    def _shifted(self, proba: Array) -> Array:
        if not self.shift_:
            return proba
        positive = expit(_log_odds(proba[:, self.positive_]) + self.shift_)
        others = np.delete(proba, self.positive_, axis=1) + 1e-12
        return np.insert(others * ((1 - positive) / others.sum(axis=1))[:, None], self.positive_, positive, axis=1)

    def _margin(self, proba: Array) -> tuple[Array, Array]:
        """By how much the method prefers the positive class to the best other one, and which that is."""
        votes = proba * getattr(self.method_, "decision_weights_", 1.0)
        positive = votes[:, self.positive_].copy()
        votes[:, self.positive_] = -1
        return np.log(positive + 1e-6) - np.log(votes.max(axis=1) + 1e-6), votes.argmax(axis=1)

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        X = X if isinstance(X, pd.DataFrame) else pd.DataFrame(np.asarray(X)).infer_objects()
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _proba_of(self, model: Any, X: Any) -> Array:
        X, step = self._frame(X, reset=False), max(1, _CHUNK_CELLS // len(self.typical_))
        chunks = (self.encoder_.transform(X.iloc[at : at + step]) for at in range(0, max(len(X), 1), step))
        return np.vstack([model.predict_proba(chunk) for chunk in chunks])

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        return self._shifted(self._proba_of(self.method_, X))

    def assess(self, X: Any, sensitive: Any = None) -> Assessment:
        check_is_fitted(self)
        raw = self._proba_of(self.method_, X)
        margin, runner_up = self._margin(raw)
        margin, proba = margin - self.threshold_, self._shifted(raw)
        if self.referee_ is not None:
            margin += self._nudge(self._proba_of(self.referee_, X))
        if self.fairness_ is not None:
            margin = margin - self.fairness_.thresholds(_groups(sensitive, len(raw)))
        priority = proba[:, self.positive_] if self.fairness_ is None else margin
        return Assessment(proba, np.where(margin > 0, self.positive_, runner_up), margin, priority)

    def predict(self, X: Any, sensitive: Any = None) -> Array:
        predicted = self.assess(X, sensitive).predicted
        return self.classes_[predicted]

    def without_rows(self) -> Self:
        """A copy for saving: no generator, and no record of which row got which label."""
        bare = copy.copy(self)
        bare.generator, bare.method_, bare.referee_ = None, copy.copy(self.method_), copy.copy(self.referee_)
        bare.__dict__.pop("generator_", None)
        for method in (bare.method_, bare.referee_):
            getattr(method, "__dict__", {}).pop("rounds_", None)
        return bare


def unseen_proba(method: Any, X: Array, codes: Array) -> Array:
    """Probabilities for rows whose labels the method has not seen, and NaN for the others.

    These are the unlabelled rows. Where they are the minority, three refits score the labelled rows too.
    """
    known = codes != UNLABELLED
    proba = np.full((len(X), codes.max() + 1), np.nan)
    if not known.all():
        proba[~known] = method.predict_proba(X[~known])
    if known.mean() > 0.5:
        if np.bincount(codes[known]).min() < 3:
            proba[known] = method.predict_proba(X[known])
            return proba
        for train, test in LabelledKFold(3).split(X, codes):
            proba[test] = clone(method).fit(X[train], codes[train]).predict_proba(X[test])
    return proba


def _log_odds(p: Array) -> Array:
    return np.log(p + 1e-3) - np.log(1 - p + 1e-3)  # finite for a tree's 0 and 1, so that they can shift


def _groups(sensitive: Any, n_rows: int) -> Array:
    if sensitive is None or len(sensitive) != n_rows:
        raise UserError("Group thresholds need each row's group: pass sensitive=, one value a row.")
    return np.asarray(sensitive, dtype=object)
