"""A run's unfitted parts, and the estimators that are made of them."""

from dataclasses import dataclass

from sklearn.base import BaseEstimator, clone

from fewlabel.courses.starter import COLUMN as STARTER_COLUMN
from fewlabel.data.privacy import count_students
from fewlabel.data.table import Table
from fewlabel.errors import UserError
from fewlabel.experiment.run_config import RECIPE_GROUPS
from fewlabel.labels import UNLABELLED
from fewlabel.methods.auto import AutoSSL
from fewlabel.methods.from_starter import FromStarter
from fewlabel.methods.supervised import Supervised
from fewlabel.recipe.classifier import FewLabelClassifier, seeded
from fewlabel.trees import RandomForest

# On 55,000 rows of OULAD, a forest of such trees scores the same as a full one, in a quarter of the time.
_MOST_ROWS_A_TREE = 10_000


@dataclass
class Recipe:
    """Wrong settings are refused as it is made, so before any run starts."""

    method: BaseEstimator
    classifier: BaseEstimator | None
    generator: BaseEstimator | None
    fairness: BaseEstimator | None

    def __post_init__(self) -> None:
        for group in RECIPE_GROUPS:
            part = getattr(self, group)
            if part is not None and not (hasattr(part, "fit") and hasattr(part, "get_params")):
                raise UserError(f"The {group} must be a scikit-learn estimator, got a {type(part).__name__}.")
        if self.classifier is not None:
            self.method = clone(self.method).set_params(estimator=self.classifier)
        for group in RECIPE_GROUPS:
            _check(group, getattr(self, group))

    def estimator(self, table: Table, seed: int) -> FewLabelClassifier:
        """It has no generator, since runs share their synthetic rows and hand them to `fit`."""
        method = clone(self.method)
        if type(method) is AutoSSL and table.week is not None and table.features.columns[0] == STARTER_COLUMN:
            known = table.y != UNLABELLED
            method = FromStarter(
                positive=table.schema.positive,
                rows_a_student=known.sum() / count_students(known, table.person),
                random_state=method.random_state,
            )
        if getattr(method, "views", ...) is None:
            method.set_params(views=table.views)
        return FewLabelClassifier(
            method,
            fairness=self.fairness,
            positive=table.schema.positive,
            prevalence=table.spec.prevalence,
            flag_missing=table.spec.flag_missing,
            random_state=_seed_of(method, seed),
        )

    def seeded_generator(self, seed: int) -> BaseEstimator:
        return seeded(self.generator, _seed_of(self.generator, seed))

    def control(self, table: Table, seed: int) -> FewLabelClassifier:
        """The run's classifier, or a forest if it has none, on the labelled rows alone."""
        method = Supervised(RandomForest(max_samples=_MOST_ROWS_A_TREE) if self.classifier is None else self.classifier)
        return FewLabelClassifier(
            method, positive=table.schema.positive, flag_missing=table.spec.flag_missing, random_state=seed
        )


def _seed_of(part: BaseEstimator, fold_seed: int) -> int:
    """A `random_state` that the user gave a part holds in every fold."""
    own = getattr(part, "random_state", None)
    return fold_seed if own is None else own


def _check(group: str, part: BaseEstimator | None) -> None:
    try:
        if hasattr(part, "check_parameters"):
            part.check_parameters()  # type: ignore[union-attr]
        elif hasattr(part, "_parameter_constraints"):
            part._validate_params()  # type: ignore[union-attr]  # scikit-learn has no public check short of a fit
    except ValueError as error:
        raise UserError(str(error) if str(error).startswith(group) else f"{group}: {error}") from error
