"""SDV's synthesizers. SDV is under the Business Source License: see docs/licences.md.

Four private names are used, for which the libraries have no public way: SDV's `_set_random_state` and `_model`,
ctgan's `_column_transform_info_list` and rdt's `_bgm_transformer`. tests/test_generators.py checks each.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar
from unittest.mock import patch

import joblib
import numpy as np
import pandas as pd
import torch
from sdv.metadata import Metadata
from sdv.single_table import CTGANSynthesizer, GaussianCopulaSynthesizer, TVAESynthesizer
from sdv.single_table.base import BaseSingleTableSynthesizer
from sklearn.mixture import BayesianGaussianMixture

from fewlabel import params
from fewlabel.arrays import Seed
from fewlabel.errors import UserError
from fewlabel.generators.base import Generator
from fewlabel.generators.decoder import Decoder
from fewlabel.reading.cells import is_category
from fewlabel.seeding import global_seed

_MOST_DIGITS = 15  # about as many decimal digits as a float64 holds


@contextmanager
def _seeded(seed: int, gpu: bool = False) -> Iterator[None]:
    """Repeatable, quiet, and on this core: from 500 rows on, SDV would start a process for each."""
    with (
        global_seed(seed),
        torch.random.fork_rng(devices=None if gpu else []),
        # For one column a diagonal covariance is the full one, and needs no matrix to be factored for each component.
        patch("sklearn.mixture.BayesianGaussianMixture", partial(BayesianGaussianMixture, covariance_type="diag")),
        joblib.parallel_config(backend="sequential"),
        warnings.catch_warnings(action="ignore"),
    ):
        torch.manual_seed(seed)
        yield


class SdvGenerator(Generator):
    """A generator that is one of SDV's synthesizers. A subclass names the synthesizer and its settings."""

    synthesizer: ClassVar[type[BaseSingleTableSynthesizer]]
    gpu: bool = False

    def _settings(self) -> dict[str, Any]:
        """The synthesizer's keyword arguments."""
        return {}

    def _fit(self, rows: pd.DataFrame, seed: int) -> None:
        # Types are declared and names are plain: left to guess, SDV invents e-mail addresses for `emails_sent`.
        self.columns_ = list(rows.columns)
        plain = rows.set_axis(_plain_names(rows), axis=1)
        kinds = {
            name: {"sdtype": "categorical" if is_category(cells) else "numerical"} for name, cells in plain.items()
        }
        with _seeded(seed, self.gpu):
            metadata = Metadata.load_from_dict({"tables": {"rows": {"columns": kinds}}})
            self.model_ = self.synthesizer(metadata, **self._settings())
            self.model_.fit({"rows": plain})

    def _sample(self, n_rows: int, seed: int) -> pd.DataFrame:
        with _seeded(seed, self.gpu):
            self.model_.reset_sampling()
            self.model_._set_random_state(seed)  # else every sample follows one seed of SDV's own
            return self.model_.sample(n_rows)["rows"].set_axis(self.columns_, axis=1)


class Copula(SdvGenerator):
    """SDV's Gaussian copula: a distribution for each column, and the correlations between them.

    Parameters
    ----------
    ratio : float, default=0.5
        The rows that `draw` makes, as a share of the training rows.
    fit_on : {"labelled", "all"}, default="labelled"
        Learn from the labelled rows with their outcome, or from all rows without it.
    keep_classes : bool, default=False
        If the sample loses a class, `draw` adds rows from a second generator fitted on that class alone.
    min_confidence : float, default=0.0
        `draw` keeps only the rows that a forest fitted on the labels classifies with at least this probability.
    random_state : int, RandomState or None, default=None
        The same integer gives the same rows.

    Attributes
    ----------
    model_ : SDV synthesizer
        The fitted synthesizer. It knows the columns as c0, c1 and so on.
    columns_ : list
        The names of the columns that are sampled.
    seed_ : int
        The seed that the fit used.

    References
    ----------
    Patki, Wedge and Veeramachaneni (2016). The Synthetic Data Vault.

    Examples
    --------
    >>> import pandas as pd
    >>> from fewlabel import Copula
    >>> X = pd.DataFrame({"grade": range(50, 90), "support": ["tutor", "none"] * 20})
    >>> y = ["fail"] * 10 + [None] * 20 + ["pass"] * 10
    >>> rows = Copula(random_state=0).draw(X, y)
    >>> len(rows), list(rows.columns)
    (20, ['grade', 'support', '(outcome)'])
    """

    synthesizer = GaussianCopulaSynthesizer


class NeuralGenerator(SdvGenerator):
    """One of SDV's neural networks, which train for some epochs in batches, and can do so on a GPU."""

    def __init__(
        self,
        *,
        ratio: float = 0.5,
        epochs: int = 6,
        batch_size: int = 500,
        gpu: bool = False,
        fit_on: str = "labelled",
        keep_classes: bool = False,
        min_confidence: float = 0.0,
        random_state: Seed = None,
    ) -> None:
        super().__init__(
            ratio=ratio,
            fit_on=fit_on,
            keep_classes=keep_classes,
            min_confidence=min_confidence,
            random_state=random_state,
        )
        self.epochs = epochs
        self.batch_size = batch_size
        self.gpu = gpu

    def check_parameters(self) -> None:
        super().check_parameters()
        params.whole("generator.epochs", self.epochs, 1)
        params.whole("generator.batch_size", self.batch_size, 2)
        if self.gpu and not torch.cuda.device_count():
            raise UserError("generator.gpu=true, but torch finds no CUDA device.")

    def _settings(self) -> dict[str, Any]:
        return {"epochs": self.epochs, "batch_size": self.batch_size, "enable_gpu": self.gpu}


class CTGAN(NeuralGenerator):
    """SDV's conditional generative adversarial network for tables.

    Parameters
    ----------
    ratio : float, default=0.5
        The rows that `draw` makes, as a share of the training rows.
    epochs : int, default=6
        The passes over the training rows.
    batch_size : int, default=500
        The rows in one step of training.
    gpu : bool, default=False
        Train on a CUDA device.
    fit_on : {"labelled", "all"}, default="labelled"
        Learn from the labelled rows with their outcome, or from all rows without it.
    keep_classes : bool, default=False
        If the sample loses a class, `draw` adds rows from a second generator fitted on that class alone.
    min_confidence : float, default=0.0
        `draw` keeps only the rows that a forest fitted on the labels classifies with at least this probability.
    random_state : int, RandomState or None, default=None
        The same integer gives the same rows.

    Attributes
    ----------
    model_ : SDV synthesizer
        The fitted synthesizer. It knows the columns as c0, c1 and so on.
    columns_ : list
        The names of the columns that are sampled.
    seed_ : int
        The seed that the fit used.

    References
    ----------
    Xu, Skoularidou, Cuesta-Infante and Veeramachaneni (2019). Modeling tabular data using conditional GAN.

    Examples
    --------
    >>> import pandas as pd
    >>> from fewlabel import CTGAN
    >>> X = pd.DataFrame({"grade": range(50, 90), "support": ["tutor", "none"] * 20})
    >>> y = ["fail"] * 10 + [None] * 20 + ["pass"] * 10
    >>> rows = CTGAN(epochs=1, batch_size=20, random_state=0).draw(X, y)
    >>> len(rows), list(rows.columns)
    (20, ['grade', 'support', '(outcome)'])
    """

    synthesizer = CTGANSynthesizer

    def check_parameters(self) -> None:
        super().check_parameters()
        if self.batch_size % 10:  # its critic judges rows in packs of ten
            raise UserError(f"For ctgan, generator.batch_size must be a multiple of 10, got {self.batch_size}.")


class TVAE(NeuralGenerator):
    """SDV's variational autoencoder for tables, with the settings of the TVAE-SSL paper.

    Parameters
    ----------
    ratio : float, default=0.5
        The rows that `draw` makes, as a share of the training rows.
    epochs : int, default=6
        The passes over the training rows.
    batch_size : int, default=500
        The rows in one step of training.
    gpu : bool, default=False
        Train on a CUDA device.
    fit_on : {"labelled", "all"}, default="labelled"
        Learn from the labelled rows with their outcome, or from all rows without it.
    keep_classes : bool, default=False
        If the sample loses a class, `draw` adds rows from a second generator fitted on that class alone.
    min_confidence : float, default=0.0
        `draw` keeps only the rows that a forest fitted on the labels classifies with at least this probability.
    random_state : int, RandomState or None, default=None
        The same integer gives the same rows.

    Attributes
    ----------
    decoder_ : Decoder
        The part that samples. It holds no rows, and needs neither SDV nor torch.
    model_ : SDV synthesizer
        The fitted synthesizer. It knows the columns as c0, c1 and so on.
    columns_ : list
        The names of the columns that are sampled.
    seed_ : int
        The seed that the fit used.

    References
    ----------
    Xu, Skoularidou, Cuesta-Infante and Veeramachaneni (2019). Modeling tabular data using conditional GAN.

    Examples
    --------
    >>> import pandas as pd
    >>> from fewlabel import TVAE
    >>> X = pd.DataFrame({"grade": range(50, 90), "support": ["tutor", "none"] * 20})
    >>> y = ["fail"] * 10 + [None] * 20 + ["pass"] * 10
    >>> tvae = TVAE(random_state=0).fit(X, y)
    >>> rows = tvae.sample(100)
    >>> list(rows.columns)
    ['grade', 'support', '(outcome)']
    >>> bool(rows["grade"].between(50, 89).all())
    True
    """

    synthesizer = TVAESynthesizer

    def _settings(self) -> dict[str, Any]:
        shape = {"embedding_dim": 128, "compress_dims": (128, 128), "decompress_dims": (128, 128)}
        return {**super()._settings(), **shape, "l2scale": 1e-5, "loss_factor": 2}

    def _fit(self, rows: pd.DataFrame, seed: int) -> None:
        super()._fit(rows, seed)
        self.decoder_ = _decoder_of(self.model_, rows)

    def _sample(self, n_rows: int, seed: int) -> pd.DataFrame:
        return self.decoder_.sample(n_rows, seed)[self.columns_]


def _plain_names(rows: pd.DataFrame) -> list[str]:
    """The names under which SDV sees the columns."""
    return [f"c{i}" for i in range(rows.shape[1])]


def _decoder_of(synthesizer: TVAESynthesizer, rows: pd.DataFrame) -> Decoder:
    """Copy what sampling needs out of a synthesizer that was fitted on `rows`."""
    network = synthesizer._model
    position = {name: i for i, name in enumerate(_plain_names(rows))}
    columns = [
        _column_of(info, rows.iloc[:, position[info.column_name]])
        for info in network.transformer._column_transform_info_list
    ]
    layers = [parameter.detach().cpu().numpy() for parameter in network.decoder.seq.parameters()]
    noise = network.decoder.sigma.detach().cpu().numpy()
    return Decoder(layers, noise, columns)


def _column_of(info: Any, cells: pd.Series) -> dict[str, Any]:
    """One entry of `Decoder.columns`, from ctgan's record of how it encoded these cells."""
    column: dict[str, Any] = {"name": cells.name, "width": int(info.output_dimensions)}
    encoding = info.transform
    if info.column_type == "discrete":
        column["levels"] = [value if is_category(cells) else float(value) for value in encoding.dummies]
        return column
    mixture, used = encoding._bgm_transformer, encoding.valid_component_indicator
    deviations = np.sqrt(mixture.covariances_.ravel()[used])
    column["means"] = mixture.means_.ravel()[used].tolist()
    column["spreads"] = (encoding.STD_MULTIPLIER * deviations).tolist()
    column["range"] = [float(cells.min()), float(cells.max())]
    column["digits"] = _decimal_places(cells)
    return column


def _decimal_places(cells: pd.Series) -> int:
    """The fewest digits after the point to which the cells can be rounded without changing."""
    for digits in range(_MOST_DIGITS):
        if (cells.round(digits) == cells).all():
            return digits
    return _MOST_DIGITS
