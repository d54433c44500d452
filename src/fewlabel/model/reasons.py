"""Which columns moved a row's score."""

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.recipe.classifier import FewLabelClassifier
from fewlabel.seeding import global_seed


def contributions(classifier: FewLabelClassifier, features: pd.DataFrame) -> Array:
    """Shapley values: how much each raw column raises each row's score above that of the average row."""
    import shap

    source = classifier.encoder_.source_
    encoded = np.vstack([classifier.typical_, classifier.encoder_.transform(features)])

    def score(donors: Array) -> Array:
        """Each cell of `donors` names the row that its column comes from, so a category moves as one."""
        mixed = encoded[donors.astype(int)[:, source], np.arange(len(source))]
        return classifier.method_.predict_proba(mixed)[:, classifier.decision_.positive]

    n_rows, n_columns = features.shape
    own = np.repeat(np.arange(1.0, n_rows + 1)[:, None], n_columns, axis=1)
    with global_seed(0):
        explainer = shap.KernelExplainer(score, np.zeros((1, n_columns)))
        return explainer.shap_values(own, nsamples=2 * n_columns + 64, l1_reg=0, silent=True)
