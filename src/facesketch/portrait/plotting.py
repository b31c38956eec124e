"""Strokes as SVG and PDF paths, in the order in which a pen plotter should draw them."""

import io
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

import cv2
import numpy as np

from facesketch.execution.kernels import kernel
from facesketch.portrait.layout import MM_PER_INCH
from facesketch.portrait.strokes import Strokes

_TOLERANCE = 0.03  # millimetres by which a simplified path may stray
_POINTS_PER_MM = 72 / MM_PER_INCH


@dataclass(frozen=True)
class Plot:
    """`strokes` on a sheet of `size`, both in millimetres."""

    strokes: Strokes
    size: tuple[float, float]

    def paths(self) -> Iterator[tuple[np.ndarray, float]]:
        """Each stroke's N×2 points and mean width. Each starts near where the last one ended."""
        lines, widths = list(self.strokes), self.strokes.mean_per_stroke(self.strokes.widths)
        first = self.strokes.starts
        ends = self.strokes.points[
            np.column_stack([first, first + self.strokes.counts - 1]).ravel()
        ]
        order = np.empty(len(lines), np.int64)
        _nearest_first(*np.array(ends.T, np.float32, order="C"), np.arange(len(ends)), order)
        for number, backward in zip(*np.divmod(order, 2), strict=True):
            line = cv2.approxPolyDP(lines[number], _TOLERANCE, closed=False)[:, 0]
            line = line if len(line) > 1 else lines[number]
            yield line.clip(0, self.size)[:: -1 if backward else 1], float(widths[number])

    def svg(self, transparent: bool) -> bytes:
        """The paper's white is a CSS style, since a plotter would outline a white rectangle."""
        width, height = (f"{side:.2f}" for side in self.size)
        paper = "" if transparent else ' style="background-color:#fff"'
        paths = (
            f'<path stroke-width="{pen:.2f}" d="M'
            + " ".join(f"{x:.2f},{y:.2f}" for x, y in line.tolist())
            + '"/>\n'
            for line, pen in self.paths()
        )
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}mm" height="{height}mm" '
            f'viewBox="0 0 {width} {height}"{paper}>\n'
            '<g fill="none" stroke="#000" stroke-linecap="round" stroke-linejoin="round">\n'
            f"{''.join(paths)}</g>\n</svg>\n"
        ).encode()

    def pdf(self) -> bytes:
        import pypdfium2 as pdfium
        from pypdfium2 import raw

        from facesketch.inputs.pdf import PDFIUM_LOCK

        width, height = (side * _POINTS_PER_MM for side in self.size)
        paths, written = list(self.paths()), io.BytesIO()
        with (
            PDFIUM_LOCK,
            closing(pdfium.PdfDocument.new()) as document,
            closing(document.new_page(width, height)) as page,
        ):
            for line, pen in paths:
                start, *rest = (line * [_POINTS_PER_MM, -_POINTS_PER_MM] + [0, height]).tolist()
                path = raw.FPDFPageObj_CreateNewPath(*start)
                for point in rest:
                    raw.FPDFPath_LineTo(path, *point)
                raw.FPDFPath_SetDrawMode(path, raw.FPDF_FILLMODE_NONE, True)
                raw.FPDFPageObj_SetStrokeColor(path, 0, 0, 0, 255)
                raw.FPDFPageObj_SetStrokeWidth(path, pen * _POINTS_PER_MM)
                raw.FPDFPageObj_SetLineCap(path, raw.FPDF_LINECAP_ROUND)
                raw.FPDFPageObj_SetLineJoin(path, raw.FPDF_LINEJOIN_ROUND)
                raw.FPDFPage_InsertObject(page, path)
            page.gen_content()
            document.save(written)
        return written.getvalue()


@kernel
def _nearest_first(
    xs: np.ndarray, ys: np.ndarray, end_numbers: np.ndarray, order: np.ndarray
) -> None:
    """Orders the strokes greedily, so that each starts at the end that is nearest to the pen.

    Ends 2n and 2n + 1 belong to stroke n. The number of each starting end is written to `order`.
    The other arrays are used up: a drawn stroke is overwritten by the last one that remains.
    """
    x, y, remaining = np.float32(0), np.float32(0), len(xs)
    for turn in range(len(order)):
        best, least = 0, np.float32(np.inf)
        for end in range(remaining):
            squared = (xs[end] - x) ** 2 + (ys[end] - y) ** 2
            if squared < least:
                best, least = end, squared
        order[turn], x, y, remaining = end_numbers[best], xs[best ^ 1], ys[best ^ 1], remaining - 2
        for side in range(2):
            place = best // 2 * 2 + side
            xs[place], ys[place], end_numbers[place] = (
                xs[remaining + side],
                ys[remaining + side],
                end_numbers[remaining + side],
            )
