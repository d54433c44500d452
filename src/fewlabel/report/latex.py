"""Tables as LaTeX that fits on a page."""

import re
from collections.abc import Iterable
from typing import Any

_ROWS_A_PAGE = 25
_ESCAPES = str.maketrans(
    {c: f"\\{c}" for c in "&%$#_{}"}
    | {c: f"{{{c}}}" for c in "[]*"}  # after a line's end, these would be its options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "†": r"\dag{}", "≤": r"$\le$"}
)
# It shrinks only a table that is too wide, and does nothing in a document without graphicx.
_TABLE = r"""\begin{table}
\caption{%s}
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


def latex_table(title: str, header: Iterable[Any], rows: list[list[tuple[str, bool]]]) -> str:
    """Each cell is its text, and whether it is bold. A long table continues in further floats."""
    names = [(name, False) for name in header]
    pages = [rows[at : at + _ROWS_A_PAGE] for at in range(0, len(rows), _ROWS_A_PAGE)]
    captions = [title.translate(_ESCAPES) + ", continued" * bool(number) for number in range(len(pages))]
    return "".join(
        _TABLE % (caption, "l" * len(names), _line(names), "\n".join(map(_line, page)))
        for caption, page in zip(captions, pages)
    )


def _line(cells: list[tuple[Any, bool]]) -> str:
    return " & ".join(_cell(str(text).translate(_ESCAPES), bold) for text, bold in cells) + r" \\"


def _cell(text: str, bold: bool) -> str:
    if parts := re.fullmatch(r"(-?[\d.]+) (\([\d.]+\).*)", text):  # a deviation goes under its mean, to save width
        text = rf"\begin{{tabular}}[t]{{@{{}}l@{{}}}}{parts[1]}\\{parts[2]}\end{{tabular}}"
    return rf"\textbf{{{text}}}" if bold else text
