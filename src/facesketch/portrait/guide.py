"""The guide networks: a first guess at the sketch of a photo, or at the photo of a sketch."""

from typing import NamedTuple

import cv2
import numpy as np

from facesketch import assets
from facesketch.execution.network import Network, load_network
from facesketch.execution.threads import each
from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.faces.parser import lit_colour
from facesketch.inputs.images import to_grey, to_rgb
from facesketch.synthesis.direction import Direction

STRIDE = 16  # the networks' inputs are a multiple of this
PADDED = (HEIGHT + -HEIGHT % STRIDE, WIDTH + -WIDTH % STRIDE)
NEUTRAL = 0.7  # what the networks give where they have nothing to say
FIRST_ARTIST, PLANES = 5, 8  # the sketch guide's planes end with FS2K's three styles
_MISFIT = 18  # grey levels from the guess, beyond which a patch counts for less


def skin_colour(photo: np.ndarray) -> np.ndarray:
    """The `lit_colour` of the cheeks and nose, where the eyes are at the centre."""
    y, x = photo.shape[0] // 2, photo.shape[1] // 2
    return lit_colour(photo[y + 5 : y + 45 : 2, x - 30 : x + 30 : 2])


def photo_input(photo: np.ndarray, skin: np.ndarray | None = None) -> np.ndarray:
    """4×H×W. Logs of the ratio to the skin's colour, so that exposure and tint drop out.

    The last plane is the skin against the picture's white, which hints at its tone. Unless the
    `skin` colour is given, the photo is in the frame.
    """
    photo = to_rgb(photo)
    skin = skin_colour(photo) if skin is None else skin
    planes = np.empty((4, *photo.shape[:2]), np.float32)
    for channel in range(3):
        table = np.log(np.arange(256, dtype=np.float32) / skin[channel] + 0.15).clip(max=1.5)
        planes[channel] = cv2.LUT(photo[..., channel], table)
    planes[3] = np.log(skin.mean() / (np.quantile(to_grey(photo)[::4, ::4], 0.99) + 1)) + 0.3
    return planes


def pad(planes: np.ndarray) -> np.ndarray:
    height, width = planes.shape[-2:]
    widths = [(0, 0)] * (planes.ndim - 2) + [(0, -height % STRIDE), (0, -width % STRIDE)]
    return np.pad(planes, widths, "edge")


def predict(network: Network, planes: np.ndarray) -> np.ndarray:
    """The network's planes for an input of any size. They run from about 0 to 1."""
    height, width = planes.shape[1:]
    return network(pad(planes)[None])[0][0, :, :height, :width]


class SketchPlanes(NamedTuple):
    """The sketch guide's answer. Drawings are H×W, from 0 for black to about 1 for paper."""

    lines: np.ndarray  # a studio artist's drawing, true to the photo's shapes
    soft: np.ndarray  # a softer drawing, of where that artist would probably put them
    matte: np.ndarray  # 1 on the person
    direction: np.ndarray  # the cosine and sine of twice the strokes' angle, the larger the surer
    artists: np.ndarray  # FS2K's light line, heavy pen and fine pencil; older guides have none


def sketch_planes(network: Network, planes: np.ndarray, mirrored_too: bool = False) -> SketchPlanes:
    """From `photo_input`'s planes. The mean with the answer for the mirror image is steadier."""
    steps = [1, -1][: 1 + mirrored_too]
    seen = each(lambda step: predict(network, planes[..., ::step])[..., ::step], steps)
    for step, one in zip(steps, seen, strict=True):
        one[3:FIRST_ARTIST] -= NEUTRAL
        one[4] *= step  # a mirror turns the strokes' angle the other way
    mean = np.mean(seen, axis=0)
    return SketchPlanes(mean[0], mean[1], mean[2], mean[3:FIRST_ARTIST], mean[FIRST_ARTIST:])


def builtin_guide() -> Network:
    return load_network(assets.FOLDER / "guide-sketch.onnx")


def network_of(direction: Direction) -> Network:
    """The style's own guide if it was fine-tuned, or else the built-in one."""
    if (tuned := direction.learnt.get("guide")) is not None:
        return direction.once(("guide", id(tuned)), lambda: Network(tuned.tobytes()))
    name = "sketch" if direction.to_sketch else "photo"
    return load_network(assets.FOLDER / f"guide-{name}.onnx")


def silhouette(matte: np.ndarray) -> np.ndarray:
    """1 on the part of the matte that holds the face, and 0 on specks and on other people."""
    parts = cv2.connectedComponents((matte > 0.3).astype(np.uint8))[1]
    own = np.bincount(parts[HEIGHT // 2 :][:50, WIDTH // 2 - 25 :][:, :50].ravel(), minlength=2)
    return (parts == 1 + own[1:].argmax()).astype(np.uint8)


def near_person(matte: np.ndarray) -> np.ndarray:
    return cv2.blur(cv2.dilate(silhouette(matte), np.ones((7, 7))).astype(np.float32), (5, 5))


def spread_over(count: int, most: int = 48) -> np.ndarray:
    """The numbers of the pairs that a style's habits are learnt from."""
    return np.linspace(0, count - 1, min(count, most)).astype(int)


def misfit_weight(found: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """1, falling to 0 where the style has no patch like the guess, as for hair taller than any."""
    gap = np.abs(cv2.blur(found - guess.astype(np.float32), (3, 3)))
    return np.clip(2 - cv2.blur(gap, (11, 11)) / _MISFIT, 0, 1)
