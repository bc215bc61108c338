#!/usr/bin/env python3
"""Draws each ratio in the tables of docs/performance.md as a multiple of its target.

Usage: bench/chart.py >docs/performance.svg
"""

import html
import math
from collections.abc import Iterator
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs/performance.md"

WIDTH = 820
ROW_HEIGHT = 16
TARGET_X = 580
DOUBLING = 70
TICKS = (0.0625, 0.125, 0.25, 0.5, 1, 2, 4, 8)


def judged_rows(page: str) -> Iterator[tuple[str, str, float]]:
    """The section, the measure, and its ratio over its target."""
    section = ""
    for line in page.replace("`", "").replace("**", "").splitlines():
        if line.startswith("## "):
            section = line.removeprefix("## ")
        elif line.startswith("|"):
            cells = [cell.strip() for cell in line.split("|")[1:-1]]
            try:
                yield section, cells[0], float(cells[-2]) / float(cells[-1].split(",")[0])
            except ValueError:
                continue


def x_of(multiple: float) -> int:
    return TARGET_X + round(DOUBLING * math.log2(multiple))


def text(x: int, y: int, words: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}" style="{style}">{html.escape(words)}</text>'


def draw(page: str) -> str:
    shapes = []
    y, last_section = ROW_HEIGHT + 6, ""
    for section, measure, multiple in judged_rows(page):
        if section != last_section:
            y, last_section = y + ROW_HEIGHT + 4, section
            shapes.append(text(8, y, section, "font-weight:bold"))
        y += ROW_HEIGHT
        left, right = sorted((TARGET_X, x_of(multiple)))
        colour = "#0072b2" if multiple <= 1 else "#d55e00"
        shapes.append(text(20, y, measure))
        shapes.append(f'<path d="M{left} {y - 4}H{right}" stroke="{colour}" stroke-width="10"/>')

    height = y + ROW_HEIGHT
    grid = []
    for tick in TICKS:
        label, colour = (
            ("target", "#333") if tick == 1 else (f"{tick} \N{MULTIPLICATION SIGN}", "#ddd")
        )
        grid.append(text(x_of(tick), ROW_HEIGHT, label, "text-anchor:middle"))
        grid.append(f'<path d="M{x_of(tick)} {ROW_HEIGHT + 6}V{y + 6}" stroke="{colour}"/>')

    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        'font-family="sans-serif" font-size="12">'
    )
    background = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([opening, background, *grid, *shapes, "</svg>"])


if __name__ == "__main__":
    print(draw(PAGE.read_text()))
