"""From a Pillow image, however its pixels are stored, to upright 8-bit sRGB on white."""

import io
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from PIL import Image, ImageCms

from facesketch.inputs.hdr import HLG, PQ, hdr_to_srgb

_ORIENTATION_TAG, _PHOTOMETRIC_TAG, _WHITE_IS_ZERO = 0x0112, 262, 0
_X_RESOLUTION_TAG, _Y_RESOLUTION_TAG = 282, 283
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)
_DEPTHS = (8, 10, 12, 14, 16)  # the bits that cameras and scanners put in a 16-bit file
# How far a pixel's longer side must exceed its shorter one before it is made square. Faxes are
# TIFFs. Other formats often state slightly uneven resolutions that mean nothing.
_LEAST_TIFF_STRETCH, _LEAST_STRETCH, _MOST_STRETCH = 1.02, 1.8, 4.5


def to_eight_bits(array: np.ndarray) -> np.ndarray:
    """Convert an H×W or H×W×channels array to uint8.

    Floats must run from 0 to 1. Integers are scaled from the smallest usual bit depth that holds
    them.
    """
    if array.ndim not in (2, 3) or array.size == 0:
        raise ValueError(f"an array of shape {array.shape} is not H×W or H×W×channels")
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.dtype == np.uint8:
        return array
    full, brightest = 1 if array.dtype.kind in "bf" else 65535, array.max()
    if not (array.min() >= 0 and brightest <= full):
        raise ValueError(f"{array.dtype} pixels must lie between 0 and {full}")
    # Multiples of 257 are 8-bit values spread over all 16 bits, however dark the picture is.
    if full > 1 and (brightest <= 255 or (array % 257).any()):
        full = next(2**bits - 1 for bits in _DEPTHS if int(brightest) < 2**bits)
    return np.rint(array.astype(np.float32) * (255 / full)).astype(np.uint8)


def square_size(image: Image.Image) -> tuple[int, int]:
    """The upright width and height once the pixels are square, as a fax's are not."""
    width, height = image.size
    aspect = _pixel_aspect(image)
    if not _is_stretched(image, max(aspect, 1 / aspect)):
        aspect = 1
    if image.format == "TIFF" and _orientation(image) in _SIDEWAYS:
        aspect = 1 / aspect  # Pillow gives a TIFF's size as it will be when upright
    return round(width * max(1 / aspect, 1)), round(height * max(aspect, 1))


def _pixel_aspect(image: Image.Image) -> float:
    """A stored pixel's height over its width."""
    with suppress(TypeError, ValueError, ZeroDivisionError, KeyError):
        if tags := getattr(image, "tag_v2", None):
            across, down = tags[_X_RESOLUTION_TAG], tags[_Y_RESOLUTION_TAG]
        else:
            across, down = image.info["dpi"]
        return float(across) / float(down) or 1
    return 1


def _is_stretched(image: Image.Image, stretch: float) -> bool:
    # An image with no format was changed since it was opened, and its resolution may be stale.
    least = _LEAST_TIFF_STRETCH if image.format == "TIFF" else _LEAST_STRETCH
    return image.format is not None and least <= stretch <= _MOST_STRETCH


def _orientation(image: Image.Image) -> int:
    # A picture is worth reading whatever is wrong with its EXIF, and much can be.
    with suppress(Exception):
        stated = image.getexif().get(_ORIENTATION_TAG, 1)
        return stated[0] if isinstance(stated, bytes | tuple) else int(stated)
    return 1


def upright_srgb(
    image: Image.Image,
    colour_codes: tuple[int, int] | None = None,
    improve: Callable[[Image.Image], Image.Image] = lambda image: image,
) -> np.ndarray:
    """The pixels of `image` as a viewer shows them: H×W grey or H×W×3 sRGB, in uint8.

    colour_codes: the H.273 numbers of its primaries and transfer function, if Pillow lacks them.
    improve: a function that may replace the loaded image with a better decoding of it.
    """
    size = square_size(image)
    image.load()
    orientation, profile = _orientation(image), image.info.get("icc_profile")
    if nclx := image.info.get("nclx_profile"):
        colour_codes = nclx["color_primaries"], nclx["transfer_characteristics"]
    stretched = sorted(size) != sorted(image.size) and _pixel_aspect(image) != 1
    image = _in_eight_bits(improve(image))
    grey = image.mode in ("1", "L", "LA")
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if image.mode == "LAB":
        profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")).tobytes()
    elif image.mode != "CMYK":
        if alpha and not grey:
            image = _in_mode(image, "RGBA")
        image = _in_mode(image, "L" if grey else "RGB")
    if colour_codes and colour_codes[1] in (PQ, HLG):
        image = Image.fromarray(hdr_to_srgb(np.asarray(image.convert("RGB")), *colour_codes))
    elif profile:
        image = _to_srgb(image, profile)
    image = _in_mode(image, "L" if grey else "RGB")
    if alpha:
        image = Image.composite(image, Image.new(image.mode, image.size, "white"), alpha)
    if stretched:
        image = image.resize(size, Image.Resampling.BICUBIC)
    return np.asarray(image.transpose(_TURNS[orientation]) if orientation in _TURNS else image)


def _in_eight_bits(image: Image.Image) -> Image.Image:
    if not image.mode.startswith(("I", "F")):
        return image
    deep = np.asarray(image)
    grey = to_eight_bits(deep)
    # Pillow turns such a picture over only when it has 8 bits or fewer.
    if getattr(image, "tag_v2", {}).get(_PHOTOMETRIC_TAG) == _WHITE_IS_ZERO:
        grey = 255 - grey
    if "transparency" in image.info:
        grey[deep == image.info["transparency"]] = 255
    return Image.fromarray(grey)


def _in_mode(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)


def _to_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    try:
        srgb = ImageCms.createProfile("sRGB")
        return (
            ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
        )
    except ImageCms.PyCMSError:
        # Editors leave an RGB profile on a picture that they turned grey; viewers ignore it.
        return image
