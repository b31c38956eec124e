"""Faces side by side, with captions."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from facesketch.faces.frame import HEIGHT, WIDTH

_GAP, _CAPTION, _FONT_SIZE = 8, 26, 14  # pixels


def contact_sheet(
    rows: Sequence[Sequence[tuple[np.ndarray, str]]], width: int = WIDTH
) -> np.ndarray:
    """An RGB image of `rows` of (face in the frame, caption), each `width` pixels wide."""
    height = width * HEIGHT // WIDTH
    across, down = width + _GAP, height + _CAPTION + _GAP
    sheet = Image.new(
        "RGB", (max(map(len, rows)) * across + _GAP, len(rows) * down + _GAP), "white"
    )
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(_FONT_SIZE)
    for row, cells in enumerate(rows):
        for column, (image, caption) in enumerate(cells):
            x, y = _GAP + column * across, _GAP + row * down
            sheet.paste(
                Image.fromarray(image).resize((width, height), Image.Resampling.LANCZOS), (x, y)
            )
            pen.text((x + width / 2, y + height + _CAPTION / 2), caption, "#333", font, "mm")
    return np.asarray(sheet)
