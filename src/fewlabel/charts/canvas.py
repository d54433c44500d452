"""Making figures, and turning them into vector files."""

import io
import math

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # a $ in a column's name is a dollar sign
        "svg.fonttype": "none",
        "svg.hashsalt": "fewlabel",
        "pdf.fonttype": 42,
        "font.size": 9,
        "axes.titlesize": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
    }
)
_WIDTH, _PANEL_HEIGHT, _LEGEND_WIDTH = 11.0, 3.0, 2.4  # inches
MOST_PANELS = 12


def panels(
    titles: list[str], *, left: float = 0.7, height: float = _PANEL_HEIGHT, legend: bool = True, across: int = 3
) -> tuple[Figure, list[Axes]]:
    """A grid of titled plots. Margins are fixed, since automatic layout triples the time of a report."""
    titles = titles[:MOST_PANELS]
    columns = 2 if len(titles) == 4 and across > 1 else min(len(titles), across)
    rows = math.ceil(len(titles) / columns)
    figure = Figure((_WIDTH, height * rows))
    right = _WIDTH - (_LEGEND_WIDTH if legend else 0.2)
    step, axes = right / columns, []
    for i, title in enumerate(titles):
        x, y = (i % columns) * step + left, (rows - 1 - i // columns) * height + 0.55
        box = (x / _WIDTH, y / (height * rows), (step - left) / _WIDTH, (height - 0.9) / (height * rows))
        axes.append(figure.add_axes(box, title=title))
        axes[-1].locator_params(nbins=5)
    return figure, axes


def add_legend(figure: Figure) -> None:
    named = {label: line for ax in figure.axes for line, label in zip(*ax.get_legend_handles_labels())}
    figure.legend(
        named.values(), named, loc="upper left", bbox_to_anchor=(1 - (_LEGEND_WIDTH - 0.1) / _WIDTH, 1), fontsize=8
    )


def rendered(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=kind, metadata={"Date": None} if kind == "svg" else {"CreationDate": None})
    return file.getvalue()
