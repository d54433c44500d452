"""SDV's synthesizers. SDV is under the Business Source License: see docs/licences.md."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import joblib
import numpy as np
import pandas as pd
import torch
from sdv.metadata import Metadata
from sdv.single_table import CTGANSynthesizer, GaussianCopulaSynthesizer, TVAESynthesizer

from fewlabel import params
from fewlabel.data.encoding import is_category
from fewlabel.errors import UserError
from fewlabel.generators.base import Generator
from fewlabel.generators.decoder import Decoder
from fewlabel.seeding import global_seed


@contextmanager
def _seeded(seed: int, gpu: bool = False) -> Iterator[None]:
    """Repeatable, quiet, and on this core: from 500 rows on, SDV would start a process for each."""
    with (
        global_seed(seed),
        torch.random.fork_rng(devices=None if gpu else []),
        joblib.parallel_config(backend="sequential"),
        warnings.catch_warnings(action="ignore"),
    ):
        torch.manual_seed(seed)
        yield


class Copula(Generator):
    """SDV's Gaussian copula."""

    synthesizer: ClassVar[Any] = GaussianCopulaSynthesizer

    def _settings(self) -> dict[str, Any]:
        return {}

    def _fit(self, rows: pd.DataFrame, seed: int) -> None:
        # Types are declared and names are plain: left to guess, SDV invents e-mail addresses for `emails_sent`.
        self.columns_ = list(rows.columns)
        plain = rows.set_axis([f"c{i}" for i in range(rows.shape[1])], axis=1)
        kinds = {
            name: {"sdtype": "categorical" if is_category(cells) else "numerical"} for name, cells in plain.items()
        }
        with _seeded(seed, getattr(self, "gpu", False)):
            metadata = Metadata.load_from_dict({"tables": {"rows": {"columns": kinds}}})
            self.model_ = self.synthesizer(metadata, **self._settings())
            self.model_.fit({"rows": plain})

    def _sample(self, n_rows: int, seed: int) -> pd.DataFrame:
        with _seeded(seed, getattr(self, "gpu", False)):
            self.model_.reset_sampling()
            self.model_._set_random_state(seed)  # else every sample follows one seed of SDV's own
            return self.model_.sample(n_rows)["rows"].set_axis(self.columns_, axis=1)


class CTGAN(Copula):
    """SDV's conditional GAN."""

    synthesizer = CTGANSynthesizer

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
        random_state: Any = None,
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


class TVAE(CTGAN):
    """SDV's tabular VAE with the paper's settings. `decoder_` samples from it without SDV or torch."""

    synthesizer = TVAESynthesizer

    def _settings(self) -> dict[str, Any]:
        shape = {"embedding_dim": 128, "compress_dims": (128, 128), "decompress_dims": (128, 128)}
        return {**super()._settings(), **shape, "l2scale": 1e-5, "loss_factor": 2}

    def _fit(self, rows: pd.DataFrame, seed: int) -> None:
        super()._fit(rows, seed)
        network, columns = self.model_._model, []
        for info in network.transformer._column_transform_info_list:
            cells = rows.iloc[:, int(info.column_name[1:])]
            column: dict[str, Any] = {"name": cells.name, "width": int(info.output_dimensions)}
            if info.column_type == "discrete":
                column["levels"] = [value if is_category(cells) else float(value) for value in info.transform.dummies]
            else:
                mixture, used = info.transform._bgm_transformer, info.transform.valid_component_indicator
                column["means"] = mixture.means_.ravel()[used].tolist()
                column["spreads"] = (
                    info.transform.STD_MULTIPLIER * np.sqrt(mixture.covariances_.ravel()[used])
                ).tolist()
                column["range"] = [float(cells.min()), float(cells.max())]
                column["digits"] = next((n for n in range(15) if (cells.round(n) == cells).all()), 15)
            columns.append(column)
        *layers, noise = (p.detach().cpu().numpy() for p in (*network.decoder.seq.parameters(), network.decoder.sigma))
        self.decoder_ = Decoder(layers, noise, columns)

    def _sample(self, n_rows: int, seed: int) -> pd.DataFrame:
        return self.decoder_.sample(n_rows, seed)[self.columns_]
