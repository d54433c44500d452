"""Making figures, and turning them into vector files."""

import io
import math
from contextlib import AbstractContextManager
from typing import Literal

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

MOST_PANELS = 12
_TICK_INTERVALS = 5  # at most, on each axis

# In inches.
WIDTH = 11.0
_PANEL_HEIGHT = 3.0
_PHONE_WIDTH = 4.6
_LEGEND_LINE = 0.17
_BELOW_AXES = 0.62  # for ticks and the label
_ABOVE_AND_BELOW_AXES = 0.97  # for those and the title
_RIGHT_MARGIN = 0.2
_LEGEND_WIDTH = 2.4
_LEGEND_GAP = 0.1


def drawing_style() -> AbstractContextManager[None]:
    """Our Matplotlib settings, for the length of a `with` block. Figures must be both drawn and saved inside it."""
    return matplotlib.rc_context(
        {
            "text.parse_math": False,  # a $ in a column's name is a dollar sign
            "svg.fonttype": "none",  # text stays text
            "svg.hashsalt": "fewlabel",  # the same figure gives the same file
            "pdf.fonttype": 42,  # TrueType, since publishers refuse Type 3
            "font.size": 9,
            "axes.titlesize": 9,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
        }
    )


def panels(
    titles: list[str], *, left: float = 0.7, height: float = _PANEL_HEIGHT, legend: bool = True, across: int = 3
) -> tuple[Figure, list[Axes]]:
    """A grid of titled plots, at most `across` in a row. Each panel has that `left` margin and `height`, in inches.

    Margins are fixed, since automatic layout triples the time of a report.
    """
    titles = titles[:MOST_PANELS]
    n_columns = min(len(titles), across)
    if len(titles) == 4 and across > 1:
        n_columns = 2  # a square, and not three and one
    n_rows = math.ceil(len(titles) / n_columns)
    figure_height = height * n_rows
    figure = Figure((WIDTH, figure_height))
    right_margin = _LEGEND_WIDTH if legend else _RIGHT_MARGIN
    panel_width = (WIDTH - right_margin) / n_columns
    axes_width = panel_width - left
    axes_height = height - _ABOVE_AND_BELOW_AXES
    axes = []
    for place, title in enumerate(titles):
        row, column = divmod(place, n_columns)
        x = column * panel_width + left
        y = (n_rows - 1 - row) * height + _BELOW_AXES
        box = (x / WIDTH, y / figure_height, axes_width / WIDTH, axes_height / figure_height)
        ax = figure.add_axes(box, title=title)
        ax.locator_params(nbins=_TICK_INTERVALS)
        axes.append(ax)
    return figure, axes


def add_legend(figure: Figure) -> None:
    """One legend for all panels, in the right margin, with each label once."""
    handles = {label: handle for ax in figure.axes for handle, label in zip(*ax.get_legend_handles_labels())}
    left_edge = 1 - (_LEGEND_WIDTH - _LEGEND_GAP) / WIDTH
    figure.legend(handles.values(), handles.keys(), loc="upper left", bbox_to_anchor=(left_edge, 1), fontsize=8)


def stack_for_phone(figure: Figure) -> None:
    """Put the panels under each other, and the legend below them."""
    old_width, old_height = figure.get_size_inches()
    if figure.get_suptitle():  # a single drawing, which only has to be narrower
        figure.set_size_inches(_PHONE_WIDTH + 1, old_height)
        figure.axes[0].set_position((0.36, 0.05, 0.28, 0.65))
        return
    first = figure.axes[0].get_position()
    left, axes_height = first.x0 * old_width, first.height * old_height
    panel_height = axes_height + _ABOVE_AND_BELOW_AXES
    legend_height = sum(_LEGEND_LINE * (1 + len(legend.get_texts())) for legend in figure.legends)
    height = panel_height * len(figure.axes) + legend_height
    figure.set_size_inches(_PHONE_WIDTH, height)
    for place, ax in enumerate(figure.axes, start=1):
        bottom, width = height - place * panel_height + _BELOW_AXES, _PHONE_WIDTH - left - _RIGHT_MARGIN
        ax.set_position((left / _PHONE_WIDTH, bottom / height, width / _PHONE_WIDTH, axes_height / height))
        ax.title.set_wrap(True)
    for legend in figure.legends:
        legend.set_bbox_to_anchor((0, legend_height / height))


def rendered(figure: Figure, kind: Literal["svg", "pdf"]) -> bytes:
    """The figure's file. It has no date, so that the same figure gives the same bytes."""
    date_key = "Date" if kind == "svg" else "CreationDate"
    file = io.BytesIO()
    figure.savefig(file, format=kind, metadata={date_key: None})
    return file.getvalue()
