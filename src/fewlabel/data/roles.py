"""Which columns of a user's file must not be features."""

import re
import unicodedata

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.reading.cells import as_text

_PERSON = (
    r"(?!.*(course|module|program|school|class|group|section|campus|subject|department|faculty|unit)).*name"
    r"|student|learner|surname|forename|login|(pre)?nom|nombre|apellidos?|nome"
    r"|ονομα|επωνυμο|επιθετο|ονοματεπωνυμο|πατρωνυμο"
)
_CONTACT = r"\b(phone|telephone|mobile|tel|street|postcode|zip|ssn|passport|ip|τηλεφωνο)\b"
_ID = r"\b(id|uid|uuid|idnumber|studentid|userid|number|no|nr|num|code|key|index|row|matricul\w*|αμ|κωδικος)$|^id\b|^#$"
_NOTES = r"\b(comments?|notes|remarks?|feedback|description|σχολια|παρατηρησεις)\b"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    rf"(?i)([a-z]+,? )?(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){{1,2}}"
    rf"|\d\d?[ -]{_MONTH},?[ -]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})([ T,].*)?"
)
_DATE_REASON = "dates, which do not carry over to another term; give days since the course began"


def _words(name: str) -> str:
    """'StudentID' and 'student_id' become 'student id'."""
    bare = "".join(c for c in unicodedata.normalize("NFD", name) if not unicodedata.combining(c))
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_\-.()/]", " ", bare).lower().split())


def unfit_numbers(name: str, numbers: Array) -> str | None:
    """Why a column of numbers is no feature, or None if it may be one."""
    known, words = numbers[~np.isnan(numbers)], _words(name)
    distinct = np.unique(known)
    if len(distinct) < 20 or (distinct % 1).any():
        return None
    if re.search(_CONTACT, words) and np.median(distinct) >= 1000:
        return "contact details"
    unique = len(distinct) > 0.9 * len(known)
    counts_rows = unique and distinct[-1] - distinct[0] < 1.05 * len(distinct) and len(distinct) > 101
    long = unique and distinct[0] >= 10**5 and distinct[-1] < 10 * distinct[0]
    named = re.search(_ID, words) and (len(distinct) > 0.5 * len(known) or re.search(r"\bid\b", words))
    return "an id" if counts_rows or long or named or (np.diff(known) == 1).all() else None


def unfit_text(name: str, cells: pd.Series) -> str | None:
    """Why a column of text is no feature, or None if it is a category."""
    if cells.dtype.kind in "mM":
        return _DATE_REASON
    text, words = as_text(cells).dropna(), _words(name)
    sample, distinct = text.head(2000), text.str.lower().nunique()
    if sample.empty:
        return None
    if sample.str.contains(r"\S@\S+\.\S").mean() > 0.2:
        return "e-mail addresses"
    if sample.str.fullmatch(_DATE).mean() > 0.5:
        return _DATE_REASON
    if re.fullmatch(_PERSON, words) and distinct > 2:
        return "names"
    if distinct <= 5:
        return None
    if re.search(_CONTACT, words):
        return "contact details"
    if re.search(_NOTES, words) or (distinct > 20 and sample.str.count(" ").mean() >= 5):
        return "free text"
    if distinct > 0.5 * len(text) or (distinct > 50 and distinct > 0.1 * len(text)):
        return "a different value for most rows: ids, names or free text"
    return None


def unfit_label(name: str) -> str | None:
    """Why a column that mixes numbers and text is no feature, going by its name alone."""
    words = _words(name)
    return "contact details" if re.search(_CONTACT, words) else "an id" if re.search(_ID, words) else None
