"""How a dataset is read and split: the `dataset` and `cv` keys of a run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fewlabel import params
from fewlabel.errors import UserError

# Keys that hold the user's own text, or a list of it.
TEXT_KEYS = ("name", "path", "target", "positive", "protected", "id", "cohort", "blank_outcome", "encoding")
LIST_KEYS = ("sensitive", "drop", "late", "categorical", "missing", "keep", "outcomes", "cohort_order")


def pairs_of(what: str, given: Mapping[str, object] | Iterable[str] | None) -> dict[str, str]:
    """A dict, from one or from texts such as "P=Pass"."""
    if isinstance(given, Mapping):
        return {str(name): str(value) for name, value in given.items()}
    pairs = {}
    for text in given or ():
        name, equals, value = text.rpartition("=")
        if not equals:
            raise UserError(f"{what} takes pairs such as A=B, got '{text}'.")
        pairs[name.strip()] = value.strip()
    return pairs


@dataclass
class DatasetSpec:
    name: str = "file"
    path: str | None = None
    # Without a path, one of these supplies the rows.
    simulation: str | None = None
    source: dict[str, Any] | None = None
    # Roles of columns.
    target: str | None = None
    positive: str | None = None
    sensitive: Any = None
    protected: str | None = None
    id: str | None = None
    cohort: str | None = None
    cohort_order: Any = None
    drop: Any = None
    keep: Any = None
    late: Any = None
    categorical: Any = None
    views: dict[str, list[str]] | None = None
    sensitive_as_feature: bool = False
    screen: bool = True
    # How cells are read.
    encoding: str | None = None
    outcomes: Any = None
    blank_outcome: str | None = None
    pass_mark: float | None = None
    decimal: str | None = None
    missing: Any = None
    flag_missing: bool = False
    prevalence: float | None = None
    max_rows: int | None = None
    # Courses with a log only.
    weekly: bool = False
    week: Any = None
    # OULAD only.
    module: str | None = None
    presentation: str | None = None
    k: int | None = None
    credit: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        if isinstance(self.path, list):
            self.path = f"[{','.join(map(str, self.path))}]"
        for week in self.weeks:
            params.whole("dataset.week", week, 1)
        if self.weeks and not self.weekly:
            raise UserError("dataset.week belongs to dataset=course and dataset=oulad_weekly.")
        # YAML and Python give `positive: 1` as a number, but names are compared as text.
        for name in TEXT_KEYS:
            if getattr(self, name) is not None:
                setattr(self, name, str(getattr(self, name)))
        for name in LIST_KEYS:
            value = getattr(self, name)
            listed = [] if value is None else value if isinstance(value, list | tuple) else [value]
            setattr(self, name, tuple(map(str, listed)))
        for switch in ("sensitive_as_feature", "screen", "flag_missing"):
            params.one_of(f"dataset.{switch}", getattr(self, switch), True, False)
        course = (self.module, self.presentation, 0 if self.weekly and self.module else self.k)
        if course != (None, None, None) and (None in course or self.simulation):
            raise UserError("dataset.module, dataset.presentation and dataset.k belong to dataset=oulad, together.")
        if self.pass_mark is not None:
            params.between("dataset.pass_mark", self.pass_mark, -1e15, 1e15)
        params.one_of("dataset.decimal", self.decimal, None, "point", "comma")
        params.whole("dataset.max_rows", self.max_rows, 10, optional=True)
        if self.prevalence is not None:
            params.between("dataset.prevalence", self.prevalence, 0.001, 0.999)
        if self.cohort_order and not self.cohort:
            raise UserError("dataset.cohort_order orders the values of dataset.cohort, which is not set.")
        if self.protected is not None and not self.sensitive:
            raise UserError("dataset.protected names a group of dataset.sensitive, which is not set.")

    @property
    def weeks(self) -> list[int]:
        return [] if self.week is None else list(self.week) if isinstance(self.week, list) else [self.week]

    @property
    def folders(self) -> list[str]:
        """A course's `path` may list several, as `[A,B]`."""
        if self.path and self.path[0] + self.path[-1] == "[]" and not Path(self.path).is_dir():
            return [folder.strip(" '\"") for folder in self.path[1:-1].split(",")]
        return [self.path] if self.path else []

    @property
    def simulated(self) -> bool:
        return self.path is None and self.simulation is not None

    @property
    def is_own(self) -> bool:
        """Are these a user's rows, and neither a simulation nor a public download?"""
        return self.path is not None or not (self.simulation or self.source)

    @property
    def is_private(self) -> bool:
        """A user's rows, unless they are a copy of OULAD."""
        return self.is_own and self.module is None

    @property
    def label(self) -> str:
        return f"{self.name}-simulated" if self.simulated else self.name


@dataclass(frozen=True)
class Protocol:
    """The `cv` keys."""

    folds: int = 10
    stratify_labels: bool = False
    holdout: float = 0.0  # the share of labelled rows that is set aside before all else
    score_holdout: bool = False  # score once on those rows, in place of cross-validating on the others

    def __post_init__(self) -> None:
        params.whole("cv.folds", self.folds, 2)
        params.one_of("cv.stratify_labels", self.stratify_labels, True, False)
        params.one_of("cv.score_holdout", self.score_holdout, True, False)
        params.between("cv.holdout", self.holdout, 0, 0.5, above=self.score_holdout)


@dataclass(frozen=True)
class Labels:
    """The `labels` keys: how many rows of a training part keep their labels, in place of a ratio; and which."""

    count: int | None = None
    per_class: int | None = None
    missing_by: str | None = None  # a column, or "outcome"
    favour: str | None = None  # the value whose rows keep their labels more often
    odds: float = 4.0  # how much more often

    def __post_init__(self) -> None:
        params.whole("labels.count", self.count, 2, optional=True)
        params.whole("labels.per_class", self.per_class, 1, optional=True)
        params.between("labels.odds", self.odds, 0.001, 1000)
        if self.count and self.per_class:
            raise UserError("Give labels.count or labels.per_class, and not both.")
        if self.favour is not None and self.missing_by is None:
            raise UserError("labels.favour is a value of the column labels.missing_by, which is not set.")
