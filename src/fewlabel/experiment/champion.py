"""Making the best of some runs a champion. `fewlabel.api` offers this, and the command loads no learner for it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from fewlabel.errors import UserError
from fewlabel.experiment.card import model_card
from fewlabel.tracking.choice import Comparison
from fewlabel.tracking.registry import champion, complete_versions, register_champion
from fewlabel.tracking.runs import Run, read_details
from fewlabel.tracking.store import Store


@dataclass(frozen=True)
class RegisteredModel:
    """What `register` returns: the champion of a name.

    Attributes
    ----------
    name : str
    version : int
    run : Run
        The run that trained it.
    stayed_because : str or None
        Why an earlier champion stayed. None for a new version.

    Examples
    --------
    >>> from fewlabel import api
    >>> from fewlabel.data.simulation import simulate
    >>> runs = api.train(simulate("student"), target="dropout", positive="yes", folds=2)
    >>> [api.register(runs, name="course").stayed_because for attempt in range(2)]
    [None, 'No run here beats it.']
    """

    name: str
    version: int
    run: Run
    stayed_because: str | None
    comparison: Comparison = field(repr=False)  # the runs that competed, and by which metric

    @property
    def uri(self) -> str:
        """The address of this version. `models:/NAME@champion` follows later champions too."""
        return f"models:/{self.name}/{self.version}"


def register(
    runs: Iterable[Run] | Run,
    *,
    name: str,
    metric: str | None = None,
    limits: Mapping[str, float] | None = None,
    ratio: float | None = None,
    replace: bool = False,
) -> RegisteredModel:
    """Make the best of the runs the champion of a name, in the store that holds them, and write its model card.

    A model that is not clearly better than chance is refused. A champion stays if it is as good on the same data, or
    clearly better on other data.

    Parameters
    ----------
    runs : list of Run, or Run
        Runs of one dataset, from `train` or `read_runs`.
    name : str
    metric : str or None, default=None
        What "best" means. None means `roc_auc` for your own table, and `f1_macro` for a built-in dataset.
    limits : dict or None, default=None
        The most that a metric may be, such as `{"eo_diff": 0.1}`.
    ratio : float or None, default=None
        Which `labeled_ratio` to compare at. None means the highest that a semi-supervised run has.
    replace : bool, default=False
        Replace the champion even so.

    Returns
    -------
    RegisteredModel

    Examples
    --------
    >>> from fewlabel import api
    >>> from fewlabel.data.simulation import simulate
    >>> runs = api.train(simulate("student"), target="dropout", positive="yes", folds=2)
    >>> api.register(runs, name="course").uri
    'models:/course/1'
    """
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w .-]*", name):
        raise UserError(f"A model's name may have letters, digits, spaces, dots, - and _, got {name!r}.")
    candidates, store = with_store(runs)
    datasets = sorted({run.params["dataset.name"] for run in candidates})
    if len(datasets) > 1:
        raise UserError(f"The runs are of several datasets ({', '.join(datasets)}). Register those of one at a time.")
    comparison = Comparison.among(candidates, metric, dict(limits or {}), ratio)
    complete_versions(store)
    best, holder = comparison.best(), champion(store, name)
    if (
        holder
        and (not replace or holder.run.id == best.id)
        and (reason := comparison.why_champion_stays(holder.run, best))
    ):
        return RegisteredModel(name, holder.number, holder.run, reason, comparison)
    card = model_card(name, best, read_details(store, [best])[0], comparison)
    return RegisteredModel(name, register_champion(store, name, best, card, holder).number, best, None, comparison)


def with_store(runs: Iterable[Run] | Run) -> tuple[list[Run], Store]:
    listed = list(runs) if isinstance(runs, Iterable) else [runs]
    if not listed or not all(isinstance(run, Run) for run in listed):
        raise UserError("runs must be one or more runs, as api.train returns them.")
    stores = {run.store.uri: run.store for run in listed if run.store}
    if len(stores) != 1:
        raise UserError("The runs must all come from one store.")
    return listed, stores.popitem()[1]
