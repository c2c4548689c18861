"""Figures as grids of small panels, and their files. Laid out by arithmetic, which is twice as quick as by solver."""

import io
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any, NamedTuple

from matplotlib import rc_context, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#222222")
"""Told apart with any common form of colour blindness; the markers do the same in grey."""
MARKERS = "osD^vPX*"
GREY = "#b8bcc2"
STYLE: dict[Any, Any] = {
    "font.size": 8.5, "axes.titlesize": 9.5, "axes.titley": 1.0, "axes.spines.top": False, "axes.spines.right": False,
    "axes.edgecolor": "#555555", "axes.linewidth": 0.7, "axes.formatter.useoffset": False, "lines.linewidth": 1.4,
    "lines.markersize": 4, "legend.frameon": False, "legend.handlelength": 1.6, "legend.columnspacing": 1.2,
    "svg.fonttype": "none", "svg.hashsalt": "smoothbench",
    "text.parse_math": False,  # Names may hold dollar signs.
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
}  # fmt: skip
METADATA = {"svg": {"Date": None, "Creator": None, "Type": None, "Format": None}, "pdf": {"CreationDate": None}}
# In inches.
LEFT, BELOW, ABOVE, RIGHT, LINE, CHARACTER = 0.62, 0.45, 0.3, 0.16, 0.18, 0.068
MAX_COLUMNS = 4


class Look(NamedTuple):
    colour: str
    marker: str = ""
    dashes: str = "-"

    @classmethod
    def number(cls, place: int) -> Look:
        lap, place = divmod(place, len(COLOURS))
        return cls(COLOURS[place], MARKERS[place], ("-", "--", ":")[lap % 3])

    @property
    def line(self) -> dict[str, Any]:
        return {"color": self.colour, "marker": self.marker, "linestyle": self.dashes}


@dataclass(frozen=True)
class Drawing:
    """A figure that is yet to be drawn. Each panel is a function that fills its axes."""

    name: str
    caption: str
    panels: Sequence[Callable[[Axes], None]]
    legend: dict[str, Look] = field(default_factory=dict)
    size: tuple[float, float] = (2.05, 1.7)
    left: float = LEFT
    warning: str = ""
    """Printed in the figure itself, which travels without its caption."""

    def files(self, *formats: str) -> dict[str, bytes]:
        defaults = {key: value for key, value in rcParamsDefault.items() if key != "backend"}
        with rc_context(defaults | STYLE):
            figure = self._figure()
            buffers = {format: io.BytesIO() for format in formats}
            for format, buffer in buffers.items():
                figure.savefig(buffer, format=format, metadata=METADATA.get(format))
        return {format: buffer.getvalue() for format, buffer in buffers.items()}

    def _figure(self) -> Figure:
        rows = ceil(len(self.panels) / MAX_COLUMNS)
        columns = ceil(len(self.panels) / rows)
        across, down = self.left + self.size[0] + RIGHT, ABOVE + self.size[1] + BELOW
        labels = [textwrap.shorten(label, 90, placeholder="…") for label in self.legend]
        entry = 0.45 + CHARACTER * max(map(len, labels), default=0)
        width = max(columns * across, entry, CHARACTER * len(self.warning))
        legend_columns = max(1, int(width / entry))
        top = LINE * bool(self.warning)
        height = top + rows * down + LINE * ceil(len(labels) / legend_columns) + 0.12 * bool(labels)
        figure = Figure((width, height))
        for place, panel in enumerate(self.panels):
            row, column = divmod(place, columns)
            x, y = column * across + self.left, height - top - (row + 1) * down + BELOW
            axes = figure.add_axes((x / width, y / height, self.size[0] / width, self.size[1] / height))
            # Fixed places spare matplotlib from measuring every tick label a second time.
            axes.xaxis.set_label_coords(0.5, -0.26 / self.size[1])
            axes.yaxis.set_label_coords(-0.45 / self.size[0], 0.5)
            panel(axes)
        if labels:
            handles = [Line2D([], [], **look.line) for look in self.legend.values()]
            # matplotlib would drop a label that starts with an underscore.
            legend = figure.legend(handles, ["-"] * len(labels), loc="lower center", ncols=legend_columns)
            for text, label in zip(legend.get_texts(), labels, strict=True):
                text.set_text(label)
        if self.warning:
            figure.text(0.5, 1 - 0.04 / height, self.warning, ha="center", va="top", color=COLOURS[1])
        return figure
