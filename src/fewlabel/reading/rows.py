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
    rf"((class|overall|group|course) )?({_SUMMARY_WORD})|(class|overall|group) (mean|m[ai][xn])|highest|lowest|\d\d?%"
    r"|(st(an)?d(ard)?\W*)(dev\w*)?|variance|\w+ quartile|weight(ing)?s?|pass (mark|rate)|out of|max\w* (points|marks?)"
)
# These may also be people's names or logins, so the rest of the row decides.
_PERHAPS_SUMMARY = rf"min|max|mean|sum[am]*|somm[ae]|media|count|mode|range|sd|n|(.* )?({_SUMMARY_WORD})( .*)?"
_NOTE = (
    r"[^\w@=+'\"(-].*|.*(: |[:!]$).*|\d+ (rows|records|students)\b.*"
    r"|(page|printed|exported|generated|downloaded|source|notes?|end of|group|section|class) .*"
)
_STATISTICS = ["min", "max", "mean", "median", "sum", "count", "std"]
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
        is_odd = cells.str.lower().str.fullmatch(f"({_SUMMARY}|{_PERHAPS_SUMMARY}|{lms.TEST_STUDENT})[.:]?", na=True)
        suspects |= set(table.index[is_odd.to_numpy(bool) | cells.isin([str(name)]).to_numpy(bool)])
    # A merged cell fills its whole row with one text.
    if table.shape[1] > 2:
        first, second = (as_text(table.iloc[:, position]).fillna("") for position in (0, 1))
        suspects |= set(table.index[(first == second).to_numpy(bool) & (first != "").to_numpy(bool)])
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
        head = table.head(200)
        self.text_columns = {name for name in head if as_text(head[name]).str.fullmatch(_NUMBER, na=True).mean() < 0.5}
        self.most_words = int(ids.str.count(" ").max()) + 1 if len(ids) else 0

    def reason(self, line: int, row: dict[object, object]) -> str | None:
        cells = {name: text for name, value in row.items() if not pd.isna(value) and (text := key(value)) not in BLANK}  # type: ignore[call-overload]
        texts = [text for text in cells.values() if not re.fullmatch(_NUMBER, text)]
        names = [cells[name] for name in self.labels if name in cells]
        if not cells:
            only_dashes = any(str(value) in ("-", "--", "–", "—") for value in row.values())
            return "empty" if only_dashes else None
        if sum(cells.get(name) == heading for name, heading in zip(row, self.headings)) > max(1, len(row) / 2):
            return "the headings again"
        if any(re.fullmatch(lms.TEST_STUDENT, text) for text in texts):
            return "Canvas's test student"
        if texts and re.fullmatch(lms.SETTINGS, texts[0]) and (not names or texts[0] in names):
            return "Canvas's settings"
        if line == self.table.index[0] and self._is_units(cells, texts, names):
            return "units"
        if len(set(cells.values())) == 1 and texts:
            is_merged = len(cells) > 2 and len(cells) >= len(row) - 1
            if is_merged or self._is_note(str(row[next(iter(cells))]), bool(names)):
                return "a note"
        label = next((name for name in names if name in texts), names[0] if names else texts[0] if texts else "")
        return "a summary" if self._is_summary(line, label.removesuffix(":"), cells, texts, names) else None

    def _is_units(self, cells: dict[object, str], texts: list[str], names: list[str]) -> bool:
        """Known units, or short words that have no id and stand over numbers alone."""
        if all(re.fullmatch(_UNIT, text) for text in cells.values()):
            return True
        over_numbers = len(texts) == len(cells) and not set(cells) & self.text_columns
        return self.is_named and not names and len(self.table) > 2 and over_numbers

    def _is_note(self, text: str, in_naming_column: bool) -> bool:
        """One text and nothing else. It may be a student who has done nothing yet."""
        words = text.split()
        reads_as_note = bool(re.fullmatch(_NOTE, text.lower()))
        is_sentence = len(words) >= 4 and 2 * sum(word[0].islower() for word in words) > len(words)
        if not (in_naming_column and self.is_named):
            return is_sentence or (len(words) >= 3 and reads_as_note)
        if not re.search(r"\w", text):  # a rule or a fence, such as *** or ```
            return True
        if self.ids_have_digits and re.search(r"\d", words[0]) and not words[0].isdigit():
            return False
        is_longer = len(words) > self.most_words
        return is_sentence or (reads_as_note and (is_longer or not self.ids_have_digits))

    def _is_summary(self, line: int, label: str, cells: dict[object, str], texts: list[str], names: list[str]) -> bool:
        other_text = any(text.removesuffix(":") != label for text in texts)
        if not self.is_named:  # the label may be a category, such as a grade of "Average"
            first = next(iter(self.labels.values()))
            if other_text or not label or (first.str.lower() == label).sum() > 1 or line != self.table.index[-1]:
                return False
        if re.fullmatch(_SUMMARY, label) and (label in texts or len(self.table) > 1):
            return bool(names) or not other_text
        numbers = {name: text for name, text in cells.items() if text not in texts and name not in self.labels}
        if other_text or not numbers:
            return False
        unlike_an_id = self.ids_have_digits and not re.search(r"\d", label)
        is_last = line in self.table.index[-_LAST_ROWS:] and not self._has_id_after(line)
        if re.fullmatch(_PERHAPS_SUMMARY, label):
            lacks_text = bool(self.text_columns - set(self.labels) - set(cells))
            if unlike_an_id and (lacks_text or (is_last and names)):
                return True
            return self._equal(line, numbers, _STATISTICS)
        if is_last and len(numbers) > 1 and (unlike_an_id or not names):
            return self._equal(line, numbers, _STATISTICS if label else ["mean", "sum"])
        return False

    def _has_id_after(self, line: int) -> bool:
        return self.ids_have_digits and bool(next(iter(self.labels.values())).loc[line + 1 :].str.contains(r"\d").any())

    def _equal(self, line: int, numbers: dict[object, str], statistics: list[str]) -> bool:
        """Do the row's numbers all equal one statistic of the students above it, to the digits that it shows?"""
        shown = pd.Series(numbers).str.replace(",", ".").str.rstrip("% ")
        rounding = 0.51 * 10.0 ** -shown.str.partition(".")[2].str.len().clip(upper=6)
        above = self.table.loc[: line - 1]
        labels = next(iter(self.labels.values()))[above.index].str.lower()
        if self.ids_have_digits:
            is_student = labels.str.contains(r"\d", na=False)
        else:
            is_student = ~labels.str.fullmatch(f"({_SUMMARY}|{_PERHAPS_SUMMARY})", na=True)
        students = above.loc[is_student.to_numpy(bool)]
        values = students[list(numbers)].apply(lambda cells: _loosely_numbers(as_text(cells)))
        if len(values) < 3:
            return False
        return bool((values.agg(statistics).sub(_loosely_numbers(shown)).abs() <= rounding).all(axis=1).any())


def _loosely_numbers(text: pd.Series) -> pd.Series:
    plain = text.str.replace(",", ".").str.rstrip("% ")
    return pd.to_numeric(plain.astype(object).where(plain.notna(), np.nan), errors="coerce")
