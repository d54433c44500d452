"""The control for generators."""

import pandas as pd

from fewlabel.generators.base import Generator


class Resample(Generator):
    """Real rows, drawn again with replacement. It is its training rows, so it is never stored."""

    def _fit(self, rows: pd.DataFrame, seed: int) -> None:
        self.rows_ = rows

    def _sample(self, n_rows: int, seed: int) -> pd.DataFrame:
        return self.rows_.sample(n_rows, replace=True, random_state=seed).reset_index(drop=True)
