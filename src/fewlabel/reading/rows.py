"""Which rows under the headings are no students. A row that may be one is kept."""

import re

import numpy as np
import pandas as pd

from fewlabel.reading import lms
from fewlabel.reading.cells import BLANK, as_text, key

_SUMMARY_WORD = (
    r"(sub|grand )?tota(l|ls|le|al|ux)|averages?|avg|median[ae]?|minimum|maximum|mittelwert|durchschnitt|summe"
    r"|gesamt\w*|moyenne|promedio|média|gemiddelde|średnia|razem|ortalama|toplam"
    r"|среднее|итого|всего|σύνολο|μέσος όρος|平均\w?|[合总]计"
)
_SUMMARY = (
    rf"(\w+ ){{0,2}}({_SUMMARY_WORD})( .*)?|(class|overall|group) (mean|m[ai][xn])|(st(an)?d(ard)?\W*)(dev\w*)?"
    r"|\d\d?%|highest|lowest"
)
_SUMMARY_OR_NAME = r"min|max|mean|sum[am]*|somm[ae]|media|count|mode|range|sd|n"  # Min and Max are also names
_NOTE = r"[^\w@=+'\"(-].*|.*(: |[.:!]$).*|(page|printed|exported|generated|downloaded|source|notes?|end of) .*"
_UNIT = r"\(.*\)|\[.*\]|[-%]|units?|points|pts|min|minutes|hours|days|count"
_NUMBER = r"\W?\d[\d\W]*(e\W?\d+)?"
_LAST_ROWS = 8  # where a summary with an unknown label, or none, is looked for


def non_students(table: pd.DataFrame, id_column: object = None) -> dict[int, str]:
    """By index, why each such row is no student."""
    if table.empty:
        return {}
    naming = _naming_columns(table, id_column)
    labels = {name: as_text(table[name]) for name in naming or table.columns[:1]}
    suspects = {*table.index[:3], *table.index[-_LAST_ROWS:], *table.index[table.notna().sum(axis=1) == 1]}
    for name, cells in labels.items():
        is_odd = cells.str.lower().str.fullmatch(f"({_SUMMARY}|{_SUMMARY_OR_NAME}|.*test.*)[.:]?", na=True)
        suspects |= set(table.index[is_odd.to_numpy(bool) | cells.isin([str(name)]).to_numpy(bool)])
    judge = _Judge(table, labels, is_named=bool(naming))
    rows = table.loc[sorted(suspects)]
    reasons = {line: judge.reason(line, row) for line, row in zip(rows.index, rows.to_dict("records"))}
    return {line: reason for line, reason in reasons.items() if reason}


def _naming_columns(table: pd.DataFrame, id_column: object) -> list[object]:
    """Where a summary's label may stand: the id, and the first column that differs from row to row as ids do."""
    sample = table.head(200)
    for name in table.columns[:1] if id_column is not None else table.columns:
        cells = as_text(sample[name]).dropna()
        if len(cells) >= 5 and cells.nunique() >= 0.8 * len(cells) and cells.str.fullmatch(r"\d*[.,]\d+").mean() < 0.5:
            return list(dict.fromkeys([name] if id_column is None else [id_column, name]))
    return [] if id_column is None else [id_column]


class _Judge:
    def __init__(self, table: pd.DataFrame, labels: dict[object, pd.Series], *, is_named: bool) -> None:
        self.table, self.labels, self.is_named = table, labels, is_named
        self.headings = [key(name) for name in table.columns]
        ids = next(iter(labels.values()))[table.notna().sum(axis=1) > 1].dropna().head(1000)
        self.ids_have_digits = is_named and len(ids) > 0 and ids.str.contains(r"\d").mean() > 0.5
        self.most_words = int(ids.str.count(" ").max()) + 1 if len(ids) else 0

    def reason(self, line: int, row: dict[object, object]) -> str | None:
        cells = {name: text for name, value in row.items() if not pd.isna(value) and (text := key(value)) not in BLANK}  # type: ignore[call-overload]
        texts = [text for text in cells.values() if not re.fullmatch(_NUMBER, text)]
        names = [cells[name] for name in self.labels if name in cells]
        if not cells:
            return None
        if sum(cells.get(name) == heading for name, heading in zip(row, self.headings)) > max(1, len(row) / 2):
            return "the headings again"
        if set(texts) & set(lms.TEST_STUDENTS):
            return "Canvas's test student"
        if texts and texts[0] in lms.SETTING_CELLS and (not names or texts[0] in names):
            return "Canvas's settings"
        if line == self.table.index[0] and all(re.fullmatch(_UNIT, text) for text in cells.values()):
            return "units"
        if len(set(cells.values())) == 1 and texts and self._is_note(str(row[next(iter(cells))]), bool(names)):
            return "a note"
        label = next((name for name in names if name in texts), names[0] if names else texts[0] if texts else "")
        return "a summary" if self._is_summary(line, label.removesuffix(":"), cells, texts, names) else None

    def _is_note(self, text: str, in_naming_column: bool) -> bool:
        """One text and nothing else. It may be a student who has done nothing yet."""
        words, has_digit = len(text.split()), bool(re.search(r"\d", text))
        if not (in_naming_column and self.is_named):
            return words >= 7 or (words >= 3 and bool(re.fullmatch(_NOTE, text.lower())))
        if self.ids_have_digits:
            unlike_ids = words >= self.most_words + 2 or (words > self.most_words and not has_digit)
            return unlike_ids or (not has_digit and bool(re.fullmatch(_NOTE, text.lower())))
        return words >= 7 or (bool(re.fullmatch(_NOTE, text.lower())) and not text.endswith("."))

    def _is_summary(self, line: int, label: str, cells: dict[object, str], texts: list[str], names: list[str]) -> bool:
        other_text = any(text.removesuffix(":") != label for text in texts)
        if not self.is_named:  # the label may be a category, such as a grade of "Average"
            first = next(iter(self.labels.values()))
            if other_text or not label or (first.str.lower() == label).sum() > 1 or line != self.table.index[-1]:
                return False
        if re.fullmatch(_SUMMARY, label) and (label in texts or len(self.table) > 1):
            return bool(names) or not other_text
        numbers = {name: text for name, text in cells.items() if text not in texts and name not in self.labels}
        unlike_an_id = not names or (self.ids_have_digits and not re.search(r"\d", label))
        if other_text or not numbers:
            return False
        if re.fullmatch(_SUMMARY_OR_NAME, label):
            return unlike_an_id or self._equal(line, numbers, ["min", "max", "mean", "sum", "count"])
        is_last = line in self.table.index[-_LAST_ROWS:]
        return is_last and unlike_an_id and len(numbers) > 1 and self._equal(line, numbers, ["mean", "sum"])

    def _equal(self, line: int, numbers: dict[object, str], statistics: list[str]) -> bool:
        """Do the row's numbers all equal one statistic of the students above it, to the digits that it shows?"""
        shown = pd.Series(numbers).str.replace(",", ".").str.rstrip("% ")
        rounding = 0.51 * 10.0 ** -shown.str.partition(".")[2].str.len().clip(upper=6)
        above = self.table.loc[: line - 1]
        labels = next(iter(self.labels.values()))[above.index].str.lower()
        students = above.loc[~labels.str.fullmatch(f"({_SUMMARY}|{_SUMMARY_OR_NAME})", na=True).to_numpy(bool)]
        values = students[list(numbers)].apply(lambda cells: _loosely_numbers(as_text(cells)))
        if len(values) < 3:
            return False
        return bool((values.agg(statistics).sub(_loosely_numbers(shown)).abs() <= rounding).all(axis=1).any())


def _loosely_numbers(text: pd.Series) -> pd.Series:
    plain = text.str.replace(",", ".").str.rstrip("% ")
    return pd.to_numeric(plain.astype(object).where(plain.notna(), np.nan), errors="coerce")
