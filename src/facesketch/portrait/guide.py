"""The guides: networks that guess the sketch of a photo, or the photo of a sketch."""

from typing import NamedTuple

import cv2
import numpy as np

from facesketch import assets
from facesketch.execution.network import Network, load_network
from facesketch.execution.threads import each
from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.faces.parser import lit_colour
from facesketch.inputs.images import to_grey, to_rgb
from facesketch.portrait.filters import dilated
from facesketch.synthesis.direction import Direction

STRIDE = 16  # the networks' inputs are a multiple of this
PADDED = (HEIGHT + -HEIGHT % STRIDE, WIDTH + -WIDTH % STRIDE)  # the frame's padded shape
NEUTRAL = 0.7  # the output of an untrained network, which stands for 0 in the direction planes
# The order of the sketch guide's planes, which `SketchPlanes` explains.
LINES, SOFT, MATTE, COSINE, SINE, FIRST_ARTIST, PLANES = 0, 1, 2, 3, 4, 5, 8
DIRECTION = slice(COSINE, FIRST_ARTIST)

# The network was trained on these. A colour is log(ratio to the skin + floor), up to a cap.
_RATIO_FLOOR, _LOG_CAP = 0.15, 1.5
_WHITE_QUANTILE, _WHITE_SHIFT = 0.99, 0.3

_CHEEKS_BELOW, _CHEEKS_BESIDE = (5, 45), 30  # frame pixels from between the eyes
_MID_FACE = np.s_[125:175, 75:125]  # of the frame, from the eyes down to the mouth
_ON_PERSON = 0.3  # the matte's value from which a pixel is joined to its neighbours
_RIM, _RIM_BLUR = 7, 5  # frame pixels, the sides of squares that widen and soften a silhouette
_MISFIT_LEVELS = 18  # from the guess; a patch counts for less past this, and for nothing at twice
_GRAIN_SIDE, _MISFIT_SIDE = 3, 11  # frame pixels, over which a misfit is ignored, and averaged


def skin_colour(photo: np.ndarray) -> np.ndarray:
    """The RGB `lit_colour` of the cheeks and nose, at the frame's scale with the eyes centred."""
    y, x = photo.shape[0] // 2, photo.shape[1] // 2
    top, bottom = (y + below for below in _CHEEKS_BELOW)
    return lit_colour(photo[top:bottom:2, x - _CHEEKS_BESIDE : x + _CHEEKS_BESIDE : 2])


def photo_input(photo: np.ndarray, skin: np.ndarray | None = None) -> np.ndarray:
    """The sketch guide's 4×H×W input for a photo.

    Three planes are logs of the ratio to the skin's colour, so that exposure and tint drop out. The
    last is the skin against the picture's white, which hints at its tone. Unless the RGB colour
    `skin` is given, the photo must be in the frame.
    """
    photo = to_rgb(photo)
    skin = skin_colour(photo) if skin is None else skin
    planes = np.empty((4, *photo.shape[:2]), np.float32)
    for channel in range(3):
        ratios = np.arange(256, dtype=np.float32) / skin[channel]
        table = np.log(ratios + _RATIO_FLOOR).clip(max=_LOG_CAP)
        planes[channel] = cv2.LUT(photo[..., channel], table)
    white = np.quantile(to_grey(photo)[::4, ::4], _WHITE_QUANTILE)
    planes[3] = np.log(skin.mean() / (white + 1)) + _WHITE_SHIFT
    return planes


def pad(planes: np.ndarray) -> np.ndarray:
    """…×H×W planes, with their last row and column repeated up to a multiple of `STRIDE`."""
    height, width = planes.shape[-2:]
    widths = [(0, 0)] * (planes.ndim - 2) + [(0, -height % STRIDE), (0, -width % STRIDE)]
    return np.pad(planes, widths, "edge")


def predict(network: Network, planes: np.ndarray) -> np.ndarray:
    """The network's output planes, from about 0 to 1, for a C×H×W input of any size."""
    height, width = planes.shape[1:]
    return network(pad(planes)[None])[0][0, :, :height, :width]


class SketchPlanes(NamedTuple):
    """The sketch guide's answer. Drawings are H×W, from 0 for black to about 1 for paper."""

    lines: np.ndarray  # a studio artist's drawing, true to the photo's shapes
    soft: np.ndarray  # a softer drawing, of where that artist would probably put them
    matte: np.ndarray  # 1 on the person
    direction: np.ndarray  # 2×H×W doubled angles of the strokes; longer ones are surer
    artists: np.ndarray  # FS2K's light line, heavy pen and fine pencil; an old style has none


def sketch_planes(network: Network, planes: np.ndarray, mirrored_too: bool = False) -> SketchPlanes:
    """From `photo_input`'s planes. The mean with the answer for the mirror image is steadier."""
    steps = [1, -1][: 1 + mirrored_too]
    answers = each(lambda step: predict(network, planes[..., ::step])[..., ::step], steps)
    for step, one in zip(steps, answers, strict=True):
        one[DIRECTION] -= NEUTRAL
        one[SINE] *= step  # a mirror turns the strokes' angle the other way
    mean = np.mean(answers, axis=0)
    return SketchPlanes(mean[LINES], mean[SOFT], mean[MATTE], mean[DIRECTION], mean[FIRST_ARTIST:])


def builtin_guide() -> Network:
    return load_network(assets.FOLDER / "guide-sketch.onnx")


def network_of(direction: Direction) -> Network:
    """The style's own guide if it was fine-tuned, or else the built-in one."""
    if (tuned := direction.learnt.get("guide")) is not None:
        return direction.once(("guide", id(tuned)), lambda: Network(tuned.tobytes()))
    name = "sketch" if direction.to_sketch else "photo"
    return load_network(assets.FOLDER / f"guide-{name}.onnx")


def near_person(matte: np.ndarray) -> np.ndarray:
    """1 on and just around the part of a frame's matte that holds the face, and 0 on the rest."""
    parts = cv2.connectedComponents((matte > _ON_PERSON).astype(np.uint8))[1]
    on_face = np.bincount(parts[_MID_FACE].ravel(), minlength=2)
    person = (parts == 1 + on_face[1:].argmax()).astype(np.uint8)
    return cv2.blur(dilated(person, _RIM).astype(np.float32), (_RIM_BLUR, _RIM_BLUR))


def spread_over(count: int, most: int = 48) -> np.ndarray:
    """At most `most` evenly spaced numbers below `count`: the pairs that a style learns from."""
    return np.linspace(0, count - 1, min(count, most)).astype(int)


def misfit_weight(patches: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """H×W: 1 where the stitched grey `patches` are like the `guess`, falling to 0 where not.

    A style may have no patch that fits, as for hair that is taller than any of its own.
    """
    gap = np.abs(cv2.blur(patches - guess.astype(np.float32), (_GRAIN_SIDE, _GRAIN_SIDE)))
    return np.clip(2 - cv2.blur(gap, (_MISFIT_SIDE, _MISFIT_SIDE)) / _MISFIT_LEVELS, 0, 1)
