"""The pages of a PDF, as pictures."""

import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np
import pypdfium2 as pdfium

from facesketch.errors import ImageError
from facesketch.inputs.limits import check_page_count, check_size

_DRAWN_SCALE = 200 / 72  # pixels to a point, for a page of text or strokes: 200 dpi
_MOST_PIXELS = 25_000_000  # a page is rendered no larger than this,
_LONGEST_SIDE = 10_000  # nor longer than this
_SCAN_COVER = 0.5  # a page is a scan when one image covers this much of it

PDFIUM_LOCK = threading.RLock()  # PDFium must not be called from two threads at once


class Pdf:
    """`sizes` holds each page's width and height in pixels. Get one from `opened`."""

    def __init__(self, document: pdfium.PdfDocument, name: str) -> None:
        check_page_count(name, len(document))
        self._document = document
        self._scales: list[float] = []
        self.sizes: list[tuple[int, int]] = []
        for index in range(len(document)):
            with closing(document[index]) as page:
                scale, (width, height) = _scale(page, name), page.get_size()
            self._scales.append(scale)
            self.sizes.append((math.ceil(width * scale), math.ceil(height * scale)))

    def page(self, index: int) -> np.ndarray:
        with (
            PDFIUM_LOCK,
            closing(self._document[index]) as page,
            closing(page.render(self._scales[index], rev_byteorder=True)) as bitmap,
        ):
            return np.array(bitmap.to_numpy()[..., :3])


@contextmanager
def opened(content: bytes, name: str) -> Iterator[Pdf]:
    try:
        with PDFIUM_LOCK:
            document = pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            raise ImageError("the PDF needs a password; save a copy without one", name) from None
        raise ImageError("damaged or truncated PDF", name) from error
    try:
        with PDFIUM_LOCK:
            pdf = Pdf(document, name)
        yield pdf
    finally:
        with PDFIUM_LOCK:
            document.close()


def _scale(page: pdfium.PdfPage, name: str) -> float:
    """How many pixels to render for each point of a page.

    A scan keeps its own resolution. Any other page gets enough for its largest image, and 200 dpi
    at least.
    """
    width, height = page.get_size()
    images, has_strokes = [], False  # each image's area in points, and its pixels to a point
    for part in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE, pdfium.raw.FPDF_PAGEOBJ_PATH]):
        if part.type == pdfium.raw.FPDF_PAGEOBJ_PATH:
            has_strokes = True
            continue
        columns, rows = part.get_px_size()
        check_size(name, columns, rows)
        matrix, holder = part.get_matrix(), part.container
        while holder is not None:
            matrix, holder = matrix.multiply(holder.get_matrix()), holder.container
        across, down = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
        if across and down:
            images.append((across * down, max(columns / across, rows / down)))
    # Scanners may store a page as layers: coarse colour under fine black and white.
    layers = [own for area, own in images if area >= _SCAN_COVER * width * height]
    scale = max(layers) if layers else max(images, default=(0, 0))[1]
    if has_strokes or not layers:
        scale = max(scale, _DRAWN_SCALE)
    most = min(math.sqrt(_MOST_PIXELS / (width * height)), _LONGEST_SIDE / max(width, height))
    # Sizes are rounded up, so a hair less keeps a scan from gaining a row and being resampled.
    return min(scale, most) * (1 - 1e-6)
