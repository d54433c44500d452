"""Tables as LaTeX that fits on a page."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_ROWS_A_PAGE = 25
_MEAN_AND_DEVIATION = re.compile(r"(-?[\d.]+) (\([\d.]+\).*)")
_ESCAPES = str.maketrans(
    {c: f"\\{c}" for c in "&%$#_{}"}
    | {c: f"{{{c}}}" for c in "[]*"}  # after a line's end, these would be its options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "†": r"\dag{}", "‡": r"\ddag{}", "≤": r"$\le$"}
)
# It shrinks only a table that is too wide, and does nothing in a document without graphicx.
_TABLE = r"""\begin{table}
\caption{%s}%s
\centering\setlength{\tabcolsep}{4pt}\providecommand{\resizebox}[3]{#3}
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{\begin{tabular}{%s}
\hline
%s
\hline
%s
\hline
\end{tabular}}
\end{table}
"""


class Cell(NamedTuple):
    text: str
    bold: bool = False


def latex_table(name: str, title: str, header: Iterable[object], rows: list[list[Cell]]) -> str:
    """A long table continues in further floats."""
    names = [Cell(str(name)) for name in header]
    alignment = "l" * len(names)
    floats = []
    for start in range(0, len(rows), _ROWS_A_PAGE):
        caption, label = title.translate(_ESCAPES), rf"\label{{tab:{name}}}"
        if start:
            caption, label = rf"Table~\ref{{tab:{name}}}, continued", ""
        body = "\n".join(_line(row) for row in rows[start : start + _ROWS_A_PAGE])
        floats.append(_TABLE % (caption, label, alignment, _line(names), body))
    return "".join(floats)


def _line(cells: list[Cell]) -> str:
    return " & ".join(_typeset(cell) for cell in cells) + r" \\"


def _typeset(cell: Cell) -> str:
    text = str(cell.text).translate(_ESCAPES)
    if score := _MEAN_AND_DEVIATION.fullmatch(text):  # a deviation goes under its mean, to save width
        mean, deviation = score.groups()
        text = rf"\begin{{tabular}}[t]{{@{{}}l@{{}}}}{mean}\\{deviation}\end{{tabular}}"
    return rf"\textbf{{{text}}}" if cell.bold else text
