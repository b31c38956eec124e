"""Decoding image files with Pillow, including those that depart from their formats' rules."""

import io
import re
from contextlib import suppress
from functools import cache
from itertools import count
from typing import Any

import cv2
import numpy as np
from PIL import Image, TiffImagePlugin, UnidentifiedImageError

from facesketch.inputs import limits
from facesketch.inputs.pixels import square_size, to_eight_bits, upright_srgb

# Listed so that Pillow never hands a file to a plugin that runs a program, as EPS's does.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "PPM", "GIF", "JPEG2000", "AVIF")
# How JPEG, PNG, GIF, WebP, JPEG 2000, HEIF and AVIF files begin. TIFF is apart, because cameras'
# raw files begin as it does.
PICTURE_START = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|\0\0\0\x0cjP  |\xff\x4f\xff\x51"
    rb"|....ftyp(hei[cx]|mif1|avif)",
    re.DOTALL,
)
TIFF_STARTS = (b"II*\0", b"MM\0*")
_SIXTEEN_BIT_COLOUR = ("PNG", "TIFF", "PPM", "JPEG2000")
_BRIGHTEST_UNSCALED = 64  # what the top byte of a 14-bit value can reach, rounded up
_SUBFILE_TYPE_TAG, _THUMBNAIL_OR_MASK = 254, 0b101
_END_OF_JPEG, _START_OF_SCAN = b"\xff\xd9", b"\xff\xda"
_JPEG_PADDING = bytes(range(0x51, 0x61))  # more than libjpeg reads ahead, and no marker
_LAST_COEFFICIENT = 63  # of a JPEG's 8×8 block
_HEADER_BYTES = 2**16  # of a file, in which its colour description is sought

if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, limits.MAX_PIXELS)
# Pillow opens 16-bit grey that counts white as zero only in the other byte order.
TiffImagePlugin.OPEN_INFO.setdefault((b"MM", 0, (1,), 1, (16,), ()), ("I;16B", "I;16B"))


class Raster:
    """`sizes` holds each page's width and height. Only a TIFF has more than one page.

    The further frames of other formats show the same scene again, as in an animation, a burst or
    a stereo pair, so only the main one is read.
    """

    def __init__(self, content: bytes, name: str) -> None:
        self._content, self._image = content, _open(content)
        self._frames, self.sizes = [self._image.tell()], [square_size(self._image)]
        if self._image.format == "TIFF":
            self._list_pages(name)

    def _list_pages(self, name: str) -> None:
        pages = {}
        with suppress(EOFError):
            for frame in count():
                self._image.seek(frame)
                if not self._image.tag_v2.get(_SUBFILE_TYPE_TAG, 0) & _THUMBNAIL_OR_MASK:
                    pages[frame] = square_size(self._image)
                # Each page may have a thumbnail, but a file of nothing else must end too.
                limits.check_page_count(name, max(len(pages), frame // 2))
        if pages:
            self._frames, self.sizes = list(pages), list(pages.values())

    def page(self, index: int) -> np.ndarray:
        image = self._image
        image.seek(self._frames[index])
        if image.format in ("JPEG", "MPO"):
            image = _loaded_jpeg(image, self._content)
        return upright_srgb(image, self._colour_codes(), self._deep_colour)

    def _colour_codes(self) -> tuple[int, int] | None:
        """The numbers of the primaries and the transfer function, for formats that state them."""
        if self._image.format not in ("AVIF", "PNG"):
            return None
        pattern = rb"colrnclx\0(.)\0(.)" if self._image.format == "AVIF" else rb"\x04cICP(.)(.)"
        # Pillow passes on neither. An ordinary picture with an HDR gain map states several.
        stated = set(re.findall(pattern, self._content[:_HEADER_BYTES], re.DOTALL))
        if len(stated) != 1 or (self._image.format == "AVIF" and "icc_profile" in self._image.info):
            return None
        primaries, transfer = stated.pop()
        return ord(primaries), ord(transfer)

    def _deep_colour(self, image: Image.Image) -> Image.Image:
        """Decode 16-bit colour again with OpenCV, if it came out nearly black.

        Pillow keeps only the top byte, which is dark when a scanner has used fewer than 16 bits.
        """
        if image.format not in _SIXTEEN_BIT_COLOUR or image.mode not in ("RGB", "RGBA"):
            return image
        corner = np.asarray(image.resize((64, 64), Image.Resampling.NEAREST))
        if corner[..., :3].max() > _BRIGHTEST_UNSCALED:
            return image
        frame, encoded = image.tell(), np.frombuffer(self._content, np.uint8)
        _, read = cv2.imdecodemulti(encoded, cv2.IMREAD_UNCHANGED, range=(frame, frame + 1))
        shape = image.height, image.width, len(image.mode)
        if not read or read[0].dtype != np.uint16 or read[0].shape != shape:
            return image
        colour, alpha = read[0][..., 2::-1], read[0][..., 3:]
        parts = [to_eight_bits(part) for part in (colour, alpha) if part.size]
        return Image.fromarray(np.dstack(parts))


def _open(content: bytes) -> Any:
    try:
        return Image.open(io.BytesIO(content), formats=_FORMATS)
    except UnidentifiedImageError:
        if content[4:8] != b"ftyp":
            raise
    _register_heif()
    return Image.open(io.BytesIO(content), formats=["HEIF"])


@cache
def _register_heif() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener()


def _loaded_jpeg(image: Image.Image, content: bytes) -> Image.Image:
    """A JPEG that lacks only its end marker is whole. One that lacks any more is truncated.

    With the marker added, libjpeg would accept both, and fill what is missing with grey.
    """
    try:
        image.load()
    except OSError:
        content = content.removesuffix(b"\xff")
        if not image.info.get("progressive"):
            image = _open(content + _JPEG_PADDING)
            image.load()
            return image
        # This kind needs the marker. Its last scan must be one that completes the picture, and
        # must use none of the bytes that are put after it.
        scan = content[content.rfind(_START_OF_SCAN) :]
        header = scan[: 2 + int.from_bytes(scan[2:4])]
        image, padded = (_open(content + end + _END_OF_JPEG) for end in (b"", _JPEG_PADDING))
        if (
            header[-2] != _LAST_COEFFICIENT
            or header[-1] & 0x0F
            or image.tobytes() != padded.tobytes()
        ):
            raise
    return image
