"""Finding a list's students in another table."""

import pandas as pd

from fewlabel.arrays import Array
from fewlabel.courses.people import match
from fewlabel.reading.cells import as_text


def positions_in(ours: pd.Series, theirs: pd.Series, source: str) -> Array:
    """For each of `theirs`, its position among `ours`, or -1. A spreadsheet may have dropped leading zeros."""
    known, named = (as_text(ids.reset_index(drop=True)) for ids in (ours, theirs))
    # A student without an id is named by a line, which is someone else's in another file.
    known = known.mask(known.str.startswith("(no id,").fillna(False))
    return match([{"id": known}], {"id": named}, source)
