"""What a column of a user's file is: a quantity, a category, or no feature at all."""

import re
import unicodedata

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.errors import UserError
from fewlabel.reading import lms
from fewlabel.reading.cells import as_text, key
from fewlabel.reading.columns import CellReader, Column
from fewlabel.reading.numbers import PLAIN, WORD, Parsed

# Patterns for a heading's words.
_THING = (
    r"course|module|program|school|class|group|section|campus|subject|department|faculty|unit|degree|major|track"
    r"|city|town|state|country|county|region|district|province|site|college|institution|language|device|browser"
)
_PERSON = (
    rf"(?!.*({_THING})).*name|student|learner|pupil|login|(pre)?nom|nombre|apellidos?|nome"
    r"|ονομα|επωνυμο|επιθετο|ονοματεπωνυμο|πατρωνυμο|фио|имя|фамилия|姓名"
)
_CONTACT = r"\b(phone|telephone|mobile|tel|street|postcode|zip|ssn|passport|ip|τηλεφωνο)\b"
_ID = r"\b(id|uid|uuid|idnumber|(student|user|course|class)id|code|matri[ck]\w*|αμ|κωδικος)$|^id\b|^#$"
_NUMBERED = r"\b(number|no|nr|num|key|row)$"
_PERSONAL = r"^(id|uid|uuid|idnumber|id number|#)$|\b(student|learner|pupil|user|sis|login|person|candidate|matri[ck])"
_MEASURE = (
    r"\b(sec(ond)?s?|m(illi)?s|min(ute)?s?|hours?|days?|duration|online|spent|clicks?|views?|visits?|logins|posts?|count"
    r"|attempts?|score|marks?|grade|points|quiz|index|rank|income|fees?|amount|bytes|words|lines|credits?|age|total)\b"
)
_NOTES = (
    r"\b([ck]om+ent\w*|notes|remar[kq]\w*|feedback|description|(an|be)merkung\w*|notiz\w*|observa[ct]\w*|opmerking\w*"
    r"|uwagi|σχολια|παρατηρησεις|коммент\w*|примечан\w*|заметк\w*)\b|备注"
)

# Patterns for cells. With a year of two digits and dots, 09.03.01 is a programme's code and 09.03.24 a date.
_MONTH = r"(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DAY = r"([0-2]?\d|3[01])"
_DATE = (
    rf"([a-z]+,? )?(\d{{4}}[-/.]{_DAY}[-/.]{_DAY}|{_DAY}[-/.]{_DAY}[-/.](\d{{4}}|(1[5-9]|[23]\d))"
    rf"|{_DAY}[-/]{_DAY}[-/]\d\d|{_DAY}\.?[ -]{_MONTH}(,?[ -]\d{{2,4}})?|{_MONTH} {_DAY},? \d{{4}})([ t,].*)?"
)
_DATES = "dates, which do not carry over to another term; give days since the course began"
AN_ID = "an id"
_FEW_VALUES = 6  # a column with no more distinct values than this is a category, whatever its name


def words_of(name: str) -> str:
    """'StudentID' and 'student_id' become 'student id'."""
    bare = "".join(c for c in unicodedata.normalize("NFD", name) if not unicodedata.combining(c))
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_\-.()/]", " ", bare).lower().split())


def feature_of(name: str, reader: CellReader, *, screen: bool) -> Column | str:
    """The column as a feature, or the reason why it is none. Without `screen`, every column is one."""
    cells, words = reader.table[name], words_of(name)
    if screen and key(name) == lms.DOWNLOAD_TIME:
        return "the time of the download"
    is_typed_category = cells.dtype.kind in "bM" or isinstance(cells.dtype, pd.CategoricalDtype)
    share = 0 if is_typed_category else reader.parsed(name).share_of_numbers()
    # A few words among many numbers are notes such as "absent", which reading asks the user about.
    if share < 1 and not (share and _is_mostly_numbers(reader.parsed(name))):
        return (screen and _unfit_text(words, cells)) or reader.learn_category(name)
    is_label = re.search(f"{_ID}|{_CONTACT}", words) and not re.search(_MEASURE, words)
    if screen and share < 1 and (is_label or _looks_like_dates(cells)):
        return _unfit_text(words, cells) or reader.learn_category(name)
    if screen and not re.search(_MEASURE, words) and _is_coded(words, cells):
        return reader.learn_category(name)
    parsed = reader.parsed(name)
    if screen and (parsed.form[:-1] <= PLAIN).all():
        numbers = parsed.point[parsed.codes]
        known = numbers[~np.isnan(numbers)]
        if len(known) and not (known % 1).any() and not re.search(_MEASURE, words):
            if reason := _unfit_integers(words, known):
                return reason
            if re.search(_ID, words) or re.fullmatch(rf"({_THING})\w* (number|no|nr)", words):
                return reader.learn_category(name)
    try:
        return reader.learn_number(name)
    except UserError as error:
        error.args = (f"{error} Or leave the column out with dataset.drop.",)
        raise


def _is_mostly_numbers(parsed: Parsed) -> bool:
    n_numbers, n_words = (parsed.form > WORD).sum(), (parsed.form == WORD).sum()
    return n_numbers + n_words > _FEW_VALUES and (parsed.share_of_numbers() >= 0.5 or n_numbers > 3 * n_words)


def _is_coded(words: str, cells: pd.Series) -> bool:
    """Numbers that are names, by their heading or by how they are written: 007, or 09/23."""
    text = as_text(cells.head(2000)).dropna()
    if text.nunique() > 0.5 * len(text):
        return False
    if re.fullmatch(r"section|campus|program\w*|school|intake|cohort", words) or text.str.fullmatch(r"\dE\d").all():
        return True
    if text.str.fullmatch(r"(0\d|1[0-2])/[123]\d").all():
        return text.str[3:].nunique() > 1
    return bool(text.str.fullmatch(r"\d{3,}").all() and text.str.startswith("0").any())


def _unfit_integers(words: str, known: Array) -> str | None:
    distinct = np.unique(known)
    if len(distinct) < 2:
        return None
    all_differ, steps = len(distinct) >= max(0.9 * len(known), 5), np.diff(distinct)
    if re.search(_CONTACT, words) and np.median(distinct) >= 1000:
        return "contact details"
    if re.search(f"{_ID}|{_NUMBERED}", words) and re.search(_PERSONAL, words) and len(distinct) > _FEW_VALUES:
        return AN_ID
    if all_differ and distinct[0] >= 1000 and re.fullmatch(r"candidate|student|learner|pupil|user", words):
        return AN_ID
    if re.search(_ID, words) and len(distinct) > max(0.5 * len(known), _FEW_VALUES):
        return AN_ID
    is_timestamp = 1.2e9 < distinct[0] < 2.2e9 and distinct[-1] - distinct[0] < 1e8  # seconds since 1970
    is_day = distinct[0] > 19_000_100 and distinct[-1] < 21_000_000 and (distinct % 10_000 <= 1231).all()
    if is_timestamp or is_day:
        return _DATES
    if all_differ and len(distinct) >= 8 and (steps == steps[0]).all():
        return "it counts the rows"
    digits = len(f"{distinct[-1]:.0f}")
    equally_long = distinct[0] >= 10 ** (digits - 1)
    # Five or six digits may be a count of seconds, but such counts do not all begin alike.
    is_long = (
        digits > 6 or (digits >= 5 and distinct[-1] < 1.5 * distinct[0]) or (digits > 3 and re.search(_NUMBERED, words))
    )
    if all_differ and equally_long and is_long:
        return f"it looks like an id: nearly all its numbers differ, and all have {digits} digits"
    return None


def _looks_like_dates(cells: pd.Series) -> bool:
    sample = as_text(cells.dropna().head(2000)).dropna().str.lower()
    return cells.dtype.kind == "M" or (len(sample) > 0 and sample.str.fullmatch(_DATE).mean() > 0.7)


def _unfit_text(words: str, cells: pd.Series) -> str | None:
    if _looks_like_dates(cells):
        return _DATES
    text = as_text(cells).dropna()
    sample, n_distinct = text.head(2000), text.str.lower().nunique()
    if sample.empty:
        return None
    if sample.str.contains(r"\S@\S+\.\S").mean() > 0.2:
        return "e-mail addresses"
    if re.fullmatch(_PERSON, words) and n_distinct > (2 if words.endswith("name") else _FEW_VALUES):
        return "names"
    if n_distinct < _FEW_VALUES:
        return None
    spaces = sample.str.count(" ").mean()
    if re.search(_CONTACT, words) and sample.str.contains(r"\d").mean() > 0.5:
        return "contact details"
    if re.search(_ID, words) and re.search(_PERSONAL, words):
        return AN_ID
    if n_distinct > 0.5 * len(text):
        return "a different value in most rows, as ids, names and free text have"
    if re.search(_NOTES, words) and spaces >= 1:
        return "free text"
    # In any language, remarks are several words long and seldom repeat, though a stock phrase may fill most rows.
    counts = sample.value_counts()
    once = pd.Series(counts.index[counts == 1])
    if len(once) > max(10, 0.8 * len(counts)) and once.str.count(" ").mean() >= 2:
        return "free text"
    return None
