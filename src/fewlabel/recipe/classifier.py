"""The whole recipe as one estimator: encoding, synthetic rows, a method, and the decision."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from fewlabel import params
from fewlabel.arrays import Array, Seed
from fewlabel.data.encoding import Encoder
from fewlabel.errors import UserError, unknown
from fewlabel.labels import UNLABELLED, encode_labels, labelled_accuracy
from fewlabel.methods.auto import AutoSSL
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.views import view_positions
from fewlabel.recipe.decision import Decision, unseen_proba
from fewlabel.recipe.thresholds import Groups, GroupThresholds

type Rows = pd.DataFrame | ArrayLike
_CHUNK_CELLS = 4_000_000  # encoded at a time when predicting, which bounds the memory


class Assessment(NamedTuple):
    proba: Array
    predicted: Array  # places in `classes_`
    margin: Array  # log-odds of the positive class, over the row's threshold
    priority: Array  # what rows are ranked by: the margin under group thresholds, else the positive score


class FewLabelClassifier(ClassifierMixin, BaseEstimator):
    """A method on a raw table: it imputes, encodes and scales, adds synthetic rows, and decides.

    `X` is a pandas or Polars frame, or an array. Its text columns are categories, and it may have blanks.

    Parameters
    ----------
    method : classifier or None, default=None
        Any classifier that takes -1 as unlabelled. None means `AutoSSL()`.
    generator : Generator or None, default=None
        Its rows join the unlabelled pool.
    fairness : GroupThresholds or None, default=None
        Gives each group its own threshold. The groups come from `sensitive` or from `group_columns`.
    positive : class or None, default=None
        The class that `fairness` and `prevalence` are about. None means the last in sorted order.
    prevalence : float or None, default=None
        The true share of that class, where the known outcomes are not a random sample.
    group_columns : list or None, default=None
        Columns of `X` that hold each row's group, and are not features.
    flag_missing : bool, default=False
        Marks a column's blanks in a column of their own.
    random_state : int, RandomState or None, default=None
        If given, it replaces the method's and the generator's.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    method_ : classifier
        The fitted method. It works on encoded rows.
    fairness_ : GroupThresholds or None
        The fitted thresholds.

    Examples
    --------
    >>> from fewlabel import FewLabelClassifier
    >>> from fewlabel.data.simulation import simulate
    >>> X = simulate("student")
    >>> truth = X.pop("dropout")
    >>> model = FewLabelClassifier(random_state=0).fit(X, truth.where(X.index < 60))
    >>> model.score(X[60:], truth[60:]) > 0.7
    True
    """

    # Under metadata routing, cross-validation hands over `sensitive` without being asked.
    __metadata_request__fit = {"sensitive": True}  # noqa: RUF012
    __metadata_request__predict = {"sensitive": True}  # noqa: RUF012
    __metadata_request__score = {"sensitive": True}  # noqa: RUF012

    def __init__(
        self,
        method: BaseEstimator | None = None,
        generator: BaseEstimator | None = None,
        fairness: GroupThresholds | None = None,
        *,
        positive: object = None,
        prevalence: float | None = None,
        group_columns: list[str] | None = None,
        flag_missing: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.method = method
        self.generator = generator
        self.fairness = fairness
        self.positive = positive
        self.prevalence = prevalence
        self.group_columns = group_columns
        self.flag_missing = flag_missing
        self.random_state = random_state

    def fit(
        self, X: Rows, y: ArrayLike, sensitive: Groups | None = None, synthetic_rows: pd.DataFrame | None = None
    ) -> Self:
        """Fit on a table in which -1, None or NaN in `y` marks an unlabelled row.

        `sensitive` has each row's group, in one or more columns. If those are columns of `X`, by name and
        by value, `predict` finds them there too. `synthetic_rows` stand in for the generator's.
        """
        table = self._frame(X, reset=True)
        self.classes_, codes = encode_labels(y)
        check_consistent_length(table, codes, sensitive)
        self.group_columns_ = self._named_groups(table) or _columns_that_equal(sensitive, table)
        features = self._features(table)
        self.encoder_ = Encoder(self.flag_missing).fit(features)
        real = self.encoder_.transform(features)
        if not np.isfinite(real).all():
            raise UserError("X holds infinity, or a number too large to scale. Use NaN for no value.")
        self.typical_ = real.mean(axis=0)
        positive = self._place_of_positive()

        method = self._with_encoded_views(seeded(self._method(), self.random_state), features)
        if synthetic_rows is None and self.generator is not None and getattr(method, "takes_synthetic_rows", True):
            self.generator_ = seeded(self.generator, self.random_state)
            synthetic_rows = self.generator_.draw(features, y)
        pool = real
        if synthetic_rows is not None and len(synthetic_rows):
            pool = np.vstack([real, self.encoder_.transform(synthetic_rows[features.columns])])
        marks = {"synthetic": np.arange(len(pool)) >= len(real)} if has_fit_parameter(method, "synthetic") else {}
        self.method_ = self._fitted(method, pool, np.append(codes, np.full(len(pool) - len(real), UNLABELLED)), **marks)
        if UNLABELLED in getattr(self.method_, "classes_", ()):
            name = type(self.method_).__name__
            raise UserError(
                f"{name} takes unlabelled rows for a class. Make it a method's classifier, as in Supervised({name}())."
            )

        self.decision_ = Decision(positive, getattr(self.method_, "decision_weights_", np.ones(len(self.classes_))))
        self.fairness_: GroupThresholds | None = None
        self.calibrator_: BaseEstimator | None = None  # scores for group thresholds, if the method's are not calibrated
        if self.prevalence is not None or self.fairness is not None:
            # A prevalence is of all rows. The unlabelled ones alone may have lost most of their positives.
            proba = unseen_proba(self.method_, real, codes, self._fitted, every_row=self.prevalence is not None)
            if self.prevalence is not None:
                self.decision_ = self.decision_.with_prevalence(self.prevalence, proba)
            if self.fairness is not None:
                self._fit_thresholds(real, codes, proba, self._groups(table, sensitive))
        return self

    def _fitted(self, method: BaseEstimator, X: Array, codes: Array, **marks: Array) -> BaseEstimator:
        return method.fit(X, codes, **marks)

    def _method(self) -> BaseEstimator:
        return AutoSSL() if self.method is None else self.method

    def _place_of_positive(self) -> int:
        if self.prevalence is not None:
            params.between("prevalence", self.prevalence, 0.001, 0.999)
        classes = self.classes_.tolist()
        if self.positive is None:
            return len(classes) - 1
        if self.positive not in classes:
            raise unknown("positive class", self.positive, classes)
        return classes.index(self.positive)

    def _with_encoded_views(self, method: BaseEstimator, features: pd.DataFrame) -> BaseEstimator:
        """Views name the table's columns, and a category has become several."""
        views = getattr(method, "views", None)
        if views is None:
            return method
        positions = view_positions(views, features.columns, features.shape[1])
        encoded = [np.flatnonzero(np.isin(self.encoder_.source_, view)).tolist() for view in positions]
        return method.set_params(views=encoded)

    def _fit_thresholds(self, real: Array, codes: Array, proba: Array, groups: pd.DataFrame | Array) -> None:
        scored, decision = ~np.isnan(proba[:, 0]), self.decision_
        calibrated, margin = proba[scored], decision.margin(proba[scored])[0]
        if not isinstance(self.method_, AutoSSL):
            self.calibrator_ = seeded(AutoSSL(), self.random_state).fit(real, codes)
            calibrated = unseen_proba(self.calibrator_, real, codes, AutoSSL.fit, every_row=bool(scored.all()))[scored]
            margin += decision.tie_break(calibrated)
        # The chance that a row is positive: its label if that is known, else its calibrated score.
        estimated = decision.shifted(calibrated)[:, decision.positive]
        chance = np.where(codes[scored] == UNLABELLED, estimated, codes[scored] == decision.positive)
        self.fairness_ = clone(self.fairness).fit(margin, chance, sensitive=groups[scored])

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        if hasattr(X, "to_pandas"):  # Polars, or an Arrow table
            X = X.to_pandas()
        if not isinstance(X, pd.DataFrame):
            kind = object if isinstance(X, list | tuple) else None  # or one text would turn all numbers into text
            X = pd.DataFrame(check_array(X, dtype=kind, ensure_all_finite=False, estimator=self)).infer_objects()
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _named_groups(self, table: pd.DataFrame) -> list[str]:
        names = [self.group_columns] if isinstance(self.group_columns, str) else list(self.group_columns or [])
        for name in names:
            if name not in table:
                raise unknown("column in group_columns", name, table.columns)
        return names

    def _features(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.drop(columns=self.group_columns) if self.group_columns else table

    def _groups(self, table: pd.DataFrame, sensitive: Any) -> pd.DataFrame | Array:
        if sensitive is None and self.group_columns_:
            sensitive = table[self.group_columns_]
        if sensitive is None or len(sensitive) != len(table):
            raise UserError("Group thresholds need each row's group: pass sensitive=, or set group_columns.")
        if not hasattr(sensitive, "columns"):
            return np.asarray(sensitive, dtype=object)
        return sensitive.to_pandas() if hasattr(sensitive, "to_pandas") else sensitive

    def _proba_of(self, model: BaseEstimator, table: pd.DataFrame) -> Array:
        features, step = self._features(table), max(1, _CHUNK_CELLS // len(self.typical_))
        chunks = (features.iloc[start : start + step] for start in range(0, max(len(table), 1), step))
        return np.vstack([model.predict_proba(self.encoder_.transform(chunk)) for chunk in chunks])

    def predict_proba(self, X: Rows) -> Array:
        """Each row's score for each of `classes_`. Group thresholds do not change it."""
        check_is_fitted(self)
        return self.decision_.shifted(self._proba_of(self.method_, self._frame(X, reset=False)))

    def assess(self, X: Rows, sensitive: Groups | None = None) -> Assessment:
        """Each row's scores, predicted class, margin over its threshold, and priority in a list."""
        check_is_fitted(self)
        table, decision = self._frame(X, reset=False), self.decision_
        raw = self._proba_of(self.method_, table)
        proba = decision.shifted(raw)
        margin, runner_up = decision.margin(raw)
        if self.calibrator_ is not None:
            margin += decision.tie_break(self._proba_of(self.calibrator_, table))
        priority = proba[:, decision.positive]
        if self.fairness_ is not None:
            priority = margin = margin - self.fairness_.thresholds(self._groups(table, sensitive))
        return Assessment(proba, np.where(margin > 0, decision.positive, runner_up), margin, priority)

    def predict(self, X: Rows, sensitive: Groups | None = None) -> Array:
        """Each row's class."""
        predicted = self.assess(X, sensitive).predicted
        return self.classes_[predicted]

    def score(self, X: Rows, y: ArrayLike, sample_weight: Any = None, sensitive: Groups | None = None) -> float:
        """Accuracy on the labelled rows."""
        return labelled_accuracy(y, self.predict(X, sensitive), sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags


class WithoutPool(FewLabelClassifier):
    """A recipe's true control. Its method never sees an unlabelled row; the encoding and the decision stay the same."""

    def _fitted(self, method: BaseEstimator, X: Array, codes: Array, **marks: Array) -> BaseEstimator:
        if type(method).fit is SelfLabelled.fit:
            return method.fit_without_pool(X, codes, **marks)
        known = codes != UNLABELLED
        return method.fit(X[known], codes[known], **{name: mark[known] for name, mark in marks.items()})


def seeded(estimator: BaseEstimator, seed: Seed) -> BaseEstimator:
    """An unfitted copy that follows `seed`. One with no seed of its own, such as a pipeline, has its parts seeded."""
    estimator = clone(estimator)
    if seed is None:
        return estimator
    settings = estimator.get_params()
    if "random_state" in settings:
        return estimator.set_params(random_state=seed)
    return estimator.set_params(**{name: seed for name in settings if name.endswith("random_state")})


def _columns_that_equal(sensitive: Any, table: pd.DataFrame) -> list[str]:
    """The names of `sensitive`'s columns, if the table has them all with the same values."""
    if hasattr(sensitive, "to_pandas"):
        sensitive = sensitive.to_pandas()
    if not isinstance(sensitive, pd.Series | pd.DataFrame):
        return []
    given = pd.DataFrame(sensitive).set_axis(table.index)
    same = all(name in table and table[name].equals(given[name]) for name in given)
    return list(given) if same else []
