"""The list of students at risk: ranks, reasons, and the file."""

from pathlib import Path

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.data.profile import unlike
from fewlabel.data.schema import matched
from fewlabel.errors import UserError
from fewlabel.files import replacing, write_csv
from fewlabel.model import Model
from fewlabel.reading.cells import as_text
from fewlabel.seeding import global_seed

EXPLAINED_ROWS, REASONS = 500, 3
_EXCEL_ROWS = 2**20 - 1


def rank(model: Model, raw: pd.DataFrame, top: int | None = None) -> tuple[pd.DataFrame, list[str]]:
    """The ranked rows, and what their reader should know."""
    schema = model.schema
    ids = matched(raw, [schema.id])[schema.id] if schema.id else pd.Series(raw.index, name="line")
    features, assessment = model.assess(raw)
    order = np.argsort(-assessment.priority, kind="stable")[:top]
    outputs = model.outputs(assessment).iloc[order].reset_index(drop=True)
    explained = order[:EXPLAINED_ROWS]
    reasons = _reasons(
        contributions(model, features.iloc[explained]),
        matched(raw, schema.kinds).iloc[explained],
        features.iloc[explained],
    )
    first = pd.DataFrame({0: as_text(ids.iloc[order]).array, "rank": np.arange(1, len(order) + 1)})
    title = f"{ids.name} (id)" if ids.name in ("rank", *outputs) else ids.name
    ranked = pd.concat(
        [first.rename(columns={0: title}), outputs[["score", "prediction"]], reasons, outputs.iloc[:, 2:]], axis=1
    )

    positive = schema.classes[schema.positive]
    notes = [
        f"The score is the probability of '{positive}': it was calibrated on the known outcomes."
        if model.facts["calibrated"]
        else f"The score ranks rows by '{positive}'. It was not shown to be calibrated, so do not read it as a chance."
    ]
    notes += [f"Caution: {text}" for text in model.facts["cautions"]]
    if model.facts["simulated"]:
        notes.append("Caution: this model was trained on SIMULATED data. Do not act on its list.")
    if model.facts["uses_groups"]:
        notes.append("Rows are ranked by their margin over their own group's threshold.")
    if columns := unlike(model.facts["profile"], features):
        notes.append(
            f"Caution: these rows look unlike the training rows in {', '.join(columns[:8])}. "
            "Check the units, or train again."
        )
    return ranked, notes


def contributions(model: Model, features: pd.DataFrame) -> Array:
    """Shapley values: how much each raw column raises each row's score above that of the average row."""
    import shap

    classifier = model.classifier
    source = classifier.encoder_.source_
    encoded = np.vstack([classifier.typical_, classifier.encoder_.transform(features)])

    def score(donors: Array) -> Array:
        """Each cell of `donors` names the row that its column comes from, so a category moves as one."""
        mixed = encoded[donors.astype(int)[:, source], np.arange(len(source))]
        return classifier.method_.predict_proba(mixed)[:, classifier.positive_]

    n_rows, n_columns = features.shape
    own = np.repeat(np.arange(1.0, n_rows + 1)[:, None], n_columns, axis=1)
    with global_seed(0):
        explainer = shap.KernelExplainer(score, np.zeros((1, n_columns)))
        return explainer.shap_values(own, nsamples=2 * n_columns + 64, l1_reg=0, silent=True)


def _reasons(values: Array, raw: pd.DataFrame, features: pd.DataFrame) -> pd.DataFrame:
    """The columns that raise the score most, with the values as the file has them."""
    shown = raw.apply(as_text).mask(features.isna().to_numpy()).fillna("(blank)").to_numpy()
    lines = [
        [
            f"{raw.columns[c]} = {cells[c]}" + " (lowers the score)" * bool(row[c] < 0)
            for c in np.argsort(-row, kind="stable")
            if abs(row[c]) > 1e-9
        ]
        for row, cells in zip(values, shown)
    ]
    padded = [(line + [None] * REASONS)[:REASONS] for line in lines]  # type: ignore[list-item]
    return pd.DataFrame(padded, columns=[f"reason_{n}" for n in range(1, REASONS + 1)])


def write_list(ranked: pd.DataFrame, path: Path) -> None:
    """Whole or not at all, and with no cell that a spreadsheet would run."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx" and len(ranked) > _EXCEL_ROWS:
        raise UserError(f"A sheet holds {_EXCEL_ROWS:,} rows, and the list has {len(ranked):,}. Use --top, or a .csv.")
    with replacing(path) as partial:
        if suffix == ".xlsx":
            _write_sheet(ranked, partial)
        elif suffix == ".parquet":
            ranked.to_parquet(partial, index=False)
        else:
            write_csv(ranked, partial)


def _write_sheet(ranked: pd.DataFrame, path: Path) -> None:
    import xlsxwriter

    with path.open("wb") as file, xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet, bold = book.add_worksheet("Ranked"), book.add_format({"bold": True})
        sheet.freeze_panes(1, 1)
        for column, name in enumerate(ranked.columns):
            style = book.add_format({"num_format": "0.000"}) if ranked[name].dtype.kind == "f" else None
            sheet.set_column(column, column, 40 if name.startswith("reason_") else 14, style)
            sheet.write_string(0, column, name, bold)
        for line, row in enumerate(ranked.to_numpy(object, na_value=None), start=1):
            for column, value in enumerate(row):
                if value is not None:
                    (sheet.write_string if isinstance(value, str) else sheet.write_number)(line, column, value)
