"""A mask of the user's own, which says what to draw."""

import io
import os
from contextlib import suppress

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from facesketch.errors import ImageError
from facesketch.inputs.images import Encoded, ImageLike, name_of, read_file, read_image, to_grey
from facesketch.portrait.filters import resized

_SHAPE_TOLERANCE = 1.5  # pixels of the smaller image, by which their proportions may differ


def read_mask(source: ImageLike) -> np.ndarray:
    """H×W bytes, 255 on what is to be drawn: a cut-out's opaque part, or else the white part."""
    name = name_of(source)
    source = read_file(source) if isinstance(source, str | os.PathLike) else source
    mask = to_grey(read_image(source))
    if (alpha := _alpha(source)) is not None and alpha.min() < 128:
        mask = alpha
    if mask.max() == 1:  # a segmenter's labels
        mask = mask * np.uint8(255)
    if mask.max() < 128:
        raise ImageError("the mask leaves nothing to draw; make the person white", name)
    return mask


def _alpha(source: ImageLike) -> np.ndarray | None:
    if isinstance(source, np.ndarray):
        return to_grey(read_image(source[..., -1])) if source.shape[2:] in ((2,), (4,)) else None
    content = source.content if isinstance(source, Encoded) else source
    with suppress(UnidentifiedImageError):  # a PDF
        image = Image.open(io.BytesIO(content)) if isinstance(content, bytes) else content
        if isinstance(image, Image.Image) and image.has_transparency_data:
            return np.asarray(ImageOps.exif_transpose(image).convert("RGBA"))[..., 3]
    return None


def fitted_to(mask: np.ndarray, photo: np.ndarray, name: str) -> np.ndarray:
    """The mask at the size of the photo, whose shape it must have to within a pixel or so."""
    (rows, columns), (height, width) = mask.shape, photo.shape[:2]
    if abs(columns * height - rows * width) > _SHAPE_TOLERANCE * max(rows, columns, height, width):
        raise ImageError(
            f"it is {width}×{height}, but the mask is {columns}×{rows}; they must have one shape",
            name,
        )
    return resized(mask, (width, height))
