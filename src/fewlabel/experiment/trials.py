"""An Optuna study that several searches may work on at once."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import optuna
from filelock import FileLock
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy.exc import SQLAlchemyError

from fewlabel.errors import UserError, one_line, redact
from fewlabel.experiment.identity import digest
from fewlabel.tracking.addresses import one_at_a_time, sqlite_uri, with_driver
from fewlabel.tracking.owners import OWNER, is_abandoned, this_process

ENDED = "ended"  # marks a trial that ran to its end, with a score or without
_POLL_SECONDS = 0.5


def open_trials(storage: str | None, folder: Path, name: str, directions: list[str], *, forget: bool) -> optuna.Study:
    """`storage` is a database's address, or a file. By default the study is in `folder`."""
    file = Path(storage or folder / "optuna.db").expanduser().resolve()
    is_address = storage is not None and "://" in storage
    address = with_driver(str(storage)) if is_address else sqlite_uri(file)
    (folder if is_address else file.parent).mkdir(parents=True, exist_ok=True)
    try:
        with FileLock((folder if is_address else file.parent) / ".lock"), one_at_a_time(address):
            if forget and name in optuna.get_all_study_names(address):
                optuna.delete_study(study_name=name, storage=address)
            return optuna.create_study(storage=address, study_name=name, directions=directions, load_if_exists=True)  # type: ignore[arg-type]
    except (SQLAlchemyError, ImportError, optuna.exceptions.StorageInternalError) as error:
        raise UserError(f"Cannot use the study at {redact(address)}: {redact(one_line(error))[:300]}") from None


def n_ended(study: optuna.Study) -> int:
    return sum(trial.state.is_finished() and ENDED in trial.user_attrs for trial in study.trials)


def _counts(trial: FrozenTrial) -> bool:
    return ENDED in trial.user_attrs or trial.state == TrialState.RUNNING


def own_trials(
    study: optuna.Study, space: dict[str, BaseDistribution], n_trials: int, seed: int
) -> Iterator[tuple[int, optuna.Trial]]:
    """New trials with their places, until the study has `n_trials` that ended. It waits for other searches' trials."""
    while n_ended(study) < n_trials:
        for other in study.get_trials(states=[TrialState.RUNNING]):
            started = other.datetime_start.timestamp() if other.datetime_start else 0
            if is_abandoned(other.user_attrs.get(OWNER), started):
                study.tell(other.number, state=TrialState.FAIL, skip_if_finished=True)
        if sum(map(_counts, study.trials)) >= n_trials:
            time.sleep(_POLL_SECONDS)
            continue
        trial = study.ask()
        trial.set_user_attr(OWNER, this_process())
        place = sum(_counts(other) for other in study.trials if other.number < trial.number)
        if place >= n_trials:  # another search took the last place first
            study.tell(trial, state=TrialState.FAIL)
            continue
        # Seeded by its place, so a resumed study proposes what an unbroken one would.
        study.sampler = optuna.samplers.TPESampler(seed=int(digest(seed, place)[:7], 16))
        for name, values in space.items():
            if isinstance(values, CategoricalDistribution):
                trial.suggest_categorical(name, values.choices)
            elif isinstance(values, IntDistribution):
                trial.suggest_int(name, values.low, values.high, step=values.step, log=values.log)
            elif isinstance(values, FloatDistribution):
                trial.suggest_float(name, values.low, values.high, log=values.log)
        yield place, trial


@contextmanager
def failing_if_stopped(study: optuna.Study, trial: optuna.Trial) -> Iterator[None]:
    """Or other searches would wait for it while this process lives."""
    try:
        yield
    except BaseException:
        study.tell(trial, state=TrialState.FAIL, skip_if_finished=True)
        raise
