"""Draws each case's speed over the fastest peer as bars."""

from itertools import cycle
from xml.etree.ElementTree import Element, ElementTree, SubElement

from .cases import measures_overhead
from .report import on, speed
from .timing import Results

COLOURS = ["#8fb8de", "#1f5f99", "#555555"]
LABELS, BARS, MARGIN, BAR = 170, 440, 45, 11  # pixels


def add(parent: Element, tag: str, text: str | None = None, **attributes: float | str) -> None:
    written = {name.replace("_", "-"): f"{v:.0f}" if isinstance(v, float) else str(v) for name, v in attributes.items()}
    SubElement(parent, tag, written).text = text


def draw(results: Results, threads: list[int]) -> ElementTree:
    speeds = zip(*(speed(results, results.engines[0], count) for count in threads), strict=True)
    rows = {name: row for name, row in zip(results.cases, speeds, strict=True) if not measures_overhead(name)}
    unit = BARS / max([1.0, *(value or 0 for row in rows.values() for value in row)])
    pitch = BAR * len(threads) + 8
    height = MARGIN + pitch * len(rows)
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", width=str(LABELS + BARS + MARGIN), height=str(height))
    svg.set("style", "font: 11px sans-serif")
    add(svg, "rect", width="100%", height="100%", fill="white")
    add(svg, "text", "Speed over the fastest peer", x=LABELS - 8, y=20, text_anchor="end")
    for i, (count, colour) in enumerate(zip(threads, cycle(COLOURS))):
        add(svg, "rect", x=LABELS + 90 * i, y=10, width=BAR, height=BAR, fill=colour)
        add(svg, "text", on(count), x=LABELS + 90 * i + 16, y=20)
    add(svg, "line", x1=LABELS + unit, x2=LABELS + unit, y1=30, y2=height, stroke="grey", stroke_dasharray=3)
    for i, (name, row) in enumerate(rows.items()):
        top = MARGIN - 8 + pitch * i
        add(svg, "text", name, x=LABELS - 8, y=top + pitch // 2, text_anchor="end")
        for j, (value, colour) in enumerate(zip(row, cycle(COLOURS))):
            if value:
                add(svg, "rect", x=LABELS, y=top + BAR * j, width=unit * value, height=BAR - 1, fill=colour)
                add(svg, "text", f"{value:.2f}", x=LABELS + unit * value + 4, y=top + BAR * j + 9)
    return ElementTree(svg)
