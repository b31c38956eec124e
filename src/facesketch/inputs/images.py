"""Images in and out. Inside the package an image is uint8: H×W grey, or H×W×3 sRGB."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from facesketch.errors import FacesketchError, ImageError, SettingsError
from facesketch.files import PathLike, printable, write_whole
from facesketch.inputs import limits
from facesketch.inputs.pixels import to_eight_bits, upright_srgb
from facesketch.inputs.raster import PICTURE_START, TIFF_STARTS, Raster

SYNTHETIC = "Synthetic image, made by facesketch. It is not a photograph of a real person."

_READABLE = "JPEG, PNG, HEIC, AVIF, WebP, TIFF, JPEG 2000, BMP, PGM, GIF or PDF"
WRITABLE = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}
_DESCRIPTION_TAG = 0x010E
_RESOLUTION_TAGS, _INCHES = (0x011A, 0x011B, 0x0128), 2  # EXIF's across, down and unit
_GREY_TOLERANCE = 2  # levels; the mean gap between a grey picture's channels is less than this
_PDF_START_WITHIN = 1024  # bytes; viewers allow other text before a PDF's first line


@dataclass(frozen=True)
class Encoded:
    """An image file held in memory, with the name that messages should use for it."""

    name: str
    content: bytes


type ImageLike = PathLike | bytes | Encoded | Image.Image | np.ndarray


@dataclass(frozen=True)
class Pages:
    """The pages of an open file. Most files have one, and none is decoded until it is read."""

    name: str
    sizes: list[tuple[int, int]]  # each page's width and height
    _decode: Callable[[int], np.ndarray]

    def __len__(self) -> int:
        return len(self.sizes)

    def read(self, number: int) -> np.ndarray:
        """Decode the page with this number, counted from 1."""
        if not 1 <= number <= len(self):
            raise ImageError(f"no page {number}; it has {len(self)}", self.name)
        with _explained(self.name if len(self) == 1 else f"{self.name}, page {number}"):
            return self._decode(number - 1)


def name_of(source: ImageLike) -> str:
    if isinstance(source, Encoded):
        return source.name
    return printable(os.fspath(source)) if isinstance(source, str | os.PathLike) else "image"


def read_file(path: PathLike) -> Encoded:
    """A file's bytes. Raises ImageError, which names the file and the cause."""
    name = name_of(path)
    try:
        if Path(path).is_dir():
            os.listdir(path)  # noqa: PTH208
            raise ImageError("the folder holds no images", name)
        if Path(path).is_char_device():
            raise ImageError("a device, and not a file", name)
        if Path(path).stat().st_size > limits.MAX_FILE_BYTES:
            raise ImageError("the file is over 2 GB; scale the image down first", name)
        return Encoded(name, Path(path).read_bytes())
    except (OSError, ValueError) as error:
        raise ImageError(getattr(error, "strerror", None) or str(error), name) from error


def read_image(source: ImageLike) -> np.ndarray:
    """Decode `source`, upright and in sRGB, with square pixels and any transparency laid on white.

    An array is grey, RGB or RGBA, and holds uint8, uint16, bool, or floats from 0 to 1. A file of
    several pages is refused, since only `open_pages` gives them all.
    """
    with open_pages(source) as pages:
        if len(pages) > 1:
            raise ImageError(f"it has {len(pages)} pages; save the one that you mean", pages.name)
        return pages.read(1)


@contextmanager
def open_pages(source: ImageLike) -> Iterator[Pages]:
    """Open `source` by its content, and check its size against the limits from its headers."""
    with ExitStack() as stack:
        with _explained(name_of(source)):
            pages = _opened(source, stack)
        limits.check_pages(pages.name, pages.sizes)
        yield pages


def _opened(source: ImageLike, stack: ExitStack) -> Pages:
    name = name_of(source)
    if isinstance(source, np.ndarray):
        pixels = to_eight_bits(source)
        if pixels.shape[2:] in ((), (3,)):  # it is grey or RGB already
            return Pages(name, [(pixels.shape[1], pixels.shape[0])], lambda _: pixels.copy())
        source = Image.fromarray(pixels)
    if isinstance(source, Image.Image):
        image = source
        return Pages(name, [image.size], lambda _: upright_srgb(image))
    if isinstance(source, str | os.PathLike):
        source = read_file(source)
    content = source.content if isinstance(source, Encoded) else source
    if not isinstance(content, bytes | bytearray):
        raise ImageError(
            "an image is a path, a file's bytes, a Pillow image or an array, and not "
            f"{type(content).__name__}"
        )
    if not content:
        raise ImageError("the file is empty", name)
    try:
        raster = Raster(bytes(content), name)
    except UnidentifiedImageError:
        return _document(Encoded(name, bytes(content)), stack)
    return Pages(name, raster.sizes, raster.page)


def _document(file: Encoded, stack: ExitStack) -> Pages:
    """A PDF's pages, or a transaction's face photos as pages."""
    from facesketch.inputs.transactions import is_transaction, read_transaction

    if is_transaction(file.content):
        photos = read_transaction(file).photos
        if not photos:
            raise ImageError("the transaction holds no face photo", file.name)
        limits.check_page_count(file.name, len(photos))
        rasters = [Raster(photo.content, photo.name) for photo in photos]
        return Pages(
            file.name, [raster.sizes[0] for raster in rasters], lambda n: rasters[n].page(0)
        )
    if b"%PDF-" in file.content[:_PDF_START_WITHIN]:
        from facesketch.inputs import pdf

        document = stack.enter_context(pdf.opened(file.content, file.name))
        return Pages(file.name, document.sizes, document.page)
    if PICTURE_START.match(file.content) or file.content.startswith(TIFF_STARTS):
        raise ImageError("damaged, truncated or unsupported image", file.name)
    raise ImageError(f"not an image ({_READABLE})", file.name)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    """Decoders raise errors of every kind on a damaged file. Each becomes an ImageError."""
    try:
        yield
    except FacesketchError:
        raise
    except Image.DecompressionBombError as error:
        raise limits.too_many_pixels(name) from error
    except MemoryError as error:
        raise ImageError("too large for the free memory; scale it down first", name) from error
    except Exception as error:
        cause = str(error).strip()
        raise ImageError(f"damaged or unsupported image ({cause})", name) from error


def to_bytes(image: np.ndarray) -> np.ndarray:
    """Round a float image to uint8, clipping it to the range from 0 to 255."""
    return cv2.convertScaleAbs(np.maximum(image, 0))


def to_grey(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def to_rgb(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if image.ndim == 2 else image


def is_grey(image: np.ndarray) -> bool:
    """Whether the image has no colour beyond compression noise."""
    return image.ndim == 2 or bool(np.ptp(image[::4, ::4], axis=2).mean() < _GREY_TOLERANCE)


def image_format(suffix: str) -> str:
    if suffix.lower() not in WRITABLE:
        raise SettingsError(f"cannot write {suffix!r} images; use {', '.join(WRITABLE)}")
    return WRITABLE[suffix.lower()]


def encode_image(image: Image.Image | np.ndarray, suffix: str = ".png", quality: int = 92) -> bytes:
    """The bytes of an image file, with no metadata but that of `mark_synthetic` and `with_dpi`."""
    if isinstance(image, np.ndarray):
        image = Image.fromarray(image)
    buffer = io.BytesIO()
    image.save(buffer, image_format(suffix), quality=quality, compress_level=1)
    return buffer.getvalue()


def write_image(path: PathLike, image: Image.Image | np.ndarray, quality: int = 92) -> None:
    write_whole(path, encode_image(image, Path(path).suffix, quality))


class _Tagged(Image.Image):
    """An image that keeps its dpi and description when it is saved, which Pillow's own do not."""

    def _new(self, *parts: Any) -> Image.Image:
        """Pillow makes every copy, crop and resized image here, and they keep the tags too."""
        return _tagged(super()._new(*parts))

    def save(self, fp: Any, format: str | None = None, **params: Any) -> None:
        exif, tags = Image.Exif(), dict[str, Any]()
        if description := self.info.get("description"):
            exif[_DESCRIPTION_TAG] = description
        if dpi := self.info.get("dpi"):
            tags["dpi"] = dpi
            exif.update(dict(zip(_RESOLUTION_TAGS, (*dpi, _INCHES), strict=True)))
        super().save(fp, format, **{"exif": exif, **tags, **params})


def _tagged(image: Image.Image, **tags: Any) -> Image.Image:
    image.__class__ = _Tagged
    image.info.update(tags.items())
    return image


def mark_synthetic(image: Image.Image) -> Image.Image:
    """Make `image.save` write an EXIF description that calls the image synthetic."""
    return _tagged(image, description=SYNTHETIC)


def with_dpi(image: Image.Image, dpi: float) -> Image.Image:
    """Make `image.save` record this resolution."""
    return _tagged(image, dpi=(dpi, dpi))
