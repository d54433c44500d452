"""From a table to a list of students at risk, in three calls: `train`, `register` and `predict`.

These functions return data and print nothing. Bad input raises `fewlabel.errors.UserError`, a `ValueError`.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

import pandas as pd
from threadpoolctl import threadpool_limits

from fewlabel.data.spec import Labels, Protocol, pairs_of
from fewlabel.errors import UserError, python_terms, reworded, unknown
from fewlabel.experiment.champion import RegisteredModel, with_store
from fewlabel.experiment.champion import register as register
from fewlabel.experiment.events import Listener
from fewlabel.experiment.from_python import (
    Choice,
    chosen_parts,
    course_option,
    file_option,
    metric_settings,
    named_apart,
    plain,
)
from fewlabel.experiment.options import unused_groups
from fewlabel.experiment.run_config import RunConfig, Tracking, section
from fewlabel.experiment.sweep import Sweep
from fewlabel.experiment.tables import Tables
from fewlabel.lists.checking import check_lists
from fewlabel.lists.evaluation import Evaluation
from fewlabel.lists.request import Request, make_list
from fewlabel.lists.tables import TableOptions
from fewlabel.lists.truth import OutcomeOptions
from fewlabel.reading.cells import key
from fewlabel.reading.columns import Hints
from fewlabel.reading.files import read_frame
from fewlabel.tracking.addresses import folder_uri
from fewlabel.tracking.evaluations import log_evaluation
from fewlabel.tracking.models import load_model
from fewlabel.tracking.runs import Run, finished_runs, read_details, without_superseded
from fewlabel.tracking.store import Store

if TYPE_CHECKING:
    import polars

type Data = pd.DataFrame | polars.DataFrame | str | os.PathLike[str]
type StoreLike = Store | str | os.PathLike[str] | None
type Columns = str | Sequence[str]

_HEADLINE_SCORES = [
    "accuracy",
    "f1_macro",
    "no_pool_f1_macro",
    "control_f1_macro",
    "roc_auc",
    "pooled_dp_diff",
    "pooled_eo_diff",
]


class DatasetKeys(TypedDict, total=False):
    """The command line's other `dataset.` keys."""

    name: str
    protected: str
    cohort: str
    cohort_order: Sequence[str]
    drop: Columns
    keep: Columns
    late: Columns
    categorical: Columns
    views: Mapping[str, Sequence[str]]
    sensitive_as_feature: bool
    screen: bool
    flag_missing: bool
    missing: str | Sequence[str]
    decimal: Literal["point", "comma"]
    encoding: str
    outcomes: Mapping[str, str | None]
    blank_outcome: str
    pass_mark: float
    prevalence: float
    max_rows: int
    week: int | list[int]


class Runs(list[Run]):
    """What `train` returns: a list of `Run`, which a notebook shows as their notes and scores.

    Attributes
    ----------
    notes : list of str
        What was understood of the table: each column's role, and what was left out and why.

    Examples
    --------
    >>> from fewlabel import api
    >>> from fewlabel.data.simulation import simulate
    >>> runs = api.train(simulate("student"), target="dropout", positive="yes", folds=2)
    >>> runs.notes[0].splitlines()[0]
    'file: 344 rows (no 223, yes 121, unlabelled 0)'
    >>> list(runs.scores())
    ['accuracy', 'f1_macro', 'no_pool_f1_macro', 'control_f1_macro', 'roc_auc', 'pooled_dp_diff', 'pooled_eo_diff']
    """

    def __init__(self, runs: Iterable[Run] = (), notes: Iterable[str] = ()) -> None:
        super().__init__(runs)
        self.notes = list(notes)

    def scores(self) -> pd.DataFrame:
        """The headline scores, with a row for each run. A run's `metrics` has the rest."""
        return pd.DataFrame([run.metrics for run in self], [run.name for run in self]).filter(_HEADLINE_SCORES)

    def __repr__(self) -> str:
        return "\n".join([*self.notes, self.scores().round(3).to_string()])


@dataclass(frozen=True)
class Report:
    """What `report` returns.

    Attributes
    ----------
    experiment : str
    page : Path
        The HTML page.
    findings : list of str
        The sentences that the page opens with.
    runs : DataFrame
        Each run's settings and scores.

    Examples
    --------
    >>> from fewlabel import api
    >>> from fewlabel.data.simulation import simulate
    >>> runs = api.train(simulate("student"), target="dropout", positive="yes", folds=2)
    >>> api.report(runs, out="report").page.name
    'index.html'
    """

    experiment: str
    page: Path
    findings: list[str]
    runs: pd.DataFrame = field(repr=False)


def train(
    data: Data | Sequence[str | os.PathLike[str]],
    *,
    target: str | None = None,
    positive: object,
    id: str | None = None,
    sensitive: Columns | None = None,
    method: Choice | Sequence[Choice] = "auto",
    classifier: Choice = None,
    generator: Choice = None,
    fairness: Choice = None,
    labeled_ratio: float = 1.0,
    labels: Mapping[str, Any] | None = None,
    folds: int = 10,
    seed: int = 0,
    top_k: int = 50,
    metrics: Mapping[str, Any] | None = None,
    importance: bool = False,
    predictions: str | os.PathLike[str] | None = None,
    n_jobs: int = 1,
    experiment: str = "own_data",
    store_rows: bool = False,
    store: StoreLike = None,
    **dataset: Unpack[DatasetKeys],
) -> Runs:
    """Test a method on a table's known outcomes, fit it on all rows, and store the run.

    It does what `fewlabel train dataset=file` does, and gives the same scores.

    Parameters
    ----------
    data : DataFrame or path
        A row for each student, in pandas, Polars or a file. A blank outcome is an unlabelled row.
        Or a course folder, or a list of them.
    target : str or None, default=None
        The outcome column of a table.
    positive : str, number or bool
        The class that students are ranked by, such as "dropout".
    id : str or None, default=None
        The column, or the index, that names each student. It goes into lists, and never into the store.
    sensitive : str, list of str or None, default=None
        Columns whose groups are audited.
    method : str, estimator or a list of them, default="auto"
        An option's name, such as "rasco", or an object, such as `Rasco(n_estimators=10)`. A list gives a run each.
    classifier : str, estimator or None, default=None
        The base learner of a method that takes one; "auto" does not.
        None means "rf" for a name, and its own for an object.
    generator, fairness : str, estimator or None, default=None
        Such as "tvae", and "demographic_parity".
    labeled_ratio : float, default=1.0
        The share of the known outcomes that training may see.
    labels : dict or None, default=None
        The command line's `labels.` keys, such as `{"count": 50}` or `{"missing_by": "outcome"}`.
    folds : int, default=10
    seed : int, default=0
    top_k : int, default=50
        The length of the list that `precision_at_k` and `recall_at_k` describe.
    metrics : dict or None, default=None
        Your own, by name: a function of a module, or its keys as on the command line.
    importance : bool, default=False
        Measure which columns matter.
    predictions : path or None, default=None
        A folder that gets each tested row's prediction.
    n_jobs : int, default=1
        Worker processes, or -1 for one on each core. The results are the same.
    experiment : str, default="own_data"
        The MLflow experiment that gets the runs.
    store_rows : bool, default=False
        Also store a model that holds its training rows, such as k-NN.
    store : path, str, Store or None, default=None
        A folder, or an MLflow address. None means `MLFLOW_TRACKING_URI`, or else the folder `mlruns`.
    **dataset
        The command line's other `dataset.` keys, such as `drop=["Final exam"]` or `prevalence=0.2`.

    Returns
    -------
    Runs

    Examples
    --------
    >>> from fewlabel import api
    >>> from fewlabel.data.simulation import simulate
    >>> course = simulate("student")
    >>> course.loc[100:, "dropout"] = None
    >>> runs = api.train(course, target="dropout", positive="yes", method=["auto", "cobc"], classifier="dt", folds=3)
    >>> [run.name for run in runs]
    ['file auto ratio=1', 'file cobc dt ratio=1']
    """
    for name in dataset:
        if name not in DatasetKeys.__annotations__:
            arguments = [*train.__annotations__, *DatasetKeys.__annotations__]
            raise unknown("argument", name, [other for other in arguments if other not in ("dataset", "return")])
    given = {"target": target, "positive": positive, "id": id, "sensitive": sensitive, **dataset}
    folders = _course_folders(data)
    frame = None if folders else _frame(data, id)
    option = (
        course_option(folders, given) if folders else file_option({"path": data if frame is None else None, **given})
    )
    with reworded(python_terms), threadpool_limits(1):
        configs, recipes, unused_by_method = [], {}, []
        for one in method if isinstance(method, list | tuple) else [method]:
            options, recipe = chosen_parts(one, classifier, generator, fairness)
            config = RunConfig(
                option,
                **options,  # type: ignore[arg-type]
                labeled_ratio=plain(labeled_ratio),
                seed=plain(seed),
                n_jobs=plain(n_jobs),
                cv=Protocol(plain(folds)),
                labels=section(Labels, "labels", plain(dict(labels or {}))),
                top_k=plain(top_k),
                metrics={name: metric_settings(metric) for name, metric in (metrics or {}).items()},
                importance=importance,
                predictions=None if predictions is None else str(predictions),
                tracking=Tracking(experiment, store_rows=store_rows),
            )
            configs.append(config)
            unused_by_method.append(unused_groups(type(recipe.method), config.method.settings))
            recipes[config.identity()] = recipe
        for group, choice in (("classifier", classifier), ("generator", generator)):
            if choice not in (None, "none") and not any(group not in unused for unused in unused_by_method):
                raise UserError(f"{group} would not be used, since the method {unused_by_method[0][group]}.")
        listener, tables = Listener("fewlabel.api.train"), Tables(None if frame is None else read_frame(frame, id))
        with Sweep(lambda config: recipes[config.identity()], _address(store), listener, tables) as sweep:
            outcome = sweep.run(named_apart(configs), resume=False)
        if problem := outcome.problem():
            raise UserError(problem)
    runs = [run for _, run in outcome.runs]
    notes = listener.notes + [
        f"The model of {run.name} was {run.tags['model.note']}." for run in runs if "model.note" in run.tags
    ]
    return Runs(runs, map(python_terms, notes))


def predict(
    model: RegisteredModel | str | os.PathLike[str],
    data: Data,
    *,
    top: int | None = None,
    week: int | None = None,
    carry: Columns = (),
    since: Data | None = None,
    out: str | os.PathLike[str] | None = None,
    per: str | None = None,
    left: str | None = None,
    rename: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    blank: Mapping[str, float] | None = None,
    missing: str | Sequence[str] = (),
    accept: Columns = (),
    decimal: Literal["point", "comma"] | None = None,
    encoding: str | None = None,
    store: StoreLike = None,
) -> pd.DataFrame:
    """Rank students from most to least at risk, with reasons.

    Parameters
    ----------
    model : RegisteredModel, str or path
        What `register` returned, a URI such as `models:/course@champion`, a model's folder, or "starter".
    data : DataFrame or path
        A row for each student, with the columns that the model was trained on; or a course folder.
    top : int or None, default=None
        Keep only this many.
    week : int or None, default=None
        For a course folder. None means the last whole week in which the class was active.
    carry : str or list of str, default=()
        Columns of the table or the roster to put on the list, such as a name.
    since : DataFrame, path or None, default=None
        An earlier list. The new one gets the columns `change` and `last_rank`.
    out : path or None, default=None
        Also write the list, as `.xlsx`, `.html`, `.csv` or `.parquet`.
    per : str or None, default=None
        A column, such as the tutor. A folder beside `out` gets a list for each of its values.
    left : str or None, default=None
        A table's column that shows who has left; or the column and its values, such as "Status=Withdrawn".
    rename : dict or None, default=None
        For a column that has a new name, the name that it had at training.
    units : dict or None, default=None
        By column, the unit that settles a doubt which an error has named, such as `{"Quiz": "fraction"}`.
    blank : dict or None, default=None
        By column, the number that a blank stands for.
    missing : str or list of str, default=()
        More ways of writing "no value".
    accept : str or list of str, default=()
        Columns to use although they are unlike the training rows'.
    decimal : {"point", "comma"} or None, default=None
        The decimal mark, where neither the training range nor the file settles it.
    encoding : str or None, default=None
        Of a CSV file, where the detected one is wrong.
    store : path, str, Store or None, default=None
        Where to look a URI up, as in `train`.

    Returns
    -------
    DataFrame
        The id, `rank`, `score`, `prediction` (as text) and `reason_1` to `reason_3`. For a model without an
        id, the first column is a DataFrame's `index` or a file's `line`. `attrs["notes"]` says how to read the
        scores, `attrs["rows"]` how many students were ranked, and `attrs["skipped"]` why each other row was not.
        `attrs["origin"]` names the model, its version, the data and the day.

    Examples
    --------
    >>> from fewlabel import api
    >>> from fewlabel.data.simulation import simulate
    >>> course = simulate("student")
    >>> model = api.register(api.train(course[:200], target="dropout", positive="yes", folds=2), name="course")
    >>> api.predict(model, course[200:], top=3)[["rank", "prediction"]]
       rank prediction
    0     1        yes
    1     2        yes
    2     3        yes
    """
    if model == "starter" and _course_folders(data):
        loaded = None
    elif isinstance(model, RegisteredModel):
        loaded = load_model(model.uri, model.run.store)
    elif isinstance(model, str | os.PathLike):
        loaded = load_model(str(model), _address(store))
    else:
        raise UserError(f"model must be what api.register returned, or a URI, got a {type(model).__name__}.")
    with reworded(python_terms):
        hints = Hints(decimal, _texts(missing), units or {}, pairs_of("blank", blank), _texts(accept))
        request = Request(
            _source(data, loaded.schema.id if loaded else None),
            TableOptions(hints, rename or {}, encoding, left),
            week,
            top,
            _texts(carry),
            per,
            since=None if since is None else _source(since),
            out=None if out is None else Path(out).expanduser(),
        )
        return make_list(loaded, request)[0].frame()


def evaluate(
    lists: Data | Sequence[Data],
    outcomes: Data,
    *,
    positive: object,
    top: int | None = None,
    by: Columns = (),
    target: str | None = None,
    id: str | None = None,
    pass_mark: float | None = None,
    only_positives: bool = False,
    course: str | os.PathLike[str] | None = None,
    week: int | None = None,
    log: bool | str = False,
    store: StoreLike = None,
) -> Evaluation:
    """Say how right a list was, or compare several on the same students.

    Parameters
    ----------
    lists : DataFrame, path or a list of them
        What `predict` returned or wrote. The first is the one that the others are compared with.
    outcomes : DataFrame or path
        A table of ids and outcomes, or a course folder that has one.
    positive : str, number, bool or a list of them
        The outcomes that the list should have found, such as `["Fail", "Withdrawn"]`.
    top : int or None, default=None
        The k of precision and recall at k. None means 50, or a fifth of a smaller class.
    by : str or list of str, default=()
        Columns of groups, in the outcomes, the roster or the list. By default, the protected attributes.
    target, id : str or None, default=None
        The columns of outcomes and of ids, where they are in doubt.
    pass_mark : float or None, default=None
        Turns marks into "fail" and "pass".
    only_positives : bool, default=False
        A listed student with no outcome counts as not having the positive one.
    course : path or None, default=None
        The course folder, for the simple rules, if the outcomes are not in it.
    week : int or None, default=None
        The week for those rules, if the list is a CSV file.
    log : bool or str, default=False
        Log the aggregates to the version of the model that made each list. For a CSV file, give its URI.
    store : path, str, Store or None, default=None
        Where to log, as in `train`.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> import pandas as pd
    >>> from fewlabel import api
    >>> ranked = pd.DataFrame({"id": list("abcd"), "rank": [1, 2, 3, 4], "score": [0.9, 0.7, 0.2, 0.1]})
    >>> outcomes = pd.DataFrame({"id": list("abcd"), "outcome": ["fail", "fail", "pass", "pass"]})
    >>> api.evaluate(ranked, outcomes, positive="fail", top=2).findings[0]
    "2 of your top 2 had the outcome 'fail'; picking at random would find 1."
    """
    classes = [str(one) for one in (positive if isinstance(positive, list | tuple | set) else [positive])]
    with reworded(python_terms):
        checked = check_lists(
            [_source(one) for one in (lists if isinstance(lists, list | tuple) else [lists])],
            _source(outcomes),
            OutcomeOptions(classes, target, id, pass_mark, only_positives),
            top=top,
            by=_texts(by),
            course=None if course is None else Path(course).expanduser(),
            week=week,
        )
    if log:
        log_evaluation(Store(_address(store)), checked, log if isinstance(log, str) else None)
    return checked


def report(
    runs: Iterable[Run] | None = None,
    *,
    out: str | os.PathLike[str],
    experiment: str | None = None,
    metric: str = "f1_macro",
    store: StoreLike = None,
) -> Report:
    """Write a study's report: one HTML page, with its tables as CSV and LaTeX and its figures as SVG and PDF.

    Parameters
    ----------
    runs : list of Run or None, default=None
        The runs to report on. None means all of `experiment`.
    out : path
        The folder to write.
    experiment : str or None, default=None
        None means that of the latest run.
    metric : str, default="f1_macro"
        The logged metric that the findings, figures and ranks are about.
    store : path, str, Store or None, default=None
        As in `train`.

    Returns
    -------
    Report

    Examples
    --------
    >>> from fewlabel import api
    >>> from fewlabel.data.simulation import simulate
    >>> _ = api.train(simulate("student"), target="dropout", positive="yes", folds=2, store="results")
    >>> report = api.report(out="report", store="results")
    >>> report.experiment, len(report.runs)
    ('own_data', 1)
    """
    from fewlabel.report.page import write_report  # Matplotlib takes a while to import
    from fewlabel.report.study import Study

    if runs is None:
        opened = Store(_address(store))
        runs = finished_runs(opened, opened.chosen_experiment(experiment))
    chosen, opened = with_store(runs)
    chosen = without_superseded(chosen)
    study = Study(chosen[0].params["tracking.experiment"], chosen, read_details(opened, chosen), metric)
    findings = write_report(study, Path(out))
    return Report(study.name, Path(out, "index.html"), findings, study.table_of_runs())


def _course_folders(data: object) -> list[str]:
    if isinstance(data, list | tuple):
        return [str(folder) for folder in data if isinstance(folder, str | os.PathLike)]
    return [str(data)] if isinstance(data, str | os.PathLike) and Path(data).is_dir() else []


def _texts(given: str | Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(map(str, given))


def _address(store: StoreLike) -> str | None:
    if store is None:
        return None
    if isinstance(store, Store):
        return store.uri
    return str(store) if "://" in str(store) else folder_uri(Path(store))


def _source(data: object, id_column: str | None = None) -> Path | pd.DataFrame:
    frame = _frame(data, id_column)
    return Path(str(data)).expanduser() if frame is None else frame


def _frame(data: object, id_column: str | None) -> pd.DataFrame | None:
    """`data` in pandas, with an index that is the id as a column. None for a path."""
    if isinstance(data, str | os.PathLike):
        return None
    frame = data.to_pandas() if hasattr(data, "to_pandas") and not isinstance(data, pd.DataFrame) else data
    if not isinstance(frame, pd.DataFrame):
        raise UserError(f"data must be a DataFrame or the path of a file, got a {type(data).__name__}.")
    if id_column and key(id_column) not in map(key, frame.columns):
        return frame.reset_index([name for name in frame.index.names if name and key(name) == key(id_column)])
    return frame
