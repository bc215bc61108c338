"""A matplotlib backend whose show() gives the figures to the caller.

A script's go to its output folder, and a cell's are displayed.
"""

from __future__ import annotations

import io
import itertools
import os
import sys
from typing import Any

import cloche_setting
from cloche_setting import OUTPUT_VARIABLE
from matplotlib.backend_bases import FigureManagerBase  # type: ignore[import-not-found]
from matplotlib.backends.backend_agg import FigureCanvasAgg  # type: ignore[import-not-found]

PICTURES = (".png", ".jpg", ".jpeg", ".webp")


def is_returned_picture(path: object) -> bool:
    if not isinstance(path, (str, os.PathLike)):
        return False
    whole = os.path.abspath(path)
    suffix = os.path.splitext(whole)[1].lower()
    return whole.startswith(os.environ[OUTPUT_VARIABLE] + os.sep) and suffix in ("", *PICTURES)


def parts_of(figure: Any) -> list[Any]:
    """What has been drawn on it. The first child is its background."""
    return [part for child in figure.get_children()[1:] for part in (child, *child.get_children())]


class FigureManager(FigureManagerBase):  # type: ignore[misc]
    def show(self) -> None:
        hand_over(self.canvas.figure)
        self.canvas.note_returned()


class FigureCanvas(FigureCanvasAgg):  # type: ignore[misc]
    """Notes when its figure is saved where it comes back anyway, so that it comes only once."""

    manager_class = FigureManager
    returned_parts: list[Any] | None = None

    def note_returned(self) -> None:
        self.returned_parts = parts_of(self.figure)

    def print_figure(self, filename: object, *arguments: Any, **options: Any) -> Any:
        result = super().print_figure(filename, *arguments, **options)
        if is_returned_picture(filename):
            self.note_returned()
        return result


def render(figure: Any) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", bbox_inches="tight")
    return picture.getvalue()


def save(figure: Any) -> None:
    picture = render(figure)
    for number in itertools.count(1):
        try:
            with open(f"{os.environ[OUTPUT_VARIABLE]}/figure-{number}.png", "xb") as file:
                file.write(picture)
            return
        except FileExistsError:
            continue


def hand_over(figure: Any) -> None:
    getattr(cloche_setting.notebook, "display", save)(figure)


def show(*_arguments: object, **_options: object) -> None:
    pyplot = sys.modules["matplotlib.pyplot"]
    for figure in [pyplot.figure(number) for number in pyplot.get_fignums()]:
        wanted = parts_of(figure) and not is_returned(figure)
        pyplot.close(figure)
        if wanted:
            hand_over(figure)


def is_returned(figure: Any) -> bool:
    if isinstance(figure.canvas, FigureCanvas):
        return figure.canvas.returned_parts == parts_of(figure)

    # The code chose another backend, which has told us nothing. A picture there is likely this one.
    names = [] if cloche_setting.notebook else os.listdir(os.environ[OUTPUT_VARIABLE])
    return any(name.lower().endswith(PICTURES) and not name.startswith("figure-") for name in names)


def show_the_rest() -> None:
    """For figures that are still open when the code ends. A failure does not change its result."""
    try:
        show()
    except Exception as error:
        print(f"cloche: cannot draw a figure: {error}", file=sys.stderr)
